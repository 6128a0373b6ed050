/* Gives up unreadable files, in every version. */
#include "transaction/operations.h"

#include <inttypes.h>

#include "metadata/files.h"

static bool remove_file(struct step *step, const json_t *number, struct error *err)
{
    struct working_table *w = step->working;
    int64_t ordinal = json_integer_value(number);
    bool is_unreadable;

    if (!json_is_integer(number))
        return fail(err, ERR_INVALID_REQUEST, "a file is a number, as T/maintenance lists it");
    if (!meta_is_unreadable(&step->caller->db, w->table.lineage, ordinal, &is_unreadable, err))
        return false;
    if (!is_unreadable)
        return fail(err, ERR_INVALID_REQUEST, "no file %" PRId64 " has been found unreadable",
                    ordinal);
    ordinals_add(step->arena, &w->removed_files, ordinal);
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
