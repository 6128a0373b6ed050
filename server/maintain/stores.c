#include "maintain/stores.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/ticker.h"
#include "maintain/marker.h"
#include "maintain/round.h"
#include "metadata/stores.h"

#define LONGEST_PAUSE (20 * SECOND)

enum { STORES_AT_ONCE = 8 };

struct member_store {
    const struct named_store *named;
    int32_t id;
    bool has_new_key;          /* which is recorded when it opens */
    struct arena *arena;       /* has only what opening it made */
    const struct store *store; /* NULL until it is open, and known to be the right one */
    struct error failure;      /* of the last visit */
};

struct store_set {
    struct db_pool *pool;
    struct store *router;
    struct known_store *known;
    size_t known_count;
    struct member_store *members;
    size_t count;
    struct store_owner owner;
    int64_t interval;
};

static bool blame(const struct named_store *named, struct error *err)
{
    return fail_within(err, "the store \"%s\"", named->name);
}

static const struct known_store *find_known(const struct store_set *set, const char *name)
{
    for (size_t i = 0; i < set->known_count; i++)
        if (set->known[i].name && text_is(set->known[i].name, name))
            return &set->known[i];
    return NULL;
}

static bool has_new_key(const struct known_store *known, const struct named_store *named)
{
    const char *key = named->settings.encryption_key;

    return known && key && !(known->encryption_key && text_is(known->encryption_key, key));
}

static bool is_lacking(const struct known_store *known, struct named_stores named)
{
    return known->is_used && !named_stores_have(named, known->name);
}

static bool read_catalog(struct db *db, struct arena *arena, const struct store *main,
                         struct store_set *set, struct error *err)
{
    *set = (struct store_set){db->pool, router_new(arena, main)};
    if (!meta_list_stores(db, arena, &set->known, &set->known_count, err))
        return false;
    for (size_t i = 0; i < set->known_count; i++)
        if (!set->known[i].name)
            router_admit(set->router, set->known[i].id, main);
    return meta_store_owner(db, arena, &set->owner, err);
}

static bool check_none_lacking(const struct store_set *set, struct named_stores named,
                               struct error *err)
{
    for (size_t i = 0; i < set->known_count; i++)
        if (is_lacking(&set->known[i], named))
            return fail(err, ERR_INVALID_REQUEST, "the store \"%s\" is in use; give it in --stores",
                        set->known[i].name);
    return true;
}

static struct marker_claim claim_of(const struct store_set *set, const struct named_store *named)
{
    return (struct marker_claim){set->owner.id, named->name};
}

static bool mark_new_store(const struct store_set *set, const struct named_store *named,
                           struct error *err)
{
    struct arena *scratch = arena_new();
    const struct store *store;

    bool ok = store_open(scratch, &named->settings, &store, err) &&
              marker_stake(store, scratch, claim_of(set, named), err);
    arena_free(scratch);
    return ok;
}

static bool add_member(struct db *db, struct arena *arena, struct store_set *set,
                       const struct named_store *named, struct error *err)
{
    struct member_store member = {named, .arena = arena_child(arena)};

    if (!find_known(set, named->name) && !mark_new_store(set, named, err))
        return blame(named, err);
    if (!meta_record_store(db, named, false, &member.id, err))
        return blame(named, err);
    router_expect(set->router, member.id, named->name);
    *ARENA_PUSH(arena, set->members, set->count) = member;
    return true;
}

static bool open_marked(struct arena *arena, const struct named_store *named,
                        const struct store **store, struct error *err)
{
    struct store_settings *settings = arena_copy(arena, &named->settings, sizeof(*settings));

    settings->is_marked = true;
    return store_open(arena, settings, store, err);
}

static bool adopt_key(const struct store_set *set, const struct named_store *named,
                      const struct store *store, struct arena *scratch, struct error *err)
{
    struct db db = {set->pool};
    int32_t id;

    bool ok = marker_rewrite(store, scratch, claim_of(set, named), err) &&
              meta_record_store(&db, named, true, &id, err);
    db_release(&db);
    return ok;
}

static bool open_member(const struct store_set *set, struct member_store *member,
                        struct arena *scratch, struct error *err)
{
    const struct store *store;

    arena_reset(member->arena);
    if (!open_marked(member->arena, member->named, &store, err))
        return false;
    if (!marker_confirm(store, scratch, claim_of(set, member->named), 0, err))
        return false;
    if (member->has_new_key && !adopt_key(set, member->named, store, scratch, err))
        return false;
    router_admit(set->router, member->id, member->store = store);
    return true;
}

