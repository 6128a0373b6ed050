#include "stats/pruner.h"

#include <string.h>

#include "base/clock.h"
#include "base/metrics.h"
#include "catalog/files.h"

/* How long a span is taken to be unsealed, or a file unmeasured, once it has been found so. */
#define RECHECK_AFTER (10 * SECOND)

/* The last segment's sieve is rebuilt only once it lacks this many files. Those are kept. */
enum { MAX_UNSEEN = 32 };

/* Each term may pass over a whole sieve. A longer OR is left to the files' own statistics. */
enum { MAX_TERMS_APART = 64 };

struct lookup {
    struct cache *cache;
    struct db *db;
    struct segment_address address;
    size_t segments;      /* 1, or those of the span that begins at the address */
    struct bytes *packed; /* read at the first miss, for all the columns that miss */
    size_t packed_count;
    bool has_missed; /* a column has no sealed sieve */
    struct error *err;
};

struct cached_sieve {
    const struct sieve *sieve; /* NULL for a span that is not sealed */
    int64_t until;             /* monotonic: when to look for a better one, or 0 for never */
};

static bool is_fresh(const struct cached_sieve *known)
{
    return known && (!known->until || clock_monotonic() < known->until);
}

static bool is_current(const struct sieve *sieve, size_t count)
{
    return sieve->count + (count < SEGMENT_FILES ? MAX_UNSEEN : 0) >= count;
}

static void remember(struct lookup *lookup, struct bytes key, const struct sieve *sieve,
                     bool is_provisional, struct arena *home)
{
    const struct cached_sieve found = {sieve,
                                       is_provisional ? clock_monotonic() + RECHECK_AFTER : 0};

    cache_put(lookup->cache, key, arena_copy(home, &found, sizeof(found)), home, lookup->db->arena);
}

static bool some_await_measuring(const struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->packed_count; i++)
        if (lookup->packed[i].data && lookup->packed[i].size == 0)
            return true;
    return false;
}

static bool find_built(struct lookup *lookup, const struct column *column,
                       const struct sieve **sieve)
{
    const struct segment_address *address = &lookup->address;
    const int64_t key[] = {address->table, column->id, address->number};
    const struct cached_sieve *known = cache_get(lookup->cache, BYTES_OF(key), lookup->db->arena);

    if (is_fresh(known) && is_current(known->sieve, address->count)) {
        *sieve = known->sieve;
        counter_add(COUNTER_SEGMENT_HITS, 1);
        return true;
    }
    if (!lookup->packed &&
        !files_stats(lookup->db, address->table, address->number * SEGMENT_FILES, SEGMENT_FILES,
                     &lookup->packed, &lookup->packed_count, lookup->err))
        return false;

    struct arena *home = arena_new();
    *sieve = sieve_build(home, column, lookup->packed, MAX(lookup->packed_count, address->count));
    remember(lookup, BYTES_OF(key), *sieve, some_await_measuring(lookup), home);
    counter_add(COUNTER_SEGMENT_LOADS, 1);
    return true;
}

/* A damaged one counts as none. */
static bool find_sealed(struct lookup *lookup, const struct column *column,
                        const struct sieve **sieve)
{
    int64_t span = lookup->address.number / SPAN_SEGMENTS;
    const int64_t key[] = {lookup->address.table, column->id, -1 - span};
    const struct cached_sieve *known = cache_get(lookup->cache, BYTES_OF(key), lookup->db->arena);
    struct row row;

    if (is_fresh(known)) {
        *sieve = known->sieve;
        counter_add(COUNTER_SEGMENT_HITS, *sieve != NULL);
        return true;
    }
    if (!db_query(lookup->db,
                  "SELECT sieve FROM sieves WHERE table_id = $1 AND column_id = $2 AND span = $3",
                  PARAMS(param_integer(lookup->address.table), param_integer(column->id),
                         param_bigint(span)),
                  &row, lookup->err))
        return false;

    struct arena *home = arena_new();
    *sieve = row_next(&row) ? sieve_read(home, row_bytea(&row)) : NULL;
    remember(lookup, BYTES_OF(key), *sieve, *sieve == NULL, home);
    counter_add(COUNTER_SEGMENT_LOADS, *sieve != NULL);
    return true;
}

static bool prune_by_column(struct lookup *lookup, const struct predicate *test,
                            struct file_set *files)
{
    struct file_set matches[SPAN_SEGMENTS];
    const struct sieve *sieve;

