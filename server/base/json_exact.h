/* JSON that holds rows: any number of values in a row, with every digit of every number kept. */
#ifndef TARN_BASE_JSON_EXACT_H
#define TARN_BASE_JSON_EXACT_H

#include "base/json.h"

struct json_line {
    json_t *value;
    size_t number; /* of the line that it begins on, from 1 */
};

/*
 * Reads one document, or NDJSON. A number that jansson might round, and the NaN and Infinity that
 * Python writes, come as objects that only json_exact_number can make sense of.
 */
MUST_USE bool json_parse_exact(struct arena *arena, struct bytes text, struct json_line **lines,
                               size_t *count, struct error *err);
/* A number's text. NULL for anything else. */
const char *json_exact_number(struct arena *arena, const json_t *value);

#endif
