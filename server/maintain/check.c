#include "maintain/check.h"

#include "base/json.h"
#include "metadata/check.h"

enum { ENTRIES_AT_ONCE = 5000 };

struct checker {
    struct db *db;
    FILE *out;
    struct arena *batch; /* holds the entries, and then the findings */
    struct listed_object *entries;
    size_t entry_count;
    int64_t listed, strangers, orphans, lost_files, lost_extracts;
};

static void print(const struct checker *c, json_t *line)
{
    struct arena *arena = arena_new();
    struct buf text = {.arena = arena};

    buf_json(&text, json_keep(arena, line));
    fprintf(c->out, "%s\n", buf_string(&text));
    arena_free(arena);
}

static bool end_batch(struct checker *c, struct error *err)
{
    bool ok = meta_note_listed(c->db, c->entries, c->entry_count, err);

    arena_reset(c->batch);
    c->entries = NULL;
    c->entry_count = 0;
    return ok;
}

static bool take_entry(const struct listed *entry, void *argument, struct error *err)
{
    struct checker *c = argument;

    if (entry->kind == LISTED_STRANGER) {
        c->strangers++;
        return true;
    }
    c->listed++;
    *ARENA_PUSH(c->batch, c->entries, c->entry_count) =
        (struct listed_object){.object = entry->key,
                               .is_part = entry->kind == LISTED_PART,
                               .name = arena_strdup(c->batch, entry->name),
                               .size = entry->size};
    return c->entry_count < ENTRIES_AT_ONCE || end_batch(c, err);
}

static bool report_lost(struct checker *c, const struct store *store, struct error *err)
{
    struct lost_object *objects;
    size_t count;

    if (!meta_list_lost(c->db, c->batch, &objects, &count, err))
        return false;
    for (const struct lost_object *lost = objects; lost < objects + count; lost++) {
        print(c, json_pack("{s:s, s:s, s:s, s:o*}", "finding",
                           lost->is_missing ? "missing" : "wrong_size", "object",
                           store_name(store, c->batch, lost->object), "table", lost->table_name,
                           "file", lost->is_extract ? NULL : json_integer(lost->ordinal)));
        c->lost_extracts += lost->is_extract;
        c->lost_files += !lost->is_extract;
        if (!meta_record_loss(c->db, lost, err))
            return false;
    }
    return true;
}

static bool report_orphans(struct checker *c, struct error *err)
{
    struct listed_object *orphans;
    size_t count;

    if (!meta_list_orphans(c->db, c->batch, &orphans, &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        print(c, json_pack("{s:s, s:s, s:I}", "finding", "orphan", "object", orphans[i].name,
                           "size", (json_int_t)orphans[i].size));
    c->orphans = (int64_t)count;
    return true;
}

static bool check(struct checker *c, const struct store *store, struct error *err)
{
    if (!meta_begin_check(c->db, err))
        return false;
    if (!store_list(store, take_entry, c, err) || !end_batch(c, err))
        return false;
    if (!report_lost(c, store, err) || !report_orphans(c, err))
        return false;
    print(c, json_pack("{s:I, s:I, s:I, s:I, s:I}", "objects", (json_int_t)c->listed, "lost_files",
                       (json_int_t)c->lost_files, "lost_extracts", (json_int_t)c->lost_extracts,
                       "orphans", (json_int_t)c->orphans, "strangers", (json_int_t)c->strangers));
    return true;
}

bool check_store(struct db *db, const struct store *store, FILE *out, bool *is_whole,
                 struct error *err)
{
    struct checker c = {db, out, arena_new()};
    bool ok = check(&c, store, err);

    *is_whole = c.lost_files == 0;
    arena_free(c.batch);
    return ok;
}
