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
/* A copy that is at most a second old. While the file makes no sense, the last that did. */
MUST_USE bool credentials_get(struct credential_source *source, struct arena *arena,
                              struct credentials *credentials, struct error *err);

#endif
