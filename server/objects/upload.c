#include "objects/upload.h"

const char *upload_id(struct arena *arena, const struct seal_keys *keys, int32_t principal,
                      int32_t table, struct upload upload)
{
    struct buf id = {.arena = arena};

    seal(keys, (struct seal_scope){SEAL_UPLOAD, principal, table}, BYTES_OF(upload), &id);
    return buf_string(&id);
}

bool upload_open(struct arena *arena, const struct seal_keys *keys, int32_t principal,
                 int32_t table, const char *id, struct upload *upload, struct error *err)
{
    return unseal_into(arena, keys, (struct seal_scope){SEAL_UPLOAD, principal, table}, id, upload,
                       sizeof(*upload)) ||
           fail(err, ERR_NOT_FOUND, "you have no upload with this id for this table");
}