    if (!(lookup->segments > 1 ? find_sealed : find_built)(lookup, test->column, &sieve))
        return false;
    lookup->has_missed |= !sieve;
    if (!sieve)
        return true;
    memset(matches, 0, lookup->segments * sizeof(*matches));
    matches[0] = file_set_of(sieve->count, SEGMENT_FILES);
    sieve_match(sieve, test, matches);
    for (size_t i = 0; i < lookup->segments; i++)
        file_set_intersect(&files[i], &matches[i]);
    return true;
}

static bool prune(struct lookup *lookup, const struct predicate *predicate, struct file_set *files);

static bool prune_by_any(struct lookup *lookup, const struct predicate *any, struct file_set *files)
{
    struct file_set given[SPAN_SEGMENTS], some[SPAN_SEGMENTS];
    size_t size = lookup->segments * sizeof(*files);

    if (any->count > MAX_TERMS_APART) {
        struct predicate outline = predicate_outline(lookup->db->arena, any);

        if (!predicate_is_true(&outline))
            return prune(lookup, &outline, files);
    }
    memcpy(given, files, size);
    memset(files, 0, size);
    for (size_t i = 0; i < any->count; i++) {
        if (!prune(lookup, &any->terms[i], memcpy(some, given, size)))
            return false;
        for (size_t j = 0; j < lookup->segments; j++)
            file_set_unite(&files[j], &some[j]);
    }
    return true;
}

static bool prune(struct lookup *lookup, const struct predicate *predicate, struct file_set *files)
{
    size_t empty = 0;

    while (empty < lookup->segments && file_set_is_empty(&files[empty]))
        empty++;
    if (empty == lookup->segments || predicate->kind == PREDICATE_COMPARE)
        return true;
    if (predicate->kind == PREDICATE_WITHIN)
        return prune_by_column(lookup, predicate, files);
    if (predicate->kind == PREDICATE_ANY)
        return prune_by_any(lookup, predicate, files);
    for (size_t i = 0; i < predicate->count; i++)
        if (!prune(lookup, &predicate->terms[i], files))
            return false;
    return true;
}

/* A cold plan passes through every sieve, and must hold on to none of them. */
static bool prune_apart(struct lookup *lookup, const struct predicate *predicate,
                        struct file_set *files)
{
    struct arena *outer = lookup->db->arena;

    lookup->db->arena = arena_new();

    bool ok = prune(lookup, predicate, files);
    arena_free(lookup->db->arena);
    lookup->db->arena = outer;
    return ok;
}

static bool enter_span(struct pruner *pruner, struct db *db, int32_t table, int64_t span,
                       struct error *err)
{
    struct lookup lookup = {
        pruner->cache, db, {table, span * SPAN_SEGMENTS}, SPAN_SEGMENTS, .err = err};

    if (!pruner->kept)
        pruner->kept = ARENA_ARRAY(pruner->arena, struct file_set, SPAN_SEGMENTS);
    memset(pruner->kept, 0xff, SPAN_SEGMENTS * sizeof(*pruner->kept));

    bool ok = prune_apart(&lookup, pruner->predicate, pruner->kept);
    pruner->span = ok ? span : -1;
    pruner->is_final = !lookup.has_missed;
    return ok;
}

static bool knows(const struct pruner *pruner, int64_t segment)
{
    return pruner->kept && pruner->span == segment / SPAN_SEGMENTS;
}

bool pruner_apply(struct pruner *pruner, struct db *db, struct segment_address address,
                  struct file_set *files, struct error *err)
{
    int64_t span = address.number / SPAN_SEGMENTS;

    if (file_set_is_empty(files))
        return true;
    if ((span + 1) * SPAN_FILES <= pruner->file_count) {
        if (!knows(pruner, address.number) && !enter_span(pruner, db, address.table, span, err))
            return false;
        file_set_intersect(files, &pruner->kept[address.number % SPAN_SEGMENTS]);
        if (pruner->is_final)
            return true;
    }
    return prune_apart(&(struct lookup){pruner->cache, db, address, 1, .err = err},
                       pruner->predicate, files);
}

int64_t pruner_skip(const struct pruner *pruner, int64_t segment)
{
    while (knows(pruner, segment) && file_set_is_empty(&pruner->kept[segment % SPAN_SEGMENTS]))
        segment++;
    return segment;
}
