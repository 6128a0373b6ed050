#include "doctor/named_stores.h"

#include "base/text.h"
#include "doctor/store.h"
#include "maintain/marker.h"
#include "metadata/stores.h"

#define NEW_EPOCH "stop the daemons and run tarnd new-epoch"

/* What the catalog knows of named stores. */
struct records {
    struct known_store *stores;
    size_t count;
    struct store_owner owner;
};

/* Before the first start, or the first upgrade that knows of named stores, there are none. */
static bool read_records(struct db *db, struct arena *arena, struct records *records,
                         struct error *err)
{
    bool has_records;

    *records = (struct records){.owner.id = "nobody"}; /* so any marker is another's */
    if (!meta_has_store_records(db, &has_records, err))
        return false;
    if (!has_records)
        return true;
    return meta_list_stores(db, arena, &records->stores, &records->count, err) &&
           meta_store_owner(db, arena, &records->owner, err);
}

static const struct known_store *find_record(const struct records *records, const char *name)
{
    for (size_t i = 0; i < records->count; i++)
        if (records->stores[i].name && text_is(records->stores[i].name, name))
            return &records->stores[i];
    return NULL;
}

static void set_subject(struct report *report, const char *name)
{
    report->subject = arena_printf(report->arena, "store %s", name);
}

static void check_none_lacking(struct report *report, const struct records *records,
                               struct named_stores stores)
{
    for (size_t i = 0; i < records->count; i++) {
        const struct known_store *known = &records->stores[i];

        if (!known->is_used || named_stores_have(stores, known->name))
            continue;
        set_subject(report, known->name);
        report_problem(report, "it is in use, but --stores lacks it, so its files get 503");
        report_cure(report, "name it in the file of --stores, with the location %s",
                    known->location);
    }
}

/* False if the catalog has the store in another place. */
static bool check_record(struct report *report, const struct store_settings *settings,
                         const struct known_store *known)
{
    if (!text_is(settings->location, known->location)) {
        report_problem(report, "the catalog has it at %s", known->location);
        report_cure(report, "correct its location; or, if it has moved, " NEW_EPOCH);
        return false;
    }
    if (known->encryption_key && !settings->encryption_key) {
        report_problem(report, "it has had a \"key\" so far, and --stores gives none");
        report_cure(report, "put the key back; or, to do without one, " NEW_EPOCH);
    }
    return true;
}

static bool check_unmarked(struct report *report, const struct known_store *known)
{
    if (!known) {
        report_ok(report, "it is new to the catalog, and the daemon will mark it");
        return true;
    }
    report_problem(report, LACKS_MARKER);
    report_cure(report, "mount or restore it, and check its endpoint; docs/stores.md says how to "
                        "give up a store that is lost");
    return false;
}

/* False if the place is not this store's. A store that does not open is left to the next check. */
static bool check_marker(struct report *report, const struct named_store *named,
                         const struct known_store *known, const struct store_owner *owner)
{
    struct store_settings *settings =
        arena_copy(report->arena, &named->settings, sizeof(*settings));
    const struct store *store;
    struct error err;

    settings->is_marked = true; /* so that opening makes no directory */
    if (!store_open(report->arena, settings, &store, &err))
        return !text_is(err.detail, LACKS_MARKER) || check_unmarked(report, known);
    if (!marker_require(store, report->arena, &err)) {
        if (text_is(err.detail, LACKS_MARKER))
            return check_unmarked(report, known);
        report_problem(report, "cannot read its marker: %s", err.detail);
        report_cure(report, "let the daemon read the entry tarn-marker at its location");
        return true;
    }

    const struct marker_claim claim = {owner->id, named->name};
    if (marker_confirm(store, report->arena, claim, 0, &err)) {
        report_ok(report, "its marker names it and this database");
        return true;
    }
    report_problem(report, "%s", err.detail);
    report_cure(report, "give it a location of its own, and check --database; only if this "
                        "database is to take the store over, " NEW_EPOCH);
    return false;
}

static bool check_place(struct report *report, const struct named_store *named,
                        const struct records *records)
{
    const struct known_store *known = find_record(records, named->name);

    if (known && !check_record(report, &named->settings, known))
        return false;
    return check_marker(report, named, known, &records->owner);
}

void doctor_check_named_stores(struct report *report, const char *database,
                               struct named_stores stores, const char *origin)
{
    struct db db = {database ? db_pool_new(report->arena, database) : NULL};
    struct records records;
    struct error err;

    bool is_read = database && read_records(&db, report->arena, &records, &err);
    db_disconnect(&db);
    for (size_t i = 0; i < stores.count; i++) {
        set_subject(report, stores.items[i].name);
        if (!is_read)
            report_ok(report, "its marker can be checked only while the catalog can be read");
        if (!is_read || check_place(report, &stores.items[i], &records))
            doctor_check_store(report, &stores.items[i].settings, origin);
    }
    if (is_read)
        check_none_lacking(report, &records, stores);
}
