/* What a role can be granted. The bits are stored, so they never change. */
#ifndef TARN_ACCESS_PRIVILEGE_H
#define TARN_ACCESS_PRIVILEGE_H

#include "base/json.h"

enum privilege {
    PRIVILEGE_ANY = 0, /* for a check that any grant at all satisfies */
    PRIVILEGE_SELECT = 1,
    PRIVILEGE_APPEND = 2,
    PRIVILEGE_DELETE = 4,
    PRIVILEGE_ALTER = 8,
    PRIVILEGE_CREATE = 16,
    PRIVILEGE_BYPASS_POLICIES = 32,
    PRIVILEGE_ADMIN = 64,
    PRIVILEGE_IMPERSONATE = 128
};

/* Adds what `admin` implies: not bypass_policies or impersonate, so it need not see the rows. */
unsigned privileges_implied(unsigned granted);
/* `on` is like `the table "air.flights"`. */
MUST_USE bool privileges_require(unsigned held, unsigned needed, const char *on, struct error *err);

MUST_USE bool privileges_from_json(const json_t *names, unsigned *privileges, struct error *err);
/* A new reference. */
json_t *privileges_to_json(unsigned privileges);

#endif
