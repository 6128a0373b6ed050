#include "read/plan.h"

#include <assert.h>
#include <stdlib.h>

#include "access/policies.h"
#include "base/clock.h"
#include "read/exposure.h"
#include "read/signing.h"
#include "read/stable_ids.h"

static struct id_sealer sealer_of(const struct caller *caller, const struct table *table)
{
    return (struct id_sealer){&caller->secrets.seal, caller->principal->id,
                              lineage_identity(table->lineage)};
}

bool read_plan(struct read_context *context, struct planning *planning, struct error *err)
{
    struct caller *caller = context->caller;
    struct plan *plan = &planning->plan;

    if (!access_require(caller, planning->query.table, PRIVILEGE_SELECT, err))
        return false;
    if (planning->query.is_net && !planning->query.table->lineage.fork.branch_id)
        return fail(err, ERR_INVALID_REQUEST,
                    "only a table on a branch has a diff; name a branch of its namespace in the "
                    "header Tarn-Branch");
    if (!plan_begin(context->backend, caller, &planning->query, plan, err))
        return false;
    if (!caller_end_optimism(caller, err))
        return false;
    if (planning->wants_stable_ids)
        stable_ids_prepare(caller->arena, plan);
    planning->context = context;
    planning->begun_at = clock_monotonic();
    planning->stage = PLANNING_UNDER_WAY;
    planning->schema = plan->reader.shown;
    planning->narrowed = plan->reader.narrowed;
    planning->described = plan->reader.described;
    planning->version = plan->snapshot.version;
    planning->schema_version = plan->snapshot.schema_version;
    planning->is_head = plan->snapshot.is_head;
    return true;
}

static bool should_poll(const struct planning *planning)
{
    return planning->wait > 0 && !planning->context->has_polled &&
           planning->version <= planning->query.from;
}

static void begin_poll(struct planning *planning)
{
    struct read_context *context = planning->context;

    planning->poll = (struct version_watch){
        .watch.deadline = clock_monotonic() + planning->wait * SECOND,
        .lineage = planning->query.table->lineage,
        .version = planning->query.from,
    };
    planning->stage = PLANNING_AWAITS_COMMIT;
    context->has_polled = true;
    watcher_add(context->versions, &planning->poll.watch, context->latch, ACTIVITY_AWAITS_CHANGE);
}

static bool end_poll(struct planning *planning, struct error *err)
{
    if (planning->poll.watch.error.code) {
        *err = planning->poll.watch.error;
        return false;
    }
    planning->stage = PLANNING_OUTDATED;
    return true;
}

/*
 * An extract may expire as soon as a plan has found it, and garbage waits only a little longer than
 * a URL lives (url_grace in SQL). So a plan that took longer than that margin looks again.
 */
static bool keep_if_slow(struct planning *planning, struct error *err)
{
    struct caller *caller = planning->context->caller;

    if (clock_monotonic() - planning->begun_at < planning->urls.life / 5 + SECOND)
        return true;
    if (planned_files_keep(&caller->db, caller->arena, planning->query.table->lineage,
                           planning->plan.files, planning->plan.count, err))
        return true;
    if (err->code != ERR_FILE_GONE)
        return false;
    return fail(err, ERR_STALE, "an extract expired before the plan was done; plan in pages");
}

/* The life of the URLs starts only here, since extracts may have taken long. */
static bool finish(struct planning *planning, struct error *err)
{
    struct caller *caller = planning->context->caller;
    const struct plan *plan = &planning->plan;

    if (!keep_if_slow(planning, err))
        return false;
    if (planning->wants_stable_ids && !stable_ids_make(caller, plan, &planning->stable_ids, err))
        return false;
    if (!url_signer_for(caller, planning->urls, planning->query.table->lineage.store_id, INT64_MAX,
                        &planning->signer, err))
        return false;
    expose_plan(planning->context, planning->query.table, plan);
    planning->stage = PLANNING_DONE;
    planning->files = plan->files;
    planning->count = plan->count;
    planning->expires_at = planning->signer.expires_at;
    planning->has_more = plan->has_more;
    planning->next_position = plan->next_position;
    return true;
}

bool read_plan_advance(struct planning *planning, struct error *err)
{
    struct read_context *context = planning->context;

    if (planning->stage == PLANNING_AWAITS_COMMIT)
        return end_poll(planning, err);
    assert(planning->stage == PLANNING_UNDER_WAY);
    if (should_poll(planning)) {
        begin_poll(planning);
        return true;
    }
    if (!plan_advance(&planning->plan, context->caller, context->latch, err))
        return false;
    return !planning->plan.is_done || finish(planning, err);
}

