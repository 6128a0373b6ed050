/* Gives up unreadable files, in every version. */
#include "transaction/operations.h"

#include <inttypes.h>

static bool remove_file(struct step *step, const json_t *number, struct error *err)
{
    struct working_table *w = step->working;
    int64_t ordinal = json_integer_value(number);
    struct row row;

    if (!json_is_integer(number))
        return fail(err, ERR_INVALID_REQUEST, "a file is a number, as T/maintenance lists it");
    if (!db_query(&step->caller->db,
                  "SELECT FROM unreadable_files WHERE table_id = $1 AND ordinal = $2",
                  PARAMS(param_integer(w->table.id), param_bigint(ordinal)), &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_INVALID_REQUEST, "no file %" PRId64 " has been found unreadable",
                    ordinal);
    param_array_add(&w->removed_files, param_bigint(ordinal));
    return working_clear(w, &step->caller->db, ordinal, ordinal + 1, &step->rows_deleted, err);
}

bool op_remove_files(struct step *step, struct error *err)
{
    json_t *files;

    if (!json_read(step->json, MEMBERS({"files", .array = &files, .required = true}), err) ||
        !check_sees_all(step->working, err))
        return false;
    if (json_array_size(files) == 0)
        return fail(err, ERR_INVALID_REQUEST, "\"files\" cannot be empty");
    for (size_t i = 0; i < json_array_size(files); i++)
        if (!remove_file(step, json_array_get(files, i), err))
            return fail_within(err, "files[%zu]", i);
    return true;
}
