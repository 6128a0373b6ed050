#include "read/urls.h"

#include "store/url.h"

bool read_signed_file(const struct caller *caller, const struct store *store, const char *token,
                      struct served_file *file, struct error *err)
{
    struct url_grant grant;

    if (!url_open(caller->arena, &caller->secrets.seal, token, URL_GET, &grant, err))
        return false;
    file->key = grant.key;
    return store_get(store, caller->arena, grant.key, &file->fd, &file->size, err);
}
