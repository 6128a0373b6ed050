#include "rows/output.h"

#include <unistd.h>

#include "base/files.h"
#include "parquet/rewrite.h"

/* The first column that the file does not hold in exactly its type, or NULL. */
static const struct column *find_misfit(const struct field *field, const struct column *column)
{
    if (field->form != FORM_USUAL || !type_equal(field->type, column->type) ||
        field->count != column->count)
        return column;
    for (size_t i = 0; i < field->count; i++) {
        const struct column *misfit = find_misfit(&field->children[i], &column->children[i]);

        if (misfit)
            return misfit;
    }
    return NULL;
}

static bool read_checked(struct arena *arena, const char *path, const struct column *schema,
                         struct bytes *parquet, struct footer *footer, struct error *err)
{
    if (!file_map(arena, path, parquet, err))
        return false;
    if (!footer_read(arena, *parquet, (int64_t)parquet->size, footer, err)) {
        err->code = ERR_WORKER_FAILED;
        return fail_within(err, "the file that the worker wrote");
    }

    const struct column *misfit = find_misfit(footer->root, schema);
    if (misfit == schema)
        return fail(err, ERR_WORKER_FAILED, "the worker wrote other columns than the table's");
    if (misfit)
        return fail(err, ERR_WORKER_FAILED, "the worker did not write the column \"%s\" as %s",
                    column_path(arena, misfit), type_name(arena, misfit->type));
    return true;
}

bool output_check(const struct worker *worker, struct arena *arena, const char *file,
                  const struct column *schema, struct error *err)
{
    struct bytes parquet;
    struct footer footer;

    return read_checked(arena, worker_path(worker, arena, file), schema, &parquet, &footer, err);
}

bool output_finish(const struct worker *worker, struct arena *arena, const char *file,
                   const struct column *schema, struct error *err)
{
    const char *path = worker_path(worker, arena, file);
    struct bytes parquet, ending;
    struct footer footer;
    size_t old_size;

    if (!read_checked(arena, path, schema, &parquet, &footer, err))
        return false;
    if (!footer_with_names(arena, parquet, &footer, schema, &ending, err))
        return false;
    if (!footer_size(parquet, (int64_t)parquet.size, &old_size, err))
        return false;
    if (truncate(path, (off_t)(parquet.size - old_size)) != 0)
        return fail_errno(err, "cannot replace the footer that the worker wrote");
    return file_append(path, ending, err);
}
