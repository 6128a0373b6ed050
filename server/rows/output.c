#include "rows/output.h"

#include <unistd.h>

#include "base/files.h"
#include "parquet/rewrite.h"
#include "rows/scratch.h"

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

static void bind_by_position(struct field *field, const struct column *column)
{
    field->column = column->id;
    for (size_t i = 0; i < field->count; i++)
        bind_by_position(&field->children[i], &column->children[i]);
}

bool output_parse(struct arena *arena, struct bytes bytes, const struct column *schema,
                  struct written_file *written, struct error *err)
{
    written->bytes = bytes;
    if (!footer_read(arena, bytes, (int64_t)bytes.size, &written->footer, err)) {
        err->code = ERR_WORKER_FAILED;
        return fail_within(err, "the file that the worker wrote");
    }

    const struct column *misfit = find_misfit(written->footer.root, schema);
    if (misfit == schema)
        return fail(err, ERR_WORKER_FAILED, "the worker wrote other columns than the table's");
    if (misfit)
        return fail(err, ERR_WORKER_FAILED, "the worker did not write the column \"%s\" as %s",
                    column_path(arena, misfit), type_name(arena, misfit->type));
    bind_by_position(written->footer.root, schema);
    return true;
}

bool output_read(const struct worker *worker, struct arena *arena, const char *file,
                 const struct column *schema, struct written_file *written, struct error *err)
{
    struct bytes bytes;

    return file_map(arena, worker_path(worker, arena, file), &bytes, err) &&
           output_parse(arena, bytes, schema, written, err);
}

bool output_regroup(const struct worker *worker, struct arena *arena,
                    const struct written_file *written, const struct regroup_spec *spec,
                    const char **name, struct error *err)
{
    *name = scratch_name(arena, "parquet");

    int fd = file_create(worker_path(worker, arena, *name));
    if (fd < 0)
        return fail_errno(err, "cannot write a scratch file");

    struct arena *scratch = arena_new();
    struct regrouper *regrouper = regrouper_new(scratch, spec->format);
    bool ok = regrouper_add(regrouper, written, spec->sizes, fd, err) &&
              regrouper_end(regrouper, fd, err);
    arena_free(scratch);
    return fd_done(fd, ok);
}

bool output_finish(const struct worker *worker, struct arena *arena, const char *file,
                   const struct column *schema, struct error *err)
{
    const char *path = worker_path(worker, arena, file);
    struct written_file written;
    struct bytes ending;
    size_t old_size;

    if (!output_read(worker, arena, file, schema, &written, err))
        return false;
    if (!footer_with_names(arena, written.bytes, &written.footer, schema, &ending, err))
        return false;
    if (!footer_size(written.bytes, (int64_t)written.bytes.size, &old_size, err))
        return false;
    if (truncate(path, (off_t)(written.bytes.size - old_size)) != 0)
        return fail_errno(err, "cannot replace the footer that the worker wrote");
    return file_append(path, ending, err);
}
