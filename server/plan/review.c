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

/* The staged copy begins with the whole of the stored file. */
static bool review(const char *path, int64_t size, struct field *root, bool *has_changed,
                   struct error *err)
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

bool review_mapping(struct workspace space, struct lineage lineage, const struct file_slice *slice,
                    struct source *source, struct error *err)
{
    const struct file *file = &slice->file;
    struct field *root = ARENA_NEW(space.arena, struct field);
    bool has_changed;
    int32_t id;

    *root = copy_tree(space.arena, source->mapping);
    if (!review(worker_path(space.worker, space.arena, source->file), file->size, root,
                &has_changed, err))
        return false;
    if (!has_changed)
        return true;
    source->mapping = root;
    return catalog_intern_mapping(space.backend->catalog, space.db, space.arena, root, &id, err) &&
           meta_remap_file(space.db, lineage, file, id, err);
}
