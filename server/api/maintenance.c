/* A table's maintenance. */
#include "api/handlers.h"

#include "metadata/maintenance.h"

static json_t *render_time_if(const struct request *req, int64_t time)
{
    return time ? render_time(req, time) : NULL;
}

static const char *state_of(const struct maintenance_status *status)
{
    return status->is_paused    ? "paused"
           : status->is_working ? "working"
           : status->is_failing ? "failing"
           : status->is_queued  ? "queued"
                                : "idle";
}

static json_t *render_unreadable(const struct request *req, const struct maintenance_status *status)
{
    json_t *items = json_array();

    for (size_t i = 0; i < status->unreadable_count; i++) {
        const struct unreadable_file *file = &status->unreadable[i];

        json_array_append_new(
            items, json_pack("{s:I, s:I, s:I, s:s, s:o}", "file", (json_int_t)file->ordinal,
                             "version", (json_int_t)file->added, "rows", (json_int_t)file->rows,
                             "cause", file->cause, "found_at", render_time(req, file->found_at)));
    }
    return items;
}

static json_t *render_undeleted(const struct request *req, const struct undeleted *undeleted)
{
    if (undeleted->count == 0)
        return NULL;
    return json_pack("{s:I, s:o, s:s, s:o}", "objects", (json_int_t)undeleted->count, "at",
                     render_time(req, undeleted->failed_at), "cause", undeleted->cause, "retry_at",
                     render_time(req, undeleted->retry_at));
}

static json_t *render_details(const struct request *req, const struct maintenance_status *status,
                              const struct snapshot *head)
{
    json_t *failure = status->failure
                          ? json_pack("{s:o, s:s}", "at", render_time(req, status->failed_at),
                                      "cause", status->failure)
                          : NULL;

    return json_pack(
        "{s:s, s:I, s:{s:I, s:I, s:I, s:I}, s:b, s:o?, s:o?, s:o?, s:o}", "state", state_of(status),
        "files", (json_int_t)head->files, "backlog", "new_files", (json_int_t)status->unseen_files,
        "files_to_measure", (json_int_t)status->files_to_measure, "inline_bytes",
        (json_int_t)head->inline_bytes, "objects_to_delete", (json_int_t)status->garbage,
        "may_delete", status->owns_store, "last_run", render_time_if(req, status->ran_at),
        "last_error", failure, "failed_deletes", render_undeleted(req, &status->undeleted),
        "unreadable_files", render_unreadable(req, status));
}

/* Beyond whether it is paused, all of it would tell a restricted caller about hidden rows. */
static bool describe(struct request *req, const struct table *table, struct error *err)
{
    struct db *db = &req->caller.db;
    struct maintenance_status status;
    struct snapshot head;

    if (!meta_read_maintenance(db, req->arena, table->lineage, &status, err) ||
        !history_snapshot(db, table->lineage, POINT_HEAD, &head, err) ||
        !access_confirm(&req->caller, table, err))
        return false;
    reply_json(req, json_pack("{s:b}", "paused", status.is_paused));
    if (!table->restricted && table->privileges & PRIVILEGE_SELECT)
        json_object_update_new(req->reply, render_details(req, &status, &head));
    return true;
}

bool api_get_maintenance(struct request *req, struct error *err)
{
    const struct table *table;

    return request_table(req, PRIVILEGE_ALTER, &table, err) && describe(req, table, err);
}

static bool open_for_change(struct request *req, const struct table **table, struct error *err)
{
    return request_table(req, PRIVILEGE_ALTER, table, err) && request_read(req, NO_MEMBERS, err);
}

static bool set_paused(struct request *req, bool is_paused, struct error *err)
{
    const struct table *table;

    return open_for_change(req, &table, err) &&
           meta_pause_maintenance(&req->caller.db, table->lineage, is_paused, err) &&
           describe(req, table, err);
}

bool api_pause_maintenance(struct request *req, struct error *err)
{
    return set_paused(req, true, err);
}

bool api_resume_maintenance(struct request *req, struct error *err)
{
    return set_paused(req, false, err);
}

bool api_run_maintenance(struct request *req, struct error *err)
{
    const struct table *table;

    return open_for_change(req, &table, err) &&
           meta_force_maintenance(&req->caller.db, table->lineage, err) &&
           describe(req, table, err);
}
