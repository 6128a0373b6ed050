#include "read/rows.h"

#include "expr/predicate_bind.h"
#include "plan/row_scan.h"

struct row_reader {
    struct read_context *context;
    struct row_scan scan;
};

bool read_rows(struct read_context *context, const struct rows_query *query,
               struct row_reader **reader, struct error *err)
{
    const struct plan_query files = {
        .table = query->table, .at = query->at, .filter = query->filter};
    struct caller *caller = context->caller;

    if (!access_require(caller, query->table, PRIVILEGE_SELECT, err))
        return false;
    *reader = ARENA_NEW(caller->arena, struct row_reader);
    (*reader)->context = context;

    struct row_scan *scan = &(*reader)->scan;
    if (!plan_begin(context->backend, caller, &files, &scan->plan, err))
        return false;
    scan->rows_wanted = query->limit;
    scan->output.as_json = query->as_json;
    scan->schema = scan->plan.reader.shown;
    scan->filter = PREDICATE_TRUE;
    return predicate_narrow(caller->arena, scan->schema, query->filter, false, &scan->filter, err);
}

static bool is_among(const struct column *column, const struct column **columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (columns[i] == column)
            return true;
    return false;
}

bool read_rows_select(struct row_reader *reader, const char **names, struct error *err)
{
    struct arena *arena = reader->context->caller->arena;
    const struct column **columns = NULL;
    size_t count = 0;

    for (; *names; names++) {
        const struct column *column = column_child(reader->scan.schema, text_fold(arena, *names));

        if (!column || is_among(column, columns, count))
            return fail(err, ERR_INVALID_REQUEST, "columns: \"%.255s\" is unknown or repeated",
                        *names);
        *ARENA_PUSH(arena, columns, count) = column;
    }
    if (count == 0)
        return fail(err, ERR_INVALID_REQUEST, "\"columns\" cannot be empty");
    reader->scan.schema = schema_select(arena, columns, count);
    return true;
}

bool read_rows_advance(struct row_reader *reader, struct rows_result *result, struct error *err)
{
    struct row_scan *scan = &reader->scan;

    result->version = scan->plan.snapshot.version;
    return row_scan_advance(scan, reader->context->caller, reader->context->latch, &result->part,
                            &result->is_done, err);
}
