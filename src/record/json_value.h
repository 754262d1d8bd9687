/* Building JSON values. Each function consumes the values that it is given, and takes or returns
 * NULL if memory has run out, so that only the last of a chain needs a check. */
#ifndef RECORD_JSON_VALUE_H
#define RECORD_JSON_VALUE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* These give null for NAN, for what was not observed, and for NULL. TEXT need not be UTF-8. */
json_t *value_figure(double figure);
json_t *value_count(bool observed, uint64_t count);
json_t *value_text(const char *text);

json_t *value_append(json_t *array, json_t *element);
json_t *value_put(json_t *object, const char *key, json_t *value);

/* FLAGS are added to Jansson's. Returns -1 with errno set. */
int value_write(FILE *out, json_t *value, size_t flags);

#endif
