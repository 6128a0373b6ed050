/* S3's credentials, from the environment or from a file that is read again. Thread-safe. */
#ifndef TARN_STORE_CREDENTIALS_H
#define TARN_STORE_CREDENTIALS_H

#include "base/arena.h"
#include "base/error.h"

struct credentials {
    const char *id, *secret;
    const char *token;  /* of temporary ones, or NULL */
    int64_t expires_at; /* 0 if that is not known */
};

struct credential_source;

/* `path` is NULL for the environment. */
struct credential_source *credential_source_new(struct arena *arena, const char *path);
/* Gives a copy that is at most a second old or, while the file is invalid, the last valid one. */
MUST_USE bool credentials_get(struct credential_source *source, struct arena *arena,
                              struct credentials *credentials, struct error *err);

#endif
