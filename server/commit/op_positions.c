/* Deleting rows by their positions in the files that a plan gave. */
#include "commit/operations.h"

#include <inttypes.h>

#include "access/policies.h"
#include "catalog/edits.h"
#include "plan/tickets.h"

struct positions {
    struct row_set set;
    int64_t end; /* one past the highest */
};

static bool is_position(const json_t *json)
{
    return json_is_integer(json) && json_integer_value(json) >= 0 &&
           json_integer_value(json) <= FILE_MAX_ROWS;
}

static bool read_positions(struct arena *arena, const json_t *singles, const json_t *pairs,
                           struct positions *positions, struct error *err)
{
    struct row_range *ranges = NULL;
    size_t count = 0, i;
    json_t *item;

    if (!singles && !pairs)
        return fail(err, ERR_INVALID_REQUEST, "give \"positions\" or \"ranges\"");
    json_array_foreach (singles, i, item) {
        if (!is_position(item))
            return fail(err, ERR_INVALID_REQUEST, "positions[%zu] must count rows from 0", i);
        *ARENA_PUSH(arena, ranges, count) =
            (struct row_range){json_integer_value(item), json_integer_value(item) + 1};
    }
    json_array_foreach (pairs, i, item) {
        const json_t *start = json_array_get(item, 0), *end = json_array_get(item, 1);

        if (json_array_size(item) != 2 || !is_position(start) || !is_position(end) ||
            json_integer_value(start) > json_integer_value(end))
            return fail(err, ERR_INVALID_REQUEST,
                        "ranges[%zu] must be [start, end], where the end is not included", i);
        *ARENA_PUSH(arena, ranges, count) =
            (struct row_range){json_integer_value(start), json_integer_value(end)};
    }
    *positions = (struct positions){row_set_of(arena, ranges, count)};
    for (i = 0; i < count; i++)
        positions->end = MAX(positions->end, ranges[i].end);
    return true;
}

static bool check_within(struct positions positions, int64_t rows, struct error *err)
{
    return positions.end <= rows ||
           fail(err, ERR_INVALID_REQUEST, "the file has %" PRId64 " rows, so none at %" PRId64,
                rows, positions.end - 1);
}

/* A row that this transaction has deleted already is no conflict. */
static bool delete_rows(struct step *step, int64_t ordinal, struct row_set rows, struct error *err)
{
    struct param_array ordinals = param_array_new(step->arena, SQL_BIGINT);
    const struct touch *touch = working_touch(step->working, ordinal);
    struct db *db = &step->caller->db;
    struct piece *piece = NULL;
    size_t count;

    if (rows.count == 0)
        return true;
    param_array_add(&ordinals, param_bigint(ordinal));
    if (!working_find(step->working, db, &ordinals, &piece, &count, err))
        return false;

    struct row_set live = count ? piece->rows : (struct row_set){0};
    struct row_set gone = row_set_minus(step->arena, rows, live);
    if (touch)
        gone = row_set_minus(step->arena, gone, touch->before);
    if (gone.count > 0)
        return edits_blame(db, step->working->table.id, ordinal, gone, &err->number, err) &&
               fail(err, ERR_CONFLICT,
                    "version %" PRId64 " has deleted or updated some of the rows", err->number);
    if (count) {
        struct row_set left = row_set_minus(step->arena, live, rows);

        step->rows_deleted += live.count - left.count;
        working_set(step->working, piece, left);
    }
    return true;
}

static bool delete_from_extract(struct step *step, struct object_key object,
                                struct positions positions, struct error *err)
{
    struct extract_source source;
    struct bytes sources;
    int64_t rows;

    if (!extract_trace(&step->caller->db, object, &rows, &sources, err) ||
        !check_within(positions, rows, err))
        return false;
    for (int64_t offset = 0; sources.size; offset += source.rows.count)
        if (!extract_source_take(step->arena, &sources, &source, err) ||
            !delete_rows(step, source.ordinal,
                         row_set_at(step->arena, source.rows, positions.set, offset), err))
            return false;
    return true;
}

static bool delete_from_file(struct step *step, json_t *json, const struct sight *sight,
                             struct error *err)
{
    const struct ticket_office office = {&step->caller->secrets.seal, step->caller->principal->id,
                                         step->working->table.id};
    json_t *singles = NULL, *pairs = NULL;
    struct positions positions;
    struct file_ticket ticket;
    const char *id;
    int64_t rows;

    if (!json_read(json,
                   MEMBERS({"id", .string = &id, .required = true},
                           {"positions", .array = &singles}, {"ranges", .array = &pairs}),
                   err) ||
        !read_positions(step->arena, singles, pairs, &positions, err) ||
        !file_id_open(office, step->arena, sight, id, &ticket, err))
        return false;
    if (ticket.ordinal == NOT_AN_ORIGINAL)
        return delete_from_extract(step, ticket.key, positions, err);
    return files_rows(&step->caller->db, office.table, ticket.ordinal, &rows, err) &&
           check_within(positions, rows, err) &&
           delete_rows(step, ticket.ordinal, positions.set, err);
}

bool delete_positions(struct step *step, const json_t *files, struct error *err)
{
    struct sight sight;

    /* As the plan found them, before any operation changed the schema. */
    if (!policies_sight(step->caller, step->working->opened, &sight, err))
        return false;
    for (size_t i = 0; i < json_array_size(files); i++)
        if (!delete_from_file(step, json_array_get(files, i), &sight, err))
            return fail_within(err, "files[%zu]", i);
    return true;
}
