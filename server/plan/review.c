#include "plan/review.h"

#include "base/files.h"
#include "metadata/files.h"

static struct field copy_tree(struct arena *arena, const struct field *field)
{
    struct field copy = *field;

    copy.children = ARENA_ARRAY(arena, struct field, field->count);
    for (size_t i = 0; i < field->count; i++)
        copy.children[i] = copy_tree(arena, &field->children[i]);
    return copy;
}

/* The staged copy is the stored file's `size` bytes, with a new footer after them. */
static bool review_against_footer(const char *path, int64_t size, struct field *root,
                                  bool *has_changed, struct error *err)
{
    struct arena *arena = arena_new();
    struct footer footer;
    struct bytes staged;

    bool ok = file_map(arena, path, &staged, err) &&
              footer_read(arena, (struct bytes){staged.data, MIN(staged.size, (size_t)size)}, size,
                          &footer, err);
    *has_changed = ok && mapping_review(root, footer.root);
    arena_free(arena);
    return ok;
}

bool review_mapping(struct workspace workspace, struct lineage lineage,
                    const struct file_slice *slice, struct source *source, struct error *err)
{
    const struct file *file = &slice->file;
    struct field *root = ARENA_NEW(workspace.arena, struct field);
    bool has_changed;
    int32_t id;

    *root = copy_tree(workspace.arena, source->mapping);
    if (!review_against_footer(worker_path(workspace.worker, workspace.arena, source->file),
                               file->size, root, &has_changed, err))
        return false;
    if (!has_changed)
        return true;
    source->mapping = root;
    if (!catalog_intern_mapping(workspace.backend->catalog, workspace.db, workspace.arena, root,
                                &id, err))
        return false;
    return meta_remap_file(workspace.db, lineage, file, id, err);
}
