#include "ingest/read_ahead.h"

#include "base/json.h"
#include "base/parallel.h"
#include "objects/footer.h"

/* Footers that are too long for the first read are read in runs of up to this size in all. */
#define LONG_FOOTER_BYTES (16 * MIB)

/* How many uploads are read ahead at most. */
enum { WINDOW = 4 * PARALLEL_MAX_WIDTH };

struct entry {
    struct upload upload;
    struct arena *arena; /* holds `tail` and `error`; NULL before reading, and once taken */
    struct bytes tail;
    int64_t size;              /* of the object */
    size_t needed;             /* the size of a tail that has the whole footer */
    const struct error *error; /* kept for its turn, as an earlier upload may fail first */
};

struct read_ahead {
    struct arena *arena;
    const struct store *store;
    struct entry *entries;
    size_t count;
    json_t *indexes; /* into `entries`, by the object's key */
};

/* Entries that are read together. */
struct run {
    const struct store *store;
    struct entry *entries;
};

static void free_entries(void *object)
{
    const struct read_ahead *ahead = object;

    for (size_t i = 0; i < ahead->count; i++)
        arena_free(ahead->entries[i].arena);
}

struct read_ahead *read_ahead_new(struct arena *arena, const struct store *store)
{
    struct read_ahead *ahead = ARENA_NEW(arena, struct read_ahead);

    *ahead = (struct read_ahead){arena, store};
    arena_defer(arena, free_entries, ahead);
    return ahead;
}

static const json_t *find_index(const struct read_ahead *ahead, const struct upload *upload)
{
    return json_object_getn(ahead->indexes, (const char *)&upload->key, sizeof(upload->key));
}

void read_ahead_expect(struct read_ahead *ahead, const struct upload *upload)
{
    if (!ahead->indexes)
        ahead->indexes = json_keep(ahead->arena, json_object());
    if (find_index(ahead, upload))
        return;
    json_object_setn_new_nocheck(ahead->indexes, (const char *)&upload->key, sizeof(upload->key),
                                 json_integer((json_int_t)ahead->count));
    ARENA_PUSH(ahead->arena, ahead->entries, ahead->count)->upload = *upload;
}

static bool join_parts(const struct store *store, const struct upload *upload, struct error *err)
{
    return upload->parts.count == 0 || store_join(store, upload->key, upload->parts, err);
}

static bool keep_error(struct entry *entry, const struct error *err)
{
    entry->error = arena_copy(entry->arena, err, sizeof(*err));
    return false;
}

/* The first read of an upload, which is enough for most footers. */
static bool read_start(void *argument, size_t index, struct error *err)
{
    const struct run *run = argument;
    struct entry *entry = &run->entries[index];

    if (entry->arena)
        return true;
    entry->arena = arena_new();
    if (!join_parts(run->store, &entry->upload, err))
        return keep_error(entry, err);
    if (!object_peek_upload(run->store, entry->arena, entry->upload.key, &entry->tail, &entry->size,
                            &entry->needed, err))
        return keep_error(entry, err);
    return true;
}

/* The size of the second read, or 0 if none is due. */
static size_t bytes_to_read(const struct entry *entry)
{
    if (!entry->arena || entry->error)
        return 0;
    return entry->needed > entry->tail.size ? entry->needed : 0;
}

static bool read_rest(void *argument, size_t index, struct error *err)
{
    const struct run *run = argument;
    struct entry *entry = &run->entries[index];

    if (bytes_to_read(entry) == 0)
        return true;
    if (!store_get_tail(run->store, entry->arena, entry->upload.key, entry->needed, &entry->tail,
                        &entry->size, err))
        return keep_error(entry, err);
    return true;
}

/* How many of the entries can have their second reads together. It is at least one. */
static size_t count_within_budget(const struct entry *entries, size_t count)
{
    size_t total = bytes_to_read(&entries[0]);

    for (size_t i = 1; i < count; i++) {
        total += bytes_to_read(&entries[i]);
        if (total > LONG_FOOTER_BYTES)
            return i;
    }
    return count;
}

/* Leaves the entry `first` with its footer or its error, and reads those after it meanwhile. */
static void read_from(const struct read_ahead *ahead, size_t first)
{
    struct run run = {ahead->store, &ahead->entries[first]};
    size_t count = MIN(ahead->count - first, WINDOW), width = store_concurrency(ahead->store);
    struct error ignored; /* each entry keeps its own */

    if (!run.entries->arena)
        (void)!parallel_for(count, width, read_start, &run, &ignored);
    if (bytes_to_read(run.entries) > 0)
        (void)!parallel_for(count_within_budget(run.entries, count), width, read_rest, &run,
                            &ignored);
}

bool read_ahead_take(struct read_ahead *ahead, const struct upload *upload, struct arena *arena,
                     struct bytes *tail, int64_t *size, struct error *err)
{
    if (!find_index(ahead, upload)) {
        ahead = read_ahead_new(arena, ahead->store);
        read_ahead_expect(ahead, upload);
    }

    size_t index = (size_t)json_integer_value(find_index(ahead, upload));
    struct entry *entry = &ahead->entries[index];
    read_from(ahead, index);
    if (entry->error) {
        *err = *entry->error;
        return false;
    }
    *tail = bytes_copy(arena, entry->tail);
    *size = entry->size;
    arena_free(entry->arena);
    *entry = (struct entry){entry->upload};
    return true;
}
