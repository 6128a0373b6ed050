/* Reads who a user is from the claims of a token that has been checked. Pure. */
#ifndef TARN_ACCESS_CLAIMS_H
#define TARN_ACCESS_CLAIMS_H

#include "access/issuer.h"

/* Fails with ERR_UNAUTHENTICATED if the claims have no trusted name, or only some groups. */
MUST_USE bool claims_identify(const struct oidc_settings *settings, struct arena *arena,
                              json_t *claims, struct identity *identity, struct error *err);

#endif
