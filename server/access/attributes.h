/* A principal's attributes, which policies compare with columns. */
#ifndef TARN_ACCESS_ATTRIBUTES_H
#define TARN_ACCESS_ATTRIBUTES_H

#include "base/json.h"

/* Each must have a name of its own, and be a literal or a list of them. NULL stands for none. */
MUST_USE bool attributes_check(struct arena *arena, json_t *attributes, struct error *err);

#endif