/* Only the database that owns the main store shows signs of life in the others. */
static bool visit(const struct store_set *set, struct member_store *member, struct error *err)
{
    int64_t interval = set->owner.owns_main ? set->interval : 0;
    struct arena *scratch = arena_new();

    bool ok = member->store ? marker_confirm(member->store, scratch, claim_of(set, member->named),
                                             interval, err)
                            : open_member(set, member, scratch, err);
    arena_free(scratch);
    router_set_responsive(set->router, member->id, ok);
    return ok || blame(member->named, err);
}

/* One store's failure must not end the others' visits. */
static bool visit_and_report(void *argument, size_t index, struct error *err)
{
    const struct store_set *set = argument;
    struct member_store *member = &set->members[index];

    round_report("store_failed", visit(set, member, err) ? NULL : err, &member->failure);
    return true;
}

static bool visit_all(struct store_set *set, struct error *err)
{
    return parallel_for(set->count, STORES_AT_ONCE, visit_and_report, set, err);
}

static int64_t tend(const struct tick *tick)
{
    struct store_set *set = tick->argument;
    struct db db = {set->pool};
    struct error err;

    bool ok = meta_store_owner(&db, tick->scratch, &set->owner, &err);
    db_release(&db);
    return ok && visit_all(set, &err) ? MIN(set->interval * SECOND / 2, LONGEST_PAUSE) : SECOND;
}

static bool record_all(struct db *db, struct arena *arena, struct store_choice choice,
                       struct store_set *set, struct error *err)
{
    if (!read_catalog(db, arena, choice.main, set, err))
        return false;
    for (size_t i = 0; i < set->known_count; i++)
        if (is_lacking(&set->known[i], choice.named))
            log_event(LOG_WARNING, "store_not_configured", log_text("store", set->known[i].name),
                      log_text("cause", "--stores lacks it, so this daemon cannot read or write "
                                        "the files of its namespaces"));
    for (size_t i = 0; i < choice.named.count; i++) {
        const struct named_store *named = &choice.named.items[i];

        if (!add_member(db, arena, set, named, err))
            return false;
        set->members[i].has_new_key = has_new_key(find_known(set, named->name), named);
    }
    return true;
}

bool stores_start(struct arena *arena, struct db_pool *pool, struct store_choice choice,
                  int64_t interval, const struct store **router, struct error *err)
{
    struct store_set *set = ARENA_NEW(arena, struct store_set);
    struct db db = {pool};

    bool ok = record_all(&db, arena, choice, set, err);
    db_release(&db);
    if (!ok || !visit_all(set, err))
        return false;
    set->interval = interval;
    if (set->count > 0)
        ticker_start(arena, "tarn-stores", tend, set);
    *router = set->router;
    return true;
}

bool stores_open_known(struct db *db, struct arena *arena, struct store_choice choice,
                       const struct store **router, struct error *err)
{
    struct store_set set;

    if (!read_catalog(db, arena, choice.main, &set, err) ||
        !check_none_lacking(&set, choice.named, err))
        return false;
    for (size_t i = 0; i < choice.named.count; i++) {
        const struct named_store *named = &choice.named.items[i];

        if (!find_known(&set, named->name))
            continue;
        if (!add_member(db, arena, &set, named, err) ||
            !visit(&set, &set.members[set.count - 1], err))
            return false;
    }
    *router = set.router;
    return true;
}

/* In an empty place every deletion succeeds, so erasures would end while their rows lie elsewhere.
 */
static bool open_for_epoch(const struct store_set *set, struct arena *arena,
                           const struct named_store *named, const struct store **store,
                           struct error *err)
{
    const struct known_store *known = find_known(set, named->name);

    if (!known || !known->is_used)
        return store_open(arena, &named->settings, store, err);
    return open_marked(arena, named, store, err) && marker_require(*store, arena, err);
}

bool stores_begin_epoch(struct db *db, struct arena *arena, struct store_choice choice,
                        struct epoch *epoch, struct error *err)
{
    const struct store **opened = ARENA_ARRAY(arena, const struct store *, choice.named.count);
    struct store_set set;

    if (!read_catalog(db, arena, choice.main, &set, err) ||
        !check_none_lacking(&set, choice.named, err))
        return false;
    for (size_t i = 0; i < choice.named.count; i++)
        if (!open_for_epoch(&set, arena, &choice.named.items[i], &opened[i], err))
            return blame(&choice.named.items[i], err);
    return marker_begin_epoch(db, arena, choice.main, choice.named, opened, epoch, err);
}
