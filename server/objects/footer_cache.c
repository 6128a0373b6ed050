#include "objects/footer_cache.h"

#include "objects/footer.h"
#include "parquet/vet.h"
#include "parquet/writers.h"

struct footer_key {
    struct object_key key;
    bool is_ours;
};

/* A mapping has its file's fields in their order. Binding may have found a form of its own. */
static void bind_to_mapping(struct field *field, const struct field *mapping)
{
    field->column = mapping->column;
    if (mapping->form != FORM_USUAL && field->form < FORM_JULIAN)
        field->form = mapping->form;
    for (size_t i = 0; i < MIN(field->count, mapping->count); i++)
        bind_to_mapping(&field->children[i], &mapping->children[i]);
}

static void bind_to_stated_ids(struct field *field)
{
    field->column = (int)field->stated_id;
    for (size_t i = 0; i < field->count; i++)
        bind_to_stated_ids(&field->children[i]);
}

static bool load(const struct store *store, const struct stored_parquet *file,
                 struct arena *scratch, struct arena *home, struct stored_footer *loaded,
                 struct error *err)
{
    struct footer *footer = &loaded->footer;
    struct bytes tail;
    size_t size;

    if (!object_read_tail(store, scratch, file->key, &tail, &loaded->size, err) ||
        !footer_size(tail, loaded->size, &size, err))
        return false;
    tail = bytes_copy(home, bytes_skip(tail, tail.size - MIN(size, tail.size)));
    if (!footer_read(home, tail, loaded->size, footer, err))
        return false;
    if (file->mapping)
        bind_to_mapping(footer->root, file->mapping);
    else
        bind_to_stated_ids(footer->root);
    loaded->is_regrouped =
        file->is_ours && bytes_equal(footer->created_by, bytes_of_text(TARN_CREATED_BY));
    loaded->can_be_spliced = loaded->is_regrouped || footer_can_be_spliced(footer);
    return true;
}

const struct stored_footer *
footer_cache_peek(struct cache *cache, const struct stored_parquet *file, struct arena *holder)
{
    const struct footer_key key = {file->key, file->is_ours};

    return cache_get(cache, BYTES_OF(key), holder);
}

bool footer_cache_get(struct cache *cache, const struct store *store,
                      const struct stored_parquet *file, struct arena *holder,
                      const struct stored_footer **footer, struct error *err)
{
    const struct footer_key key = {file->key, file->is_ours};

    *footer = footer_cache_peek(cache, file, holder);
    if (*footer)
        return true;

    struct arena *scratch = arena_new(), *home = arena_new();
    struct stored_footer *loaded = ARENA_NEW(home, struct stored_footer);
    bool ok = load(store, file, scratch, home, loaded, err);
    arena_free(scratch);
    if (!ok) {
        arena_free(home);
        return false;
    }
    loaded->memory = arena_size(home);
    cache_put(cache, BYTES_OF(key), loaded, home, holder);
    *footer = loaded;
    return true;
}
