/*
 * Finds the principal of an issuer's user. The principal is made when the user is first seen, and
 * is bound to the token's issuer and subject, so that whoever gets the name later is refused.
 */
#ifndef TARN_ACCESS_SUBJECTS_H
#define TARN_ACCESS_SUBJECTS_H

#include "access/issuer.h"
#include "metadata/principals.h"

/* The principal lives in `home`. It may be disabled, which the caller must check. */
MUST_USE bool subject_admit(struct db *db, struct arena *scratch, const struct identity *identity,
                            struct arena *home, struct principal *principal, struct error *err);

#endif
