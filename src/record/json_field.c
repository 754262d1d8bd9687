/* Taking checked values out of JSON objects. */
#include "record/json_field.h"

#include "record/json_keys.h"

#include <limits.h>
#include <math.h>

void field_fail(struct reader *reader, const char *key, const char *problem)
{
    if (reader->failed)
        return;
    char index[32] = "";
    if (reader->index >= 0)
        snprintf(index, sizeof index, "[%ld]", reader->index);
    snprintf(reader->error->text, sizeof reader->error->text, "%s%s: \"%s\" %s", reader->section,
             index, key, problem);
    reader->failed = true;
}

void field_need_memory(struct reader *reader, bool got_it)
{
    if (got_it || reader->failed)
        return;
    snprintf(reader->error->text, sizeof reader->error->text, "it does not fit in memory");
    reader->failed = true;
}

json_t *field_get(const json_t *object, const char *key)
{
    return json_is_array(object) ? json_array_get(object, (size_t)tuple_place(key))
                                 : json_object_get(object, key);
}

bool field_is_absent(const json_t *object, const char *key)
{
    const json_t *value = field_get(object, key);
    return !value || json_is_null(value);
}

const char *field_text(struct reader *reader, const json_t *object, const char *key)
{
    const char *text = json_string_value(field_get(object, key));
    if (!text)
        field_fail(reader, key, "must be a string");
    return text ? text : "";
}

bool field_flag(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *value = field_get(object, key);
    if (!json_is_boolean(value))
        field_fail(reader, key, "must be true or false");
    return json_is_true(value);
}

/* Tools that hold all numbers as doubles write 3 back as 3.0, or 10^17 as 1e+17. */
uint64_t field_as_count(struct reader *reader, const json_t *value, const char *key)
{
    if (json_is_integer(value) && json_integer_value(value) >= 0)
        return (uint64_t)json_integer_value(value);
    double real = json_real_value(value);
    if (json_is_real(value) && real >= 0 && real < 0x1p63 && real == floor(real))
        return (uint64_t)real;
    field_fail(reader, key, "must be a whole number that is not negative");
    return 0;
}

uint64_t field_count(struct reader *reader, const json_t *object, const char *key)
{
    return field_as_count(reader, field_get(object, key), key);
}

int field_int(struct reader *reader, const json_t *object, const char *key)
{
    uint64_t count = field_count(reader, object, key);
    if (count <= INT_MAX)
        return (int)count;
    field_fail(reader, key, "is too large");
    return 0;
}

int field_rank(struct reader *reader, const json_t *object, const char *key)
{
    int rank = field_int(reader, object, key);
    if (rank > reader->highest_rank)
        reader->highest_rank = rank;
    return rank;
}

double field_as_figure(struct reader *reader, const json_t *value, const char *key)
{
    if (!value || json_is_null(value))
        return NAN;
    double figure = json_number_value(value);
    if (!json_is_number(value) || figure < 0)
        field_fail(reader, key, "must be null or a number that is not negative");
    else if (figure > RECORD_MOST_FIGURE)
        field_fail(reader, key, "is too large");
    return figure;
}

double field_figure(struct reader *reader, const json_t *object, const char *key)
{
    return field_as_figure(reader, field_get(object, key), key);
}

const json_t *field_array(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *value = field_get(object, key);
    if (value && !json_is_null(value) && !json_is_array(value))
        field_fail(reader, key, "must be an array");
    return json_is_array(value) ? value : NULL;
}

json_t *field_object(struct reader *reader, const json_t *object, const char *key)
{
    json_t *value = field_get(object, key);
    if (value && !json_is_null(value) && !json_is_object(value))
        field_fail(reader, key, "must be an object");
    return json_is_object(value) ? value : NULL;
}
