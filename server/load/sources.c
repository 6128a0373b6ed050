#include "load/sources.h"

#include <unistd.h>

#include "base/unpack.h"
#include "rows/scratch.h"

/* Each step but the first replaces `file` with a new one, and `content` with its bytes. */
struct staging {
    const struct worker *worker;
    const struct store *store;
    bool is_text;
    const char *encoding;
    int64_t room; /* what is left of the limit */

    struct arena *arena; /* for one source, so that no mapping keeps a replaced file on disk */
    const char *file;
    struct bytes content;
};

static const char *path_of(const struct staging *staging)
{
    return worker_path(staging->worker, staging->arena, staging->file);
}

static bool map(struct staging *staging, struct error *err)
{
    return file_map(staging->arena, path_of(staging), &staging->content, err);
}

static bool refuse_size(struct error *err)
{
    return fail(err, ERR_TOO_LARGE, "one conversion takes at most %d GiB, once decompressed",
                SOURCES_MAX_GIB);
}

static bool download(struct staging *staging, const struct upload *upload, struct error *err)
{
    struct bytes tail;
    int64_t size;

    if (upload->parts.count && store_copy_parts(staging->store, upload->key, upload->parts,
                                                staging->room, path_of(staging)))
        return true;
    if (upload->parts.count && !store_join(staging->store, upload->key, upload->parts, err))
        return false;
    if (!store_get_tail(staging->store, staging->arena, upload->key, 1, &tail, &size, err))
        return false;
    if (size > staging->room)
        return refuse_size(err);
    if (staging->is_text) /* a Parquet source is changed in place */
        return store_lend_file(staging->store, upload->key, path_of(staging), err);
    return store_get_file(staging->store, upload->key, path_of(staging), err);
}

static bool fetch(struct staging *staging, const struct sent_file *sent, struct error *err)
{
    staging->file = scratch_name(staging->arena, "source");
    if (!sent->upload)
        return file_append(path_of(staging), sent->body, err);
    return download(staging, sent->upload, err) || upload_explain_absence(err);
}

static bool replace_file(struct staging *staging, int *fd, struct error *err)
{
    if (unlink(path_of(staging)) != 0)
        return fail_errno(err, "cannot remove a scratch file");
    staging->file = scratch_name(staging->arena, "source");
    *fd = fd_keep(staging->arena, file_create(path_of(staging)));
    return *fd >= 0 || fail_errno(err, "cannot write a scratch file");
}

static bool decompress(struct staging *staging, struct error *err)
{
    int fd;

    if (!replace_file(staging, &fd, err))
        return false;
    if (unpack_gzip(staging->content, staging->room, fd, err))
        return map(staging, err);
    return err->code == ERR_TOO_LARGE ? refuse_size(err) : false;
}

static bool decode(struct staging *staging, struct error *err)
{
    int fd;

    if (!replace_file(staging, &fd, err))
        return false;
    return unpack_text(staging->content, staging->encoding, fd, err) && map(staging, err);
}

static bool stage(struct staging *staging, const struct sent_file *sent, struct error *err)
{
    if (!fetch(staging, sent, err) || !map(staging, err))
        return false;
    if (is_gzip(staging->content) && !decompress(staging, err))
        return false;
    if (staging->encoding && !decode(staging, err))
        return false;
    staging->room -= (int64_t)staging->content.size;
    if (staging->room < 0)
        return refuse_size(err);
    /* Even iconv's output: it lets through numbers that are past the end of Unicode. */
    return !staging->is_text || file_check_utf8(path_of(staging), err);
}

bool sources_stage(struct conversion *conversion, const struct sent_file *sent, size_t count,
                   bool is_text, const char *encoding, struct error *err)
{
    const struct workspace *workspace = &conversion->workspace;
    struct conversion_source *sources =
        ARENA_ARRAY(workspace->arena, struct conversion_source, count);
    struct staging staging = {
        .worker = workspace->worker,
        .store = workspace->backend->store,
        .is_text = is_text,
        .encoding = encoding,
        .room = SOURCES_MAX_GIB * (int64_t)(KIB * MIB),
        .arena = arena_child(workspace->arena),
    };

    for (size_t i = 0; i < count; i++) {
        if (!stage(&staging, &sent[i], err))
            return sent[i].label ? fail_within(err, "%s", sent[i].label) : false;
        sources[i] = (struct conversion_source){
            .label = sent[i].label,
            .file = arena_printf(workspace->arena, "%s", staging.file),
            .size = (int64_t)staging.content.size,
            .values = sent[i].values,
        };
        arena_reset(staging.arena);
    }
    conversion->sources = sources;
    conversion->source_count = count;
    return true;
}
