#include "read/rows.h"

#include "expr/predicate_bind.h"
#include "plan/read.h"

struct row_reader {
    struct read_context *context;
    struct reading reading;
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

    struct reading *reading = &(*reader)->reading;
    if (!plan_begin(context->backend, caller, &files, &reading->plan, err))
        return false;
    reading->rows_wanted = query->limit;
    reading->as_json = query->as_json;
    reading->schema = reading->plan.reader.recipe.schema;
    reading->filter = PREDICATE_TRUE;
    return predicate_narrow(caller->arena, reading->schema, query->filter, false, &reading->filter,
                            err);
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
        const struct column *column =
            column_child(reader->reading.schema, text_fold(arena, *names));

        if (!column || is_among(column, columns, count))
            return fail(err, ERR_INVALID_REQUEST, "columns: \"%.255s\" is unknown or repeated",
                        *names);
        *ARENA_PUSH(arena, columns, count) = column;
    }
    if (count == 0)
        return fail(err, ERR_INVALID_REQUEST, "\"columns\" cannot be empty");
    reader->reading.schema = schema_select(arena, columns, count);
    return true;
}

bool read_rows_advance(struct row_reader *reader, struct rows_result *result, struct error *err)
{
    struct reading *reading = &reader->reading;

    if (!reading_advance(reading, reader->context->caller, reader->context->latch, err))
        return false;
    /* Until it is done, a worker may be writing to the reading. */
    *result = (struct rows_result){.is_done = reading->is_done};
    if (result->is_done) {
        result->version = reading->plan.snapshot.version;
        result->file = reading->result;
    }
    return true;
}
