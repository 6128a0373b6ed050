/* A principal's attributes, which policies compare with columns. */
#ifndef TARN_ACCESS_ATTRIBUTES_H
#define TARN_ACCESS_ATTRIBUTES_H

#include "base/json.h"

/* Each needs a name of its own, and a literal or a list of them. `attributes` may be NULL. */
MUST_USE bool attributes_check(struct arena *arena, json_t *attributes, struct error *err);

#endif
