/* The names of privileges, and what they imply. */
#ifndef TARN_ACCESS_PRIVILEGE_H
#define TARN_ACCESS_PRIVILEGE_H

#include "base/json.h"
#include "metadata/constants.h"

/* Adds what `admin` implies: not bypass_policies or impersonate, so it need not see the rows. */
unsigned privileges_implied(unsigned granted);
/* `on` is like `the table "air.flights"`. */
MUST_USE bool privileges_require(unsigned held, unsigned needed, const char *on, struct error *err);

MUST_USE bool privileges_from_json(const json_t *names, unsigned *privileges, struct error *err);
/* A new reference. */
json_t *privileges_to_json(unsigned privileges);

#endif
