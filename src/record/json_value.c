/* Building JSON values. */
#include "record/json_value.h"

#include "base/escape.h"
#include "base/figure.h"
#include "record/record.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

json_t *value_figure(double figure)
{
    return isfinite(figure) ? json_real(figure_round(figure)) : json_null();
}

json_t *value_count(bool observed, uint64_t count)
{
    return observed ? json_integer((json_int_t)record_add_count(count, 0)) : json_null();
}

json_t *value_text(const char *text)
{
    if (!text)
        return json_null();
    char *valid = escape_invalid_utf8(text);
    json_t *value = json_string_nocheck(valid);
    free(valid);
    return value;
}

json_t *value_append(json_t *array, json_t *element)
{
    if (json_array_append_new(array, element) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *value_put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new_nocheck(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

int value_write(FILE *out, json_t *value, size_t flags)
{
    int result = -1;
    if (value) /* Fifteen digits print millionths without binary noise. */
        result = json_dumpf(value, out, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    else
        errno = ENOMEM;
    json_decref(value);
    return result;
}
