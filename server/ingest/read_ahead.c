#include "ingest/read_ahead.h"

#include "base/json.h"
#include "base/parallel.h"
#include "objects/footer.h"

/* Footers that are too long for the first read are read in runs of up to this size in all. */
#define LONG_FOOTER_BYTES (16 * MIB)

enum { WINDOW = 4 * PARALLEL_MAX_WIDTH };

struct entry {
    struct upload upload;
    struct arena *arena; /* of the rest; NULL before it is read, and once it is taken */
    struct bytes tail;
    int64_t size;
    size_t needed;
    const struct error *error; /* kept for its turn, as an earlier upload may fail first */
};

struct read_ahead {
    struct arena *arena;
    const struct store *store;
    struct entry *entries;
    size_t count;
    json_t *places; /* in `entries`, by key */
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

static const json_t *find_place(const struct read_ahead *ahead, const struct upload *upload)
{
    return json_object_getn(ahead->places, (const char *)&upload->key, sizeof(upload->key));
}

void read_ahead_expect(struct read_ahead *ahead, const struct upload *upload)
{
    if (!ahead->places)
        ahead->places = json_keep(ahead->arena, json_object());
    if (find_place(ahead, upload))
        return;
    json_object_setn_new_nocheck(ahead->places, (const char *)&upload->key, sizeof(upload->key),
                                 json_integer((json_int_t)ahead->count));
    ARENA_PUSH(ahead->arena, ahead->entries, ahead->count)->upload = *upload;
}

static bool join(const struct store *store, const struct upload *upload, struct error *err)
{
    return upload->parts.count == 0 || store_join(store, upload->key, upload->parts, err);
}

static bool keep_error(struct entry *entry, const struct error *err)
{
    entry->error = arena_copy(entry->arena, err, sizeof(*err));
    return false;
}

static bool read_start(void *argument, size_t index, struct error *err)
{
    const struct run *run = argument;
    struct entry *entry = &run->entries[index];

    if (entry->arena)
        return true;
    entry->arena = arena_new();
    return (join(run->store, &entry->upload, err) &&
            object_peek_tail(run->store, entry->arena, entry->upload.key, &entry->tail,
                             &entry->size, &entry->needed, err)) ||
           keep_error(entry, err);
}

static size_t bytes_to_read(const struct entry *entry)
{
    return entry->arena && !entry->error && entry->needed > entry->tail.size ? entry->needed : 0;
}

static bool read_rest(void *argument, size_t index, struct error *err)
{
    const struct run *run = argument;
    struct entry *entry = &run->entries[index];

    return bytes_to_read(entry) == 0 ||
           store_get_tail(run->store, entry->arena, entry->upload.key, entry->needed, &entry->tail,
                          &entry->size, err) ||
           keep_error(entry, err);
}

/* At least one, however long its footer. */
static size_t count_affordable(const struct entry *entries, size_t count)
{
    size_t total = bytes_to_read(entries), affordable = 1;

    while (affordable < count &&
           (total += bytes_to_read(&entries[affordable])) <= LONG_FOOTER_BYTES)
        affordable++;
    return affordable;
}

/* Sees to it that this entry has its footer or its error, and reads those after it meanwhile. */
static void read_from(const struct read_ahead *ahead, size_t first)
{
    struct run run = {ahead->store, &ahead->entries[first]};
    size_t count = MIN(ahead->count - first, WINDOW), width = store_concurrency(ahead->store);
    struct error kept;

    if (!run.entries->arena)
        (void)!parallel_for(count, width, read_start, &run, &kept);
    if (bytes_to_read(run.entries) > 0)
        (void)!parallel_for(count_affordable(run.entries, count), width, read_rest, &run, &kept);
}

bool read_ahead_take(struct read_ahead *ahead, const struct upload *upload, struct arena *arena,
                     struct bytes *tail, int64_t *size, struct error *err)
{
    const json_t *place = find_place(ahead, upload);

    if (!place)
        return join(ahead->store, upload, err) &&
               object_read_tail(ahead->store, arena, upload->key, tail, size, err);

    size_t index = (size_t)json_integer_value(place);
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
