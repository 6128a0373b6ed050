/* The operations that add and delete rows. */
#include "transaction/operations.h"

#include "access/masks.h"
#include "access/policies.h"
#include "stats/stats.h"
#include "transaction/search.h"

/* A search for the rows that the caller can see and that match a filter, which may be NULL. */
static bool begin_search(const struct step *step, json_t *filter, struct search *search,
                         struct error *err)
{
    const struct table *table = &step->working->table;

    *search = (struct search){step->tx, step->working};
    return policies_admit(step->caller, table, ROWS_TO_READ, &search->rows, err) &&
           masks_narrow(step->caller, table, filter, false, &search->rows, err);
}

static bool count_own_files(const struct step *step, size_t *count, struct error *err)
{
    struct change *change;

    if (!draft_change(step->tx->draft, &step->working->table, &change, err))
        return false;
    *count = change->count;
    return true;
}

static bool delete_found(struct step *step, const struct search *search, struct error *err)
{
    size_t own_files;

    return count_own_files(step, &own_files, err) &&
           search_delete(search, own_files, &step->rows_deleted, err);
}

bool op_append(struct step *step, struct error *err)
{
    struct append append = {0};

    return json_read(step->json, MEMBERS(APPEND_MEMBERS(append)), err) &&
           append_add(step->tx->draft, &step->working->table, &append, err);
}

bool op_delete(struct step *step, struct error *err)
{
    json_t *filter = NULL, *files = NULL;
    bool writes_back = false;
    struct search search;

    if (!json_read(step->json,
                   MEMBERS({"filter", .any = &filter}, {"files", .array = &files},
                           {"writes_back", .boolean = &writes_back}),
                   err))
        return false;
    if (writes_back && step->working->table.masks)
        return fail(
            err, ERR_FORBIDDEN,
            "an update is not for those who have a column masked, whose values it would lose");
    if (!filter == !files)
        return fail(err, ERR_INVALID_REQUEST,
                    "give either \"filter\" or \"files\"; the filter \"true\" deletes every row");
    if (files)
        return delete_positions(step, files, err);
    return begin_search(step, filter, &search, err) && delete_found(step, &search, err);
}

bool op_overwrite(struct step *step, struct error *err)
{
    struct append append = {0};
    json_t *filter = NULL;
    struct search search;

    return json_read(step->json, MEMBERS({"filter", .any = &filter}, APPEND_MEMBERS(append)),
                     err) &&
           begin_search(step, filter, &search, err) && delete_found(step, &search, err) &&
           append_add(step->tx->draft, &step->working->table, &append, err);
}

/* The values travel to the worker as an inline row of the columns that they are for. */
static bool read_values(const struct step *step, json_t *set, struct held_rows *values,
                        struct error *err)
{
    const struct column *root = step->working->table.schema->root, **columns = NULL;
    size_t count = 0;
    struct file row;
    const char *key;
    json_t *value;

    if (json_object_size(set) == 0)
        return fail(err, ERR_INVALID_REQUEST, "\"set\" cannot be empty");
    json_object_foreach (set, key, value) {
        const struct column *column = column_child(root, text_fold(step->arena, key));

        if (!column)
            return fail(err, ERR_INVALID_REQUEST, "set: unknown column \"%.255s\"", key);
        for (size_t i = 0; i < count; i++)
            if (columns[i] == column)
                return fail(err, ERR_INVALID_REQUEST, "set: \"%s\" is named twice", key);
        *ARENA_PUSH(step->arena, columns, count) = column;
    }
    values->schema = schema_select(step->arena, columns, count);
    values->mapping = mapping_of_inline(step->arena, values->schema);
    if (!json_rows_encode(step->arena, values->schema, &(struct json_rows){.single = set}, &row,
                          err))
        return fail_within(err, "set");
    values->bytes = row.content;
    return true;
}

bool op_update(struct step *step, struct error *err)
{
    struct held_rows values;
    struct search search;
    json_t *filter, *set;

    if (!json_read(step->json,
                   MEMBERS({"filter", .any = &filter, .required = true},
                           {"set", .object = &set, .required = true}),
                   err) ||
        !begin_search(step, filter, &search, err) || !read_values(step, set, &values, err))
        return false;
    search.values = &values;
    return policies_admit(step->caller, &step->working->table, ROWS_TO_WRITE, &search.allowed,
                          err) &&
           delete_found(step, &search, err);
}

