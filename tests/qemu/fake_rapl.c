// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A kernel module: made-up registers under the real intel_rapl_common, as Linux 6.1 has it.
 * Each socket draws 100 W and its memory 10 W. It is rated at 205 W and capped at 180 W. */
#include <linux/cpu.h>
#include <linux/intel_rapl.h>
#include <linux/ktime.h>
#include <linux/module.h>

enum {
    UNIT = 1,
    PACKAGE,
    MEMORY,
    LIMIT,
    INFO
};

static bool amd; /* has only the socket's counter */
module_param(amd, bool, 0);
static int memory_bits = 16; /* 14 from Sapphire Rapids on */
module_param(memory_bits, int, 0);
static int wrap_second; /* the uptime at which all counters wrap */
module_param(wrap_second, int, 0644);

static u32 count(s64 watts, int bits)
{
    s64 us = (s64)ktime_get_ns() / 1000 - wrap_second * 1000000LL;
    return us * watts * (1 << bits) / 1000000;
}

static int read_register(int cpu, struct reg_action *action)
{
    const u64 values[] = {
        [UNIT] = 0xa0e03, /* 1/8 W and 2^-14 J */
        [PACKAGE] = count(100, 14), [MEMORY] = count(10, memory_bits),
        [LIMIT] = 0x8000 | 180 * 8, [INFO] = 205 * 8,
    };
    if (action->reg < UNIT || action->reg > INFO)
        return -EIO;
    action->value = values[action->reg] & action->mask;
    return 0;
}

static int write_register(int cpu, struct reg_action *action)
{
    return 0;
}

static struct rapl_if_priv interface = {
    .reg_unit = UNIT, .read_raw = read_register, .write_raw = write_register};

static int __init start(void)
{
    int cpu;
    interface.regs[RAPL_DOMAIN_PACKAGE][RAPL_DOMAIN_REG_STATUS] = PACKAGE;
    if (!amd) {
        interface.regs[RAPL_DOMAIN_PACKAGE][RAPL_DOMAIN_REG_LIMIT] = LIMIT;
        interface.regs[RAPL_DOMAIN_PACKAGE][RAPL_DOMAIN_REG_INFO] = INFO;
        interface.regs[RAPL_DOMAIN_DRAM][RAPL_DOMAIN_REG_STATUS] = MEMORY;
        interface.limits[RAPL_DOMAIN_PACKAGE] = 2;
    }
    interface.control_type = powercap_register_control_type(NULL, "intel-rapl", NULL);
    if (IS_ERR(interface.control_type))
        return PTR_ERR(interface.control_type);
    cpus_read_lock();
    for_each_online_cpu(cpu)
    {
        if (!rapl_find_package_domain(cpu, &interface))
            rapl_add_package(cpu, &interface);
    }
    cpus_read_unlock();
    return 0;
}
module_init(start);
MODULE_LICENSE("Dual BSD/GPL");
