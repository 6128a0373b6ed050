#include "read/urls.h"

#include "base/metrics.h"
#include "plan/splice.h"
#include "store/url.h"

/* Parts grow as the client takes them, so a slow one has little fetched ahead for it. */
#define FIRST_PART (1 * (int64_t)MIB)
#define LARGEST_PART (16 * (int64_t)MIB)

bool read_signed_file(const struct read_context *context, const char *token,
                      struct served_file *file, struct error *err)
{
    struct caller *caller = context->caller;
    struct url_grant grant;
    struct bytes splice;

    if (!url_open(caller->arena, &caller->secrets.seal, token, URL_GET, &grant, &splice, err))
        return false;
    *file = (struct served_file){.tag = digest_of(splice.size ? splice : BYTES_OF(grant.key)),
                                 .backend = context->backend,
                                 .part_size = FIRST_PART};
    if (splice.size == 0)
        return store_get(context->backend->store, caller->arena, grant.key, &file->fd, &file->size,
                         err);
    if (!splice_open(context->backend, &caller->db, splice, caller->arena, &file->spliced, err))
        return false;
    file->size = file->spliced->file.size;
    return true;
}

bool read_file_part(struct served_file *file, struct arena *arena, int64_t *offset, int64_t end,
                    struct byte_runs *runs, struct error *err)
{
    const struct backend *backend = file->backend;
    int64_t start = *offset;

    *runs = (struct byte_runs){0};
    if (!file->spliced) {
        *ARENA_PUSH(arena, runs->items, runs->count) =
            (struct byte_run){.fd = file->fd, .offset = start, .size = end - start};
        *offset = end;
        return true;
    }
    if (!spliced_read(backend->store, arena, worker_pool_directory(backend->workers), file->spliced,
                      offset, MIN(end, start + file->part_size), runs, err))
        return false;
    file->part_size = MIN(2 * file->part_size, LARGEST_PART);
    counter_add(COUNTER_SPLICED_BYTES, (uint64_t)(*offset - start));
    return true;
}
