#include "sharing/ids.h"

#include <string.h>

#include "expr/mask.h"
#include "plan/ids.h"

/*
 * An extract's own key changes whenever the worker comes to read files otherwise. This is how the
 * first release made that key, and it must stay so: every id and every pin depends on it.
 */
void sharing_prepare_ids(struct arena *arena, struct plan *plan)
{
    struct extract_recipe *recipe = arena_copy(arena, &plan->reader.recipe, sizeof(*recipe));
    struct digest visible = predicate_digest(arena, recipe->visible);
    struct buf text = {.arena = arena};

    buf_add(&text, BYTES_OF(recipe->table));
    buf_add(&text, BYTES_OF(visible));
    for (const struct column *c = recipe->schema; (c = column_next(c));) {
        buf_printf(&text, "%d %s %s\n", c->id, type_name(arena, c->type), c->name.text);
        if (c->mask) {
            buf_text(&text, mask_kind_name(c->mask->kind));
            buf_json_string(&text, c->mask->constant.text ? c->mask->constant.text : "");
        }
    }
    recipe->digest = digest_of(buf_bytes(&text));
    plan->id_recipe = recipe;
}

/* For each of the plan's extracts in turn, the object that its id is pinned to, or NULL. */
static bool find_pins(struct db *db, const struct plan *plan, struct row *pins, struct error *err)
{
    struct param_array keys = param_array_new(db->arena, SQL_BYTEA);

    for (size_t i = 0; i < plan->count; i++)
        if (plan->files[i].ordinal == NOT_AN_ORIGINAL)
            param_array_add(&keys, param_bytea(BYTES_OF(plan->files[i].extract_id)));
    return keys.count == 0 ||
           db_query(db,
                    "SELECT (SELECT object FROM pinned_extract_ids p"
                    " WHERE p.table_id = $1 AND p.key = k.key)"
                    " FROM unnest($2) WITH ORDINALITY k (key, place) ORDER BY place",
                    PARAMS(param_integer(plan->reader.recipe.table), param_array(&keys)), pins,
                    err);
}

bool sharing_file_ids(struct caller *caller, const struct plan *plan, const char ***ids,
                      struct error *err)
{
    const struct seal_keys keys = {{caller->secrets.shared_id_key}, 1};
    const struct id_sealer sealer = {&keys, plan->reader.principal, plan->reader.recipe.table};
    struct row pins = {0};

    if (!find_pins(&caller->db, plan, &pins, err))
        return false;
    *ids = ARENA_ARRAY(caller->arena, const char *, plan->count);
    for (size_t i = 0; i < plan->count; i++) {
        struct planned_file file = plan->files[i];
        struct buf id = {.arena = caller->arena};

        if (file.ordinal == NOT_AN_ORIGINAL && row_next(&pins)) {
            if (row_is_null(&pins))
                memcpy(&file.key, &file.extract_id, sizeof(file.key));
            else
                row_fixed(&pins, &file.key, sizeof(file.key));
        }
        file_id_write(sealer, &plan->reader.visibility, &file, &id);
        (*ids)[i] = buf_string(&id);
    }
    return true;
}