/* Lets statistics rule out the files that lie outside the keys' bounds. */
static void narrow_to_keys(struct arena *arena, struct search *search,
                           const struct column *const *columns, size_t count, struct bytes stats)
{
    struct predicate *terms = ARENA_ARRAY(arena, struct predicate, count + 1);

    for (size_t i = 0; i < count; i++) {
        struct column_stats found = stats_find(stats, columns[i]->id);

        terms[i] = (struct predicate){PREDICATE_WITHIN, .column = columns[i],
                                      .nulls = found.flags & STATS_NULLS};
        if (found.flags & STATS_VALUES)
            range_set_add(arena, &terms[i].values, stats_range(arena, found));
        if (found.flags & STATS_NANS)
            range_set_add(arena, &terms[i].values, stats_nan_range());
        range_set_normalize(&terms[i].values, columns[i]->type);
    }
    terms[count] = search->rows;
    search->rows = predicate_join(arena, PREDICATE_ALL, terms, count + 1);
}

/* Without its key every row would have the key NULL, and replace the row that has that one. */
static bool check_keys_given(const struct scan_task *files, const struct column *const *keys,
                             size_t count, struct error *err)
{
    for (size_t i = 0; i < files->count; i++)
        for (size_t j = 0; j < count; j++)
            if (!mapping_child(files->slices[i].mapping->root, keys[j]) && !keys[j]->fallback.text)
                return fail(err, ERR_SCHEMA_MISMATCH,
                            "a file lacks the column \"%s\", which is the upsert's key",
                            keys[j]->name.text);
    return true;
}

/* Deletes the rows that have the keys of the transaction's files from `first` on. */
static bool delete_replaced(struct step *step, const struct column **columns, size_t column_count,
                            size_t first, struct error *err)
{
    struct held_rows keys = {schema_select(step->arena, columns, column_count)};
    struct search search;
    struct scan_task added = {0};
    struct bytes stats;

    transaction_wait(step->tx);
    if (!draft_check(step->tx->draft, err) ||
        !transaction_own_files(step->tx, step->working, first, &added.slices, &added.count, err))
        return false;
    if (added.count == 0)
        return true;
    if (!check_keys_given(&added, columns, column_count, err) ||
        !begin_search(step, NULL, &search, err) ||
        !search_collect_keys(&search, &added, &keys, &stats, err))
        return false;
    search.keys = &keys;
    narrow_to_keys(step->arena, &search, columns, column_count, stats);
    return search_delete(&search, first, &step->rows_deleted, err);
}

/* Hidden columns are unknown to the caller, and a masked one would give its values away. */
static bool check_key(const struct step *step, const json_t *key, struct error *err)
{
    const struct table *table = &step->working->table;
    const struct column **columns = NULL;
    const struct schema *shown;
    size_t count;

    if (!masks_apply(step->caller, table, table->schema, &shown, err) ||
        !schema_key_columns(step->arena, shown->root, key, "key", &columns, &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!masks_check_unmasked(step->arena, columns[i], err))
            return false;
    return count > 0 || fail(err, ERR_INVALID_REQUEST, "\"key\" cannot be empty");
}

bool op_upsert(struct step *step, struct error *err)
{
    const struct table *table = &step->working->table;
    const struct column **columns = NULL;
    struct append append = {0};
    size_t count, first;
    json_t *key;

    if (!json_read(step->json,
                   MEMBERS({"key", .array = &key, .required = true}, APPEND_MEMBERS(append)),
                   err) ||
        !check_key(step, key, err) ||
        !schema_key_columns(step->arena, table->schema->root, key, "key", &columns, &count, err))
        return false;
    append.rows.keys = columns;
    append.rows.key_count = count;
    return count_own_files(step, &first, err) && append_add(step->tx->draft, table, &append, err) &&
           delete_replaced(step, columns, count, first, err);
}
