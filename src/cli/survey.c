/* A look at this machine's sensors without measuring. */
#include "cli/survey.h"

#include "launch/refusal.h"
#include "report/table.h"

#include <string.h>
#include <sys/utsname.h>

struct survey {
    struct utsname names;
    struct energy *energy;
    struct record *remedies; /* has only notes */
    bool any_readable, cpu_readable;
};

static int survey_take(struct survey *survey, const struct energy_config *config, bool sockets)
{
    *survey = (struct survey){.energy = energy_create(config), .remedies = record_create("", 0)};
    if (!survey->energy || !survey->remedies)
        return -1;
    uname(&survey->names);
    const struct sensor_set *set = energy_sensors(survey->energy);
    for (size_t i = 0; i < set->count; i++) {
        const struct sensor *sensor = &set->sensors[i];
        survey->any_readable |= !sensor->error;
        survey->cpu_readable |= !sensor->error && source_find(sensor->source) == SOURCE_PKG;
    }
    if (sockets)
        energy_check_sockets(survey->energy);
    return energy_explain(survey->energy, survey->remedies, survey->names.nodename);
}

static void survey_clear(struct survey *survey)
{
    energy_destroy(survey->energy);
    record_destroy(survey->remedies);
}

static void write_row(struct table *table, const char *const cells[6])
{
    for (int i = 0; i < 6; i++)
        table_cell(table, "%s", cells[i]);
    table_end_row(table);
}

static void write_survey(const struct survey *survey, const struct energy_config *config, FILE *out)
{
    struct table table = {out, 0};
    const char *host = survey->names.nodename;
    const struct sensor_set *set = energy_sensors(survey->energy);
    write_row(&table, (const char *[]){"#Node", "Plugin", "Source", "Device", "State", "Covers"});
    for (size_t i = 0; i < set->count; i++) {
        const struct sensor *sensor = &set->sensors[i];
        write_row(&table,
                  (const char *[]){host, sensor->plugin->name, sensor->source, sensor->device,
                                   sensor->error ? "unreadable" : "readable",
                                   source_description(source_find(sensor->source))});
    }
    if (config->estimate && !survey->cpu_readable)
        write_row(&table, (const char *[]){host, "estimate", source_name(SOURCE_ESTIMATE), "cpu",
                                           "fallback", source_description(SOURCE_ESTIMATE)});
    for (size_t i = 0; i < survey->remedies->note_count; i++) {
        fputs(i ? "- " : "\nNotes:\n- ", out);
        table_write_text(out, survey->remedies->notes[i].text);
        putc('\n', out);
    }
}

int survey_list(const struct energy_config *config, FILE *out)
{
    struct survey survey;
    int result = survey_take(&survey, config, true);
    if (result == 0)
        write_survey(&survey, config, out);
    survey_clear(&survey);
    return result;
}

int survey_require(const struct energy_config *config, const struct launcher *launcher)
{
    if (config->estimate)
        return 0;
    struct survey survey;
    int status = 0;
    if (survey_take(&survey, config, false) == 0 && !survey.any_readable)
        status = refusal_announce(launcher, STATUS_REFUSED, "none of --plugins works on %s: %s",
                                  survey.names.nodename, survey.remedies->notes[0].text);
    survey_clear(&survey);
    return status;
}
