/* Lists of hosts, and host files. */
#include "page.h"

#include "scale/hosts.h"

#include <sys/mman.h>
#include <unistd.h>

/* Leaves in the page each host as NAME:SLOTS, or only its name if it is bare, or else "refused". */
static void read_hosts(const char *text, size_t length, enum hosts_dialect dialect)
{
    int fd = memfd_create("hosts", 0), errors = memfd_create("errors", 0);
    ck_assert_int_eq(write(fd, text, length), (ssize_t)length);
    dup2(errors, STDERR_FILENO);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct hosts hosts = {0};
    bool refused = hosts_read(&hosts, path, dialect) < 0;
    ck_assert_int_eq(lseek(errors, 0, SEEK_END) > 0, refused);
    FILE *out = open_page();
    fputs(refused ? "refused" : "", out);
    for (const struct host *host = hosts.hosts; !refused && host < hosts.hosts + hosts.count;
         host++)
        fprintf(out, host->is_bare ? "%s " : "%s:%d ", host->name, host->slots);
    fclose(out);
    hosts_clear(&hosts);
    close(fd);
    close(errors);
}

static const struct {
    const char *text, *hosts;
} files[] = {
    {"a\nb", "a b "},
    {"a\nb\na\n", "a:2 b "},
    {"a:4 user=me ifhn=10.0.0.1", "a:4 "},
    {"a: +4", "a:4 "},
    {"a slots = 2\nb cpu=2\nc count=3\nd SLOTS=5", "a:2 b:2 c:3 d:5 "},
    {"a\tslots=8 max_slots=9", "a:8 "},
    {"a max-slots=9", "a:9 "},
    {"a 16 all.q@a UNDEFINED\nb 8 all.q@b 0,0:0,1", "a:16 b:8 "},
    {"a b:2,c slots=3 me@d", "a b:2 c:3 me@d "},
    {"10.0.0.1 10.0.0.2 4", "10.0.0.1 10.0.0.2:4 "},
    {"a\rb\r\nc\r", "a b c "},
    {"a // b\n/* c\nd */ e # f /*\ng", "a e g "},
    {"a /* b", "refused"},
    {"a slot=2", "refused"},
    {"a slots 2", "refused"},
    {"a slots=", "refused"},
    {"a:2 slots=3", "refused"},
    {"a 2.5", "refused"},
    {"a:-4", "refused"},
    {"a:4x", "refused"},
    {"a:0", "refused"},
    {"a:x", "refused"},
    {"a:99999999999999999999", "refused"},
    {"a:1048576 a", "refused"},
    {"4", "refused"},
    {"n[1-4]", "refused"},
    {"a ^b", "refused"},
    {"a -oProxyCommand", "refused"},
    {"# none\n", "refused"},
};

START_TEST(a_host_file_gives_its_hosts_or_is_refused)
{
    read_hosts(files[_i].text, strlen(files[_i].text), HOSTS_OF_LAUNCHER);
    ck_assert_str_eq(page, files[_i].hosts);
}
END_TEST

START_TEST(a_batch_system_names_a_host_once_for_each_slot)
{
    read_hosts("a\nb\nb\n", 6, HOSTS_SLOT_PER_NAME);
    ck_assert_str_eq(page, "a:1 b:2 ");
}
END_TEST

START_TEST(a_file_in_utf16_is_refused_and_not_cut_short)
{
    read_hosts("a\0\n\0b\0", 6, HOSTS_OF_LAUNCHER);
    ck_assert_str_eq(page, "refused");
}
END_TEST

#define ANY_OF(choices) (choices)[random_below(COUNT(choices))]

START_TEST(every_spelling_of_a_list_gives_the_same_hosts)
{
    static const char *const signs[] = {
        ":", ": ", " ", "\t", " slots=", " slots = ", "\tcpu=", " count =", " max_slots=99 slots="};
    static const char *const ends[] = {"\n",    "\r",       "\r\n",    " ",           ",",
                                       " \n\n", " # x:9\r", " // x\n", " /* x\n */ ", " user=me\n"};
    for (int round = 0; round < 500; round++) {
        char text[1024] = "", expected[256] = "";
        size_t length = 0, expected_length = 0;
        for (int host = (int)random_below(12); host >= 0; host--) {
            int slots = 1 + (int)random_below(64);
            length += (size_t)sprintf(text + length, "n%d%s%d%s", host, ANY_OF(signs), slots,
                                      ANY_OF(ends));
            expected_length += (size_t)sprintf(expected + expected_length, "n%d:%d ", host, slots);
        }
        read_hosts(text, length, HOSTS_OF_LAUNCHER);
        ck_assert_msg(strcmp(page, expected) == 0, "%s gave %s", text, page);
    }
}
END_TEST

START_TEST(no_text_gives_a_host_that_a_launcher_would_misread)
{
    static const char *const pieces[] = {"a", "b",  "7", " ", ":", "=",     ",", "-",
                                         "@", "\n", "/", "*", "#", "slots", ".", "+"};
    for (int round = 0; round < 3000; round++) {
        char text[64], *end = text;
        for (uint64_t left = 1 + random_below(10); left; left--)
            end = stpcpy(end, ANY_OF(pieces));
        read_hosts(text, strlen(text), HOSTS_OF_LAUNCHER);
        ck_assert_msg(*page != '-' && !strstr(page, " -") && !strstr(page, ":0 ") &&
                          !strpbrk(page, "=,/*#+\n"),
                      "%s gave %s", text, page);
    }
}
END_TEST

UNIT_GROUP(hosts)
{
    tcase_add_loop_test(tests, a_host_file_gives_its_hosts_or_is_refused, 0, COUNT(files));
    tcase_add_test(tests, a_batch_system_names_a_host_once_for_each_slot);
    tcase_add_test(tests, a_file_in_utf16_is_refused_and_not_cut_short);
    tcase_add_test(tests, every_spelling_of_a_list_gives_the_same_hosts);
    tcase_add_test(tests, no_text_gives_a_host_that_a_launcher_would_misread);
}
