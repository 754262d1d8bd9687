/* A list of hosts. */
#include "scale/hosts.h"

#include "base/array.h"
#include "base/log.h"
#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <jansson.h>

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    MOST_SLOTS = 1 << 20,
    LINE_SIZE = 4096,
};

/* REST follows the name. Returns 0 for a bad number. */
static int slots_of(const char *rest)
{
    const char *number = rest + strspn(rest, BLANKS), *keyword = strstr(rest, "slots=");
    if (*rest == ':')
        number = rest + 1;
    else if (keyword && strchr(BLANKS, keyword[-1])) /* and not max_slots= */
        number = keyword + strlen("slots=");
    else if (!isdigit((unsigned char)*number))
        return 1;
    number += strspn(number, BLANKS);
    int slots = number_take(&number, *number == '+' ? "+" : "");
    return slots > 0 && slots <= MOST_SLOTS && strchr(BLANKS, *number) ? slots : 0;
}

/* Finds or adds the host, or returns NULL. NAME is kept or freed. */
static struct host *host_named(struct hosts *hosts, char *name)
{
    hosts->index = hosts->index ? hosts->index : json_object();
    json_t *place = json_object_get(hosts->index, name);
    struct host *host = NULL;
    if (!place && json_object_set_new(hosts->index, name, json_integer((long)hosts->count)) == 0)
        host = ARRAY_APPEND(hosts->hosts, hosts->count);
    if (host) {
        host->name = name;
        return host;
    }
    free(name);
    return place ? &hosts->hosts[json_integer_value(place)] : NULL;
}

bool hosts_add(struct hosts *hosts, const char *entry)
{
    size_t length = 0;
    while (isalnum((unsigned char)entry[length]) ||
           (length && entry[length] && strchr("-._@", entry[length])))
        length++;
    int slots = length && strchr(":" BLANKS, entry[length]) ? slots_of(entry + length) : 0;
    char *name = slots ? strndup(entry, length) : NULL;
    struct host *host = name ? host_named(hosts, name) : NULL;
    if (!host || host->slots + slots > MOST_SLOTS)
        return false;
    host->slots += slots;
    return true;
}

static int read_lines(struct hosts *hosts, const char *path, FILE *file)
{
    char line[LINE_SIZE];
    for (int number = 1;; number++) {
        line[LINE_SIZE - 1] = '#'; /* fgets overwrites this only if the line is too long */
        if (!fgets(line, sizeof line, file))
            break;
        bool is_whole = line[LINE_SIZE - 1] != '\0';
        char *entry = line + (strncmp(line, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0);
        entry += strspn(entry, BLANKS);
        entry[strcspn(entry, "#\r\n")] = '\0';
        if (!is_whole || (*entry && !hosts_add(hosts, entry))) {
            log_error("%s:%d: bad line '%.80s': expected HOST, HOST:SLOTS or HOST slots=SLOTS",
                      path, number, entry);
            return -1;
        }
    }
    if (!ferror(file) && hosts->count)
        return 0;
    log_error("cannot read %s: %s", path, ferror(file) ? strerror(errno) : "it names no host");
    return -1;
}

int hosts_read(struct hosts *hosts, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        log_error("cannot read %s: %s", path, strerror(errno));
        return -1;
    }
    int result = read_lines(hosts, path, file);
    fclose(file);
    return result;
}

void hosts_clear(struct hosts *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        free(hosts->hosts[i].name);
    free(hosts->hosts);
    json_decref(hosts->index);
    *hosts = (struct hosts){0};
}
