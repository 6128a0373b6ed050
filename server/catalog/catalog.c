#include "catalog/catalog.h"

#include "base/cache.h"
#include "base/crypto.h"
#include "expr/column_json.h"
#include "metadata/schemas.h"
#include "parquet/mapping_json.h"

#define BUDGET (32 * MIB)

struct catalog {
    struct cache *schemas, *mappings, *mapping_ids;
};

struct catalog *catalog_new(struct arena *arena)
{
    struct catalog *catalog = ARENA_NEW(arena, struct catalog);

    *catalog = (struct catalog){cache_new(arena, BUDGET), cache_new(arena, BUDGET / 4),
                                cache_new(arena, BUDGET / 16)};
    return catalog;
}

bool schema_key_columns(struct arena *arena, const struct column *root, const json_t *names,
                        const char *field, const struct column ***columns, size_t *count,
                        struct error *err)
{
    const char **texts;

    *count = 0;
    if (!json_read_strings(arena, names, field, &texts, err))
        return false;
    for (; *texts; texts++) {
        const struct column *column = column_child(root, text_fold(arena, *texts));

        if (!column || type_is_nested(column->type))
            return fail(err, ERR_INVALID_REQUEST, "%s: \"%.255s\" is %s", field, *texts,
                        column ? "a nested column" : "not a column");
        for (size_t i = 0; i < *count; i++)
            if ((*columns)[i] == column)
                return fail(err, ERR_INVALID_REQUEST, "%s: \"%s\" is named twice", field, *texts);
        *ARENA_PUSH(arena, *columns, *count) = column;
    }
    return true;
}

bool schema_define(struct arena *arena, const struct column *root, const json_t *cluster_by,
                   struct schema *schema, struct error *err)
{
    *schema = (struct schema){1, root};
    for (const struct column *column = root; (column = column_next(column));)
        schema->last_column_id = MAX(schema->last_column_id, column->id);
    return schema_key_columns(arena, root, cluster_by, "cluster_by", &schema->cluster_by,
                              &schema->cluster_count, err);
}

json_t *schema_definition(struct arena *arena, const struct schema *schema)
{
    json_t *cluster_by = json_array();

    for (size_t i = 0; i < schema->cluster_count; i++)
        json_array_append_new(cluster_by, json_string(schema->cluster_by[i]->name.text));
    return json_pack("{s:o, s:o, s:s*}", "columns", schema_to_json(arena, schema->root),
                     "cluster_by", cluster_by, "comment", schema->comment);
}

static bool parse_schema(const struct stored_schema *stored, struct arena *home,
                         struct schema *schema, struct error *err)
{
    json_t *columns = NULL, *cluster_by = NULL;
    const char *comment = NULL;
    const struct column *root;

    if (!json_read(stored->definition,
                   MEMBERS({"columns", .array = &columns}, {"cluster_by", .array = &cluster_by},
                           {"comment", .string = &comment}),
                   err))
        return false;
    if (!schema_from_json(home, columns, SCHEMA_FROM_STORE, &root, err) ||
        !schema_define(home, root, cluster_by, schema, err))
        return false;
    schema->last_column_id = stored->last_column_id;
    schema->committed_in = stored->committed_in;
    schema->inline_mapping = ARENA_NEW(home, _Atomic int32_t);
    return comment_read(home, comment, &schema->comment, err);
}

static bool load_schema(struct db *db, struct lineage lineage, int32_t version, struct arena *home,
                        struct schema *schema, struct error *err)
{
    struct arena *scratch = arena_new();
    struct stored_schema stored;

    bool ok = meta_read_schema(db, scratch, lineage, version, &stored, err) &&
              parse_schema(&stored, home, schema, err);
    schema->version = version;
    arena_free(scratch);
    return ok;
}

bool catalog_schema(struct catalog *catalog, struct db *db, struct lineage lineage, int32_t version,
                    struct arena *holder, const struct schema **schema, struct error *err)
{
    const int32_t key[] = {lineage.id, version};

    if ((*schema = cache_get(catalog->schemas, BYTES_OF(key), holder)))
        return true;

    struct arena *home = arena_new();
    struct schema *loaded = ARENA_NEW(home, struct schema);
    if (!load_schema(db, lineage, version, home, loaded, err)) {
        arena_free(home);
        return false;
    }
    cache_put(catalog->schemas, BYTES_OF(key), loaded, home, holder);
    *schema = loaded;
    return true;
}

bool catalog_mapping(struct catalog *catalog, struct db *db, int32_t id, struct arena *holder,
                     const struct mapping **mapping, struct error *err)
{
    if ((*mapping = cache_get(catalog->mappings, BYTES_OF(id), holder)))
        return true;

    struct arena *home = arena_new();
    struct mapping *loaded = ARENA_NEW(home, struct mapping);
    loaded->id = id;
    if (!meta_read_mapping(db, home, id, &loaded->json, err) ||
        !mapping_from_json(home, loaded->json, &loaded->root, err)) {
        arena_free(home);
        return false;
    }
    cache_put(catalog->mappings, BYTES_OF(id), loaded, home, holder);
    *mapping = loaded;
    return true;
}

bool catalog_intern_mapping(struct catalog *catalog, struct db *db, struct arena *scratch,
                            const struct field *root, int32_t *id, struct error *err)
{
    const char *json = mapping_to_json(scratch, root);
    struct digest digest = digest_of(bytes_of_text(json));
    const int32_t *known = cache_get(catalog->mapping_ids, BYTES_OF(digest), scratch);

    if (known) {
        *id = *known;
        return true;
    }
    if (!meta_intern_mapping(db, digest, json, id, err))
        return false;

    struct arena *home = arena_new();
    cache_put(catalog->mapping_ids, BYTES_OF(digest), arena_copy(home, id, sizeof(*id)), home,
              scratch);
    return true;
}

bool catalog_inline_mapping(struct catalog *catalog, struct db *db, struct arena *scratch,
                            const struct schema *schema, int32_t *id, struct error *err)
{
    *id = schema->inline_mapping ? *schema->inline_mapping : 0;
    if (*id)
        return true;
    if (!catalog_intern_mapping(catalog, db, scratch, mapping_of_inline(scratch, schema->root), id,
                                err))
        return false;
    if (schema->inline_mapping)
        *schema->inline_mapping = *id;
    return true;
}
