/* The daemon's settings, from its arguments and its environment. */
#ifndef TARN_OPTIONS_H
#define TARN_OPTIONS_H

#include <stdio.h>

#include "access/oidc.h"
#include "base/arena.h"
#include "base/error.h"
#include "store/store.h"

#define TARN_VERSION "0.1.0"

/* Text that has no default is NULL until given. */
struct options {
    const char *data_dir, *listen, *database, *admin_token_file, *public_url, *log_level;
    const char *tls_cert, *tls_key;
    struct oidc_settings oidc;
    struct store_settings store;
    int64_t url_ttl, upload_ttl, max_body, cache_size, threads, workers, worker_memory,
        worker_timeout;
    int64_t max_connections, max_buffered, client_timeout, worker_quota, extract_quota, audit_days;
    bool behind_proxy, new_admin_token, help, version;
};

/* An argument overrides its TARN_* variable. */
MUST_USE bool options_parse(struct arena *arena, int argc, char **argv, struct options *options,
                            struct error *err);
void options_print_help(FILE *out);

#endif
