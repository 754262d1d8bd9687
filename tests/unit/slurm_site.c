/* Reading slurm.conf. */
#include "sensors/slurm_site.h"
#include "unit.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define ONE_OF(...)                                                                                \
    ((const char *[]){__VA_ARGS__})[random_below(COUNT(((const char *[]){__VA_ARGS__})))]

static FILE *open_conf(void)
{
    FILE *file = fdopen(memfd_create("slurm.conf", 0), "w");
    ck_assert_ptr_nonnull(file);
    return file;
}

static bool close_and_read(FILE *file, struct slurm_conf *conf)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    fflush(file);
    bool whole = slurm_conf_read(conf, "", path);
    fclose(file);
    return whole;
}

static void write_pair(FILE *file, const char *key, const char *value)
{
    const char *quote = ONE_OF("", "\"");
    fputs(ONE_OF(" ", "\t", " \\\n "), file);
    for (; *key; key++)
        putc(random_below(2) ? toupper(*key) : tolower(*key), file);
    fprintf(file, "%s%s%s%s", ONE_OF("=", " = ", "= "), quote, value, quote);
}

static void end_line(FILE *file)
{
    fputs(ONE_OF("\n", "\r\n", " # AcctGatherEnergyType=a,b\n", "\n\n#NodeName=x\n"), file);
}

START_TEST(any_spelling_gives_the_same_settings)
{
    for (int round = 0; round < 500; round++) {
        FILE *file = open_conf();
        write_pair(file, "AcctGatherEnergyType", "acct_gather_energy/ipmi");
        end_line(file);
        write_pair(file, "NodeName", "a[1-4]");
        end_line(file);
        write_pair(file, "NodeName", "b");
        write_pair(file, "State", "CLOUD");
        end_line(file);
        write_pair(file, "NodeName", "c");
        end_line(file);
        struct slurm_conf conf;
        ck_assert(close_and_read(file, &conf));
        ck_assert_str_eq(conf.energy, "ipmi");
        ck_assert_str_eq(conf.fixed_nodes, "a[1-4],c");
        slurm_conf_clear(&conf);
    }
}
END_TEST

START_TEST(scraps_before_a_setting_do_not_hide_it)
{
    for (int round = 0; round < 500; round++) {
        FILE *file = open_conf();
        for (uint64_t left = random_below(40); left > 0; left--)
            fputs(ONE_OF("=", "\"", "\\", "\n", " ", "#", "/", "NodeName", "AcctGatherEnergyType"),
                  file);
        fputs("\n\nAcctGatherEnergyType=acct_gather_energy/xcc", file);
        struct slurm_conf conf;
        ck_assert(close_and_read(file, &conf));
        ck_assert_str_eq(conf.energy, "xcc");
        slurm_conf_clear(&conf);
    }
}
END_TEST

UNIT_GROUP(slurm_site)
{
    tcase_add_test(tests, any_spelling_gives_the_same_settings);
    tcase_add_test(tests, scraps_before_a_setting_do_not_hide_it);
}
