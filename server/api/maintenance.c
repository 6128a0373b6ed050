/* A table's maintenance. */
#include "api/handlers.h"

#include "read/table.h"
#include "write/maintenance.h"

static const char *state_of(const struct maintenance_status *status)
{
    if (status->is_paused)
        return "paused";
    if (status->is_working)
        return "working";
    if (status->is_failing)
        return "failing";
    return status->is_queued ? "queued" : "idle";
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

static json_t *render_failure(const struct request *req, const struct maintenance_status *status)
{
    if (!status->failure)
        return NULL;
    return json_pack("{s:o, s:s}", "at", render_time(req, status->failed_at), "cause",
                     status->failure);
}

static json_t *render_backlog(const struct maintenance_report *report)
{
    const struct maintenance_status *status = &report->status;

    return json_pack("{s:I, s:I, s:I, s:I}", "new_files", (json_int_t)status->unseen_files,
                     "files_to_measure", (json_int_t)status->files_to_measure, "inline_bytes",
                     (json_int_t)report->inline_bytes, "objects_to_delete",
                     (json_int_t)status->garbage);
}

static json_t *render_details(const struct request *req, const struct maintenance_report *report)
{
    const struct maintenance_status *status = &report->status;

    return json_pack(
        "{s:s, s:I, s:o, s:b, s:o?, s:o?, s:o?, s:o}", "state", state_of(status), "files",
        (json_int_t)report->files, "backlog", render_backlog(report), "may_delete",
        status->owns_store, "last_run", render_time_if_set(req, status->ran_at), "last_error",
        render_failure(req, status), "failed_deletes", render_undeleted(req, &status->undeleted),
        "unreadable_files", render_unreadable(req, status));
}

static bool describe(struct request *req, const struct table *table, struct error *err)
{
    struct maintenance_report report;

    if (!read_maintenance(&req->caller, table, &report, err))
        return false;

    json_t *json = json_pack("{s:b}", "paused", report.is_paused);
    if (report.has_details)
        json_object_update_new(json, render_details(req, &report));
    return reply_json(req, json);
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

    if (!open_for_change(req, &table, err))
        return false;
    if (!write_pause_maintenance(&req->caller, table, is_paused, err))
        return false;
    return describe(req, table, err);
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

    if (!open_for_change(req, &table, err))
        return false;
    if (!write_force_maintenance(&req->caller, table, err))
        return false;
    return describe(req, table, err);
}
