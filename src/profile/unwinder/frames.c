/* From libdw's expressions to unwind rules. They cover what compilers and signal frames use: a
 * register or the CFA, plus an offset, perhaps through memory. */
#include "profile/unwinder/frames.h"

#include <dwarf.h>
#include <stdlib.h>

static const int dwarf_numbers[REGISTERS] = DWARF_REGISTERS;
static const struct unwind_step LOST = {.base = REGISTER_NONE};

static uint8_t register_of(Dwarf_Word number)
{
    for (int i = 0; i < REGISTERS; i++)
        if ((Dwarf_Word)dwarf_numbers[i] == number)
            return (uint8_t)i;
    return REGISTER_NONE;
}

/* An expression gives a value if IS_VALUE, and otherwise where the value is. */
static struct unwind_step reduce(const Dwarf_Op *op, size_t count, bool is_value)
{
    const Dwarf_Op *end = op + count;
    /* libdw starts each register's expression with the CFA, which it need not use. */
    if (count > 1 && op->atom == DW_OP_call_frame_cfa && op[1].atom >= DW_OP_breg0 &&
        op[1].atom <= DW_OP_breg31)
        op++;
    struct unwind_step step = LOST;
    if (op->atom == DW_OP_call_frame_cfa)
        step.base = REGISTER_CFA;
    else if (op->atom == DW_OP_bregx)
        step = (struct unwind_step){register_of(op->number), false, (int32_t)op->number2};
    else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        step = (struct unwind_step){register_of(op->atom - (Dwarf_Word)DW_OP_breg0), false,
                                    (int32_t)op->number};
    else if (op->atom == DW_OP_regx)
        return (struct unwind_step){.base = register_of(op->number)};
    if (++op != end && op->atom == DW_OP_plus_uconst)
        step.offset += (int32_t)op++->number;
    int loads = !is_value;
    for (; op != end && (op->atom == DW_OP_deref || op->atom == DW_OP_stack_value); op++)
        loads += op->atom == DW_OP_deref ? 1 : -1;
    step.in_memory = loads == 1;
    return op == end && (loads == 0 || loads == 1) ? step : LOST;
}

/* One expression serves all entries of x86-64's procedure linkage table. It says that each, of 16
 * bytes, has pushed a word from some offset on. */
static struct unwind_step reduce_cfa(const Dwarf_Op *op, size_t count, uint64_t address)
{
    if (count != 9 || op[0].atom != DW_OP_breg7 || op[1].atom != DW_OP_breg16)
        return reduce(op, count, true);
    bool pushed = address % 16 >= (uint64_t)(op[4].atom - DW_OP_lit0);
    return (struct unwind_step){REGISTER_STACK, false, (int32_t)op->number + 8 * pushed};
}

static struct unwind_rule reduce_frame(Dwarf_Frame *frame, uint64_t address)
{
    struct unwind_rule rule = {0};
    Dwarf_Op room[3], *ops;
    size_t count;
    if (dwarf_frame_info(frame, NULL, NULL, &rule.signal) < 0 ||
        dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0)
        return rule;
    rule.known = true;
    rule.cfa = reduce_cfa(ops, count, address);
    rule.registers[REGISTER_STACK] = (struct unwind_step){.base = REGISTER_CFA};
    for (int i = REGISTER_STACK + 1; i < REGISTERS; i++) {
        if (dwarf_frame_register(frame, dwarf_numbers[i], room, &ops, &count) != 0)
            return (struct unwind_rule){0};
        /* With no expression, OPS tells "undefined" from "unchanged". libdw's default for a
         * register that the function leaves alone may be either. */
        rule.outermost = i == REGISTER_RETURN && count == 0 && ops;
        rule.registers[i] =
            count ? reduce(ops, count, false) : (struct unwind_step){.base = (uint8_t)i};
    }
    return rule;
}

struct unwind_rule frames_rule(Dwarf_CFI *cfi, uint64_t address)
{
    Dwarf_Frame *frame;
    if (!cfi || dwarf_numbers[0] < 0 || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return (struct unwind_rule){0};
    struct unwind_rule rule = reduce_frame(frame, address);
    free(frame);
    return rule;
}
