#include "catalog/history.h"

#include "expr/moment.h"
#include "metadata/tags.h"

bool history_point(struct db *db, struct arena *arena, struct lineage lineage,
                   struct point_spec spec, struct point *point, struct error *err)
{
    struct name tag;
    struct moment moment;

    *point = (struct point){.has_version = spec.version >= 0 || spec.tag,
                            .has_time = spec.as_of != NULL,
                            .version = spec.version};
    if ((spec.version >= 0) + (spec.as_of != NULL) + (spec.tag != NULL) > 1)
        return fail(err, ERR_INVALID_REQUEST,
                    "give only one of \"version\", \"as_of\" and \"tag\"");
    if (spec.tag)
        return name_parse(arena, "a tag", bytes_of_text(spec.tag), &tag, err) &&
               meta_find_tag(db, lineage, tag, &point->version, err);
    if (!spec.as_of)
        return true;
    if (!moment_parse(spec.as_of, &moment) || !moment.has_date)
        return fail(err, ERR_INVALID_REQUEST, "\"as_of\" must be a time like 2013-01-31T13:45:00Z");
    point->time = (int64_t)(moment.nanos / 1000);
    return true;
}

bool history_check_exists(struct point at, const struct snapshot *snapshot, struct error *err)
{
    if (snapshot->exists)
        return true;
    if (snapshot->is_head)
        return fail(err, ERR_STALE, "the table has just been dropped");
    return fail(err, ERR_VERSION_NOT_FOUND, "the table did not exist at that %s",
                at.has_version ? "version" : "time");
}

bool history_snapshot(struct db *db, struct lineage lineage, struct point at,
                      struct snapshot *snapshot, struct error *err)
{
    return meta_read_snapshot(db, lineage, at, snapshot, err) &&
           history_check_exists(at, snapshot, err);
}

bool history_changes_start(struct db *db, struct lineage lineage, int64_t version,
                           struct snapshot *from, struct error *err)
{
    bool is_fork = lineage.fork.family_id != 0;

    if (!is_fork || version > 0) {
        if (!meta_read_snapshot(db, lineage, POINT_VERSION(version), from, err))
            return false;
        if (!is_fork || from->schema_version > 0)
            return true;
    }
    if (!meta_first_version(db, lineage, &version, err))
        return false;
    if (!meta_read_snapshot(db, lineage, POINT_VERSION(version), from, err))
        return false;
    *from = (struct snapshot){.version = version, .edits = from->edits};
    return true;
}

bool history_poll(struct db *db, struct arena *scratch, struct watch **watches, size_t count,
                  struct error *err)
{
    int64_t *versions = ARENA_ARRAY(scratch, int64_t, count), *advanced;
    struct lineage_ids lineages = {0};
    size_t advanced_count;

    for (size_t i = 0; i < count; i++) {
        const struct version_watch *awaited = CONTAINER_OF(watches[i], struct version_watch, watch);

        lineage_ids_add(scratch, &lineages, awaited->lineage);
        versions[i] = awaited->version;
    }
    if (!meta_find_advanced(db, scratch, lineages, versions, &advanced, &advanced_count, err))
        return false;
    for (size_t i = 0; i < advanced_count; i++)
        watches[advanced[i]]->is_over = true;
    return true;
}
