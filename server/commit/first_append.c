#include "commit/first_append.h"

#include <assert.h>

#include "catalog/options.h"
#include "commit/append_columns.h"
#include "ingest/inspect.h"
#include "ingest/json_schema.h"
#include "parquet/bind.h"

bool draft_create_table(struct draft *draft, struct table_spec *spec, const struct table **table,
                        struct error *err)
{
    struct table *stand_in;

    assert(draft->commit.count == 0);
    draft->creation = spec;
    if (!access_open_table_to_come(draft->caller, &spec->name, &stand_in, err))
        return false;
    stand_in->schema = &spec->schema;
    *table = stand_in;
    return true;
}

static bool inspect_first_upload(const struct draft *draft, const json_t *uploads,
                                 struct inspection *inspection, struct error *err)
{
    const char *id = json_string_value(json_array_get(uploads, 0));
    const struct caller *caller = draft->caller;
    struct upload upload;

    if (!id)
        return fail(err, ERR_INVALID_REQUEST, "it must be an upload's id");
    if (!upload_open(caller->arena, &caller->secrets.seal, caller->principal->id, TABLE_TO_COME, id,
                     &upload, err))
        return false;
    return inspect_upload(inspection, draft->read_ahead, &upload, err);
}

/* Every json column of the new table comes from these rows, so its strings are just strings. */
static bool infer_from_rows(struct arena *arena, struct append *append,
                            const struct column **columns, struct error *err)
{
    append->rows.array = append->array;
    if (!append->rows.options.json_strings)
        append->rows.options.json_strings = "values";
    return json_rows_infer(arena, NULL, &append->rows, columns, err);
}

static bool infer_columns(const struct draft *draft, struct append *append,
                          const struct column **columns, struct error *err)
{
    struct arena *arena = draft->caller->arena;
    struct inspection inspection = {arena, draft->writer->backend, &(struct file){0}};

    if (append->array || append->rows.lines)
        return infer_from_rows(arena, append, columns, err);
    if (append->uploads && !inspect_first_upload(draft, append->uploads, &inspection, err))
        return fail_within(err, "uploads[0]");
    if (!append->uploads && !inspect_body(&inspection, append->parquet, err))
        return false;
    return mapping_infer_schema(arena, &inspection.footer, columns, err);
}

/* Leaves `columns` NULL if no file can be read, so that the first one's fault is reported. */
static bool unite_columns(const struct draft *draft, const struct table *table,
                          const struct append *append, const struct column **columns,
                          struct error *err)
{
    struct evolution evolution = evolution_begin(draft->caller->arena, NULL, 0);

    if (!append_admit_columns(draft, table, append, &evolution, err))
        return false;
    *columns = evolution_has_added(&evolution) ? evolution.root : NULL;
    return true;
}

/* Durations stay, since no value can be a wrong one. */
static struct column *make_plain(struct column *column)
{
    if (!type_duration_unit(column->type))
        column->type = type_storage(column->type);
    column->reference = (struct spatial_reference){0};
    for (size_t i = 0; i < column->count; i++)
        make_plain(&column->children[i]);
    return column;
}

bool draft_create_table_for(struct draft *draft, const struct table_name *name,
                            const struct column *columns, struct append *append,
                            const struct table **table, struct error *err)
{
    struct arena *arena = draft->caller->arena;
    struct table_spec *spec = ARENA_NEW(arena, struct table_spec);

    *spec = (struct table_spec){.name = *name, .options = default_table_options};
    if (!draft_create_table(draft, spec, table, err))
        return false;
    if (!columns && append->evolves && json_array_size(append->uploads) > 1 &&
        !unite_columns(draft, *table, append, &columns, err))
        return false;
    if (!columns && !infer_columns(draft, append, &columns, err))
        return false;
    if (draft->creates_plainly)
        columns = make_plain(schema_copy(arena, columns));
    return schema_define(arena, columns, NULL, &spec->schema, err);
}
