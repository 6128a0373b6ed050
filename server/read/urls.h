/* What a door knows of signed URLs: their terms, and the file that one leads to. */
#ifndef TARN_READ_URLS_H
#define TARN_READ_URLS_H

#include "access/caller.h"
#include "store/store.h"

/* What a door gives to an entry point that signs URLs. */
struct url_terms {
    const struct store *store;
    const char *origin; /* where the client reaches this daemon */
    int64_t life;       /* in microseconds */
};

struct served_file {
    struct object_key key;
    int fd; /* open for as long as the caller's arena */
    int64_t size;
};

/* Opens what a URL that leads to the daemon stands for. Its token is the only credential. */
MUST_USE bool read_signed_file(const struct caller *caller, const struct store *store,
                               const char *token, struct served_file *file, struct error *err);

#endif
