#include "plan/ids.h"

#include <string.h>

#include "metadata/objects.h"

static struct seal_scope scope_of(struct id_sealer sealer, enum seal_purpose purpose)
{
    return (struct seal_scope){purpose, sealer.principal, sealer.table};
}

void file_id_write(struct id_sealer sealer, const struct visibility *visibility,
                   const struct planned_file *file, struct buf *out)
{
    struct file_id file_id = {file->key, file->ordinal};

    memcpy(file_id.visibility, visibility->digest.bytes, sizeof(file_id.visibility));
    seal(sealer.keys, scope_of(sealer, SEAL_FILE), BYTES_OF(file_id), out);
}

bool file_id_open(struct id_sealer sealer, struct arena *arena, const struct visibility *visibility,
                  const char *text, struct file_id *file_id, struct error *err)
{
    if (!unseal_into(arena, sealer.keys, scope_of(sealer, SEAL_FILE), text, file_id,
                     sizeof(*file_id)))
        return fail(err, ERR_NOT_FOUND, "no plan of this table gave you this id");
    if (!visibility->is_total &&
        memcmp(file_id->visibility, visibility->digest.bytes, sizeof(file_id->visibility)) != 0)
        return fail(err, ERR_FORBIDDEN, "what you may see has changed; plan again");
    return true;
}

bool file_ids_keep(struct db *db, struct arena *scratch, struct lineage lineage,
                   const struct file_id *ids, size_t count, struct error *err)
{
    struct planned_object *objects = ARENA_ARRAY(scratch, struct planned_object, count);

    for (size_t i = 0; i < count; i++)
        objects[i] =
            (struct planned_object){ids[i].key, ids[i].ordinal == NOT_AN_ORIGINAL, ids[i].ordinal};
    return meta_keep_objects(db, lineage, objects, count, err);
}

/* The numbers have a fixed width, so that a cursor's length tells nothing of the table. */
const char *cursor_write(struct id_sealer sealer, struct arena *arena, struct plan_cursor cursor)
{
    const int64_t numbers[] = {cursor.version, cursor.position.edit, cursor.position.change,
                               cursor.position.task_number};
    struct buf content = {.arena = arena}, text = {.arena = arena};

    buf_add(&content, BYTES_OF(numbers));
    buf_add(&content, cursor.request);
    seal(sealer.keys, scope_of(sealer, SEAL_PLAN_CURSOR), buf_bytes(&content), &text);
    return buf_string(&text);
}

bool cursor_open(struct id_sealer sealer, struct arena *arena, const char *text,
                 struct plan_cursor *cursor, struct error *err)
{
    struct bytes content, head;
    int64_t numbers[4];

    if (!unseal(arena, sealer.keys, scope_of(sealer, SEAL_PLAN_CURSOR), text, &content) ||
        !bytes_take(&content, sizeof(numbers), &head))
        return fail(err, ERR_INVALID_REQUEST, "no plan of this table gave you this \"cursor\"");
    memcpy(numbers, head.data, sizeof(numbers));
    *cursor = (struct plan_cursor){
        .version = numbers[0],
        .position = {.edit = numbers[1], .change = numbers[2], .task_number = numbers[3]},
        .request = content,
    };
    return true;
}
