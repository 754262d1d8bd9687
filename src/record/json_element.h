/* Adding one element of a record's JSON arrays to the reader's record. */
#ifndef RECORD_JSON_ELEMENT_H
#define RECORD_JSON_ELEMENT_H

#include "record/json_field.h"

typedef void element_reader(struct reader *reader, const json_t *object);

element_reader element_node, element_rank, element_pair, element_placement, element_note;

#endif