bool planning_sign_urls(const struct planning *planning, struct error *err)
{
    struct arena *arena = planning->context->caller->arena;
    struct object_key *keys = NULL;
    size_t count = 0;

    assert(planning->stage == PLANNING_DONE);
    if (!url_signs_remotely(&planning->signer))
        return true;
    for (size_t i = 0; i < planning->count; i++)
        if (planning->files[i].splice.size == 0)
            *ARENA_PUSH(arena, keys, count) = planning->files[i].key;
    return url_sign_ahead(&planning->signer, keys, count, err);
}

void planning_write_id(const struct planning *planning, size_t file, struct buf *out)
{
    assert(file < planning->count);
    if (planning->wants_stable_ids)
        buf_text(out, planning->stable_ids[file]);
    else
        file_id_write(sealer_of(planning->context->caller, planning->query.table),
                      &planning->plan.reader.visibility, &planning->files[file], out);
}

void planning_write_url(const struct planning *planning, size_t file, struct buf *out)
{
    assert(file < planning->count);
    url_write_get(&planning->signer, planning->files[file].key, planning->files[file].splice, out);
}

size_t planning_url_size(const struct planning *planning)
{
    assert(planning->stage == PLANNING_DONE);
    return url_size(&planning->signer, planning->context->caller->arena);
}

const char *read_seal_cursor(const struct caller *caller, const struct table *table,
                             struct plan_cursor cursor)
{
    return cursor_write(sealer_of(caller, table), caller->arena, cursor);
}

bool read_open_cursor(const struct caller *caller, const struct table *table, const char *text,
                      struct plan_cursor *cursor, struct error *err)
{
    return cursor_open(sealer_of(caller, table), caller->arena, text, cursor, err);
}

static bool sign_files(struct arena *arena, const struct url_signer *signer,
                       const struct file_id *files, size_t count, const char **urls,
                       struct error *err)
{
    struct object_key *keys = NULL;
    size_t stored = 0;

    for (size_t i = 0; i < count; i++)
        if (files[i].splice.donor_count == 0)
            *ARENA_PUSH(arena, keys, stored) = files[i].key;
    if (!url_sign_ahead(signer, keys, stored, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct bytes splice = files[i].splice.donor_count ? splice_encode(arena, &files[i].splice)
                                                          : (struct bytes){0};

        urls[i] = url_for_get(arena, signer, files[i].key, splice);
    }
    return true;
}

bool read_fresh_urls(struct read_context *context, const struct table *table,
                     struct url_terms terms, const char **ids, size_t count,
                     struct fresh_urls *fresh, struct error *err)
{
    struct caller *caller = context->caller;
    struct arena *arena = caller->arena;
    struct file_id *files = ARENA_ARRAY(arena, struct file_id, count);
    struct visibility visibility;
    struct url_signer signer;

    if (!access_require(caller, table, PRIVILEGE_SELECT, err))
        return false;
    if (!policies_visibility(caller, table, &visibility, err))
        return false;
    if (!url_signer_for(caller, terms, table->lineage.store_id, INT64_MAX, &signer, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!file_id_open(sealer_of(caller, table), arena, &visibility, ids[i], &files[i], err))
            return fail_within(err, "files[%zu]", i);

    *fresh = (struct fresh_urls){ARENA_ARRAY(arena, const char *, count), signer.expires_at};
    if (!sign_files(arena, &signer, files, count, fresh->urls, err))
        return false;
    return file_ids_keep(&caller->db, arena, table->lineage, files, count, err) &&
           expose_files(context, table, files, count, err);
}

bool read_planned_file(struct read_context *context, const struct table *table, const char *id,
                       int64_t size, struct served_file *file, struct error *err)
{
    struct caller *caller = context->caller;
    struct visibility visibility;
    struct file_id opened;

    if (!access_require(caller, table, PRIVILEGE_SELECT, err))
        return false;
    if (!policies_visibility(caller, table, &visibility, err))
        return false;
    if (!file_id_open(sealer_of(caller, table), caller->arena, &visibility, id, &opened, err))
        return false;
    if (!file_ids_keep(&caller->db, caller->arena, table->lineage, &opened, 1, err))
        return false;
    if (!expose_files(context, table, &opened, 1, err))
        return false;
    if (opened.splice.donor_count > 0)
        return served_splice(context->backend, caller, splice_encode(caller->arena, &opened.splice),
                             file, err);
    *file = served_object(context->backend, caller->arena, opened.key, size);
    return true;
}

struct row_set planning_deleted_rows(const struct planning *planning, size_t file,
                                     struct arena *arena)
{
    struct bytes portable = planning->files[file].deleted;
    struct row_set rows = {0};
    int64_t end;

    if (portable.size > 0 && !row_set_parse(arena, portable, &rows, &end))
        abort(); /* the plan has just written it */
    return rows;
}
