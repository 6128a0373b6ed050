/* Opens a container of Azure's, and speaks Azure's dialect to it. Thread-safe. */
#ifndef TARN_STORE_AZURE_CONTAINER_H
#define TARN_STORE_AZURE_CONTAINER_H

#include "store/bucket.h"
#include "store/sas.h"

#define AZURE_ROLE "the role Storage Blob Data Contributor on the container"

struct container {
    struct bucket bucket; /* it has `credentials` unless there is an account key */

    /* These never change once the store is open. */
    const char *account;
    const char *account_path;     /* "/", or "/ACCOUNT/" at an emulator */
    const char *folder;           /* ACCOUNT/CONTAINER/PREFIX, unescaped */
    const char *encryption_scope; /* or NULL */
    struct bytes account_key;
    bool lists_versions, is_hierarchical;

    /* The user delegation key, which azure_presign.c keeps fresh. */
    pthread_mutex_t lock;
    struct arena *key_arena;
    struct sas_key key;
    int64_t renew_at;
};

/* Reads the settings. It sends nothing to the container. */
MUST_USE bool container_open(struct arena *arena, const struct store_settings *settings,
                             struct container **container, struct error *err);
/*
 * The URL of the store's folder, which is the same for az:// and abfss://. NULL for settings that
 * container_open would refuse. The location must have one of those schemes.
 */
const char *container_url(struct arena *arena, const struct store_settings *settings);
struct container *container_of(const struct store *store);

#endif
