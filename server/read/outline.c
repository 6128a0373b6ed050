#include "read/outline.h"

#include <string.h>
#include <sys/param.h>

#include "access/confirm.h"
#include "access/masks.h"
#include "catalog/history.h"

/* The branches of a table list as many versions together as this many outlines do. */
enum { OUTLINES_FOR_REFS = 5, LEAST_REF_VERSIONS = 5 };

/* Any other may name a column, or quote its values. */
static bool is_for_masked_callers(const char *property)
{
    struct bytes name = bytes_of_text(property);

    return !strstr(property, "column") &&
           (bytes_start_with(name, "write.") || bytes_start_with(name, "read.") ||
            bytes_start_with(name, "commit.") || bytes_start_with(name, "history."));
}

bool read_table_details(struct caller *caller, const struct table *table,
                        struct table_details *details, struct error *err)
{
    const char *name;
    json_t *value;

    if (!meta_read_table_details(&caller->db, caller->arena, table->lineage, details, err))
        return false;
    if (!table->masks)
        return true;

    json_t *all = details->properties;
    details->properties = json_keep(caller->arena, json_object());
    json_object_foreach (all, name, value)
        if (is_for_masked_callers(name))
            json_object_set(details->properties, name, value);
    return true;
}

bool read_namespace_properties(struct caller *caller, const struct namespace_info *space,
                               json_t **properties, struct error *err)
{
    return meta_read_namespace_properties(&caller->db, caller->arena, space->id, properties, err);
}

bool read_schema(struct caller *caller, const struct table *table, int64_t version,
                 const struct schema **schema, struct error *err)
{
    if (version < 1 || version > table->schema->version)
        return fail(err, ERR_INVALID_REQUEST, "the table has no such schema");
    return catalog_schema(caller->catalog, &caller->db, table->lineage, (int32_t)version,
                          caller->arena, schema, err) &&
           masks_apply(caller, table, *schema, schema, err);
}

static struct outlined_version outlined(const struct table *table,
                                        const struct timeline_entry *entry)
{
    if (!table->restricted)
        return (struct outlined_version){*entry};
    return (struct outlined_version){{.version = entry->version,
                                      .time = entry->time,
                                      .operation = entry->operation,
                                      .schema_version = entry->schema_version,
                                      .tag = entry->tag}};
}

static bool is_listed(const struct timeline_entry *entry)
{
    bool is_dropped = bytes_start_with(bytes_of_text(entry->operation), "drop,") ||
                      text_is(entry->operation, "drop");

    return !is_dropped && (entry->next_ordinal > 0 || strstr(entry->operation, "append"));
}

/* The entries have the newest first. Any past the limit serve only as parents. */
static size_t list_versions(struct arena *arena, const struct table *table,
                            const struct timeline_entry *entries, size_t count, size_t limit,
                            struct outlined_version **versions)
{
    const struct timeline_entry *parent = NULL;
    size_t listed = 0;

    for (size_t i = count; i-- > 0;) {
        const struct timeline_entry *entry = &entries[i];

        if (!is_listed(entry))
            continue;
        if (i < limit) {
            struct outlined_version *version = ARENA_PUSH(arena, *versions, listed);

            *version = outlined(table, entry);
            version->parent = parent ? parent->version : 0;
            version->has_more_inline =
                parent && parent->inline_bytes > 0 && entry->inline_bytes > parent->inline_bytes;
        }
        parent = entry;
    }
    return listed;
}

static bool add_versions(struct caller *caller, const struct snapshot *last, int64_t limit,
                         struct table_outline *outline, struct error *err)
{
    struct timeline_entry *entries;
    size_t count;

    if (!meta_read_timeline(&caller->db, caller->arena, outline->table->lineage,
                            MIN(last->horizon, last->version), last->version, limit + 1, &entries,
                            &count, err))
        return false;
    if (count > 0)
        outline->time = entries->time;
    outline->version_count = list_versions(caller->arena, outline->table, entries, count,
                                           (size_t)limit, &outline->versions);
    return true;
}

static bool add_tags(struct caller *caller, struct table_outline *outline, struct error *err)
{
    struct timeline_entry *entries;
    size_t count;

    if (!meta_read_tagged(&caller->db, caller->arena, outline->table->lineage, OUTLINE_MAX_VERSIONS,
                          &entries, &count, err))
        return false;
    while (count-- > 0)
        if (entries[count].version <= outline->version)
            *ARENA_PUSH(caller->arena, outline->tags, outline->tag_count) =
                outlined(outline->table, &entries[count]);
    return true;
}

static int64_t versions_wanted(const json_t *properties)
{
    int64_t count;

    if (!integer_parse(json_text_of(properties, OUTLINE_VERSIONS_PROPERTY), 1, INT64_MAX, &count))
        return OUTLINE_USUAL_VERSIONS;
    return MIN(count, OUTLINE_MAX_VERSIONS);
}

bool read_outline(struct caller *caller, const struct table *table, struct point at,
                  bool has_history, struct table_outline *outline, struct error *err)
{
    struct snapshot last;

    *outline = (struct table_outline){.table = table, .time = table->created_at};
    if (!read_table_details(caller, table, &outline->details, err))
        return false;
    if (!(table->privileges & PRIVILEGE_SELECT))
        return read_schema(caller, table, table->schema->version, &outline->schema, err);
    if (!history_snapshot(&caller->db, table->lineage, at, &last, err))
        return false;
    outline->version = last.version;
    if (!add_versions(caller, &last, has_history ? versions_wanted(outline->details.properties) : 1,
                      outline, err))
        return false;
    if (!add_tags(caller, outline, err))
        return false;
    if (!access_confirm(caller, table, err))
        return false;
    return read_schema(caller, table, last.schema_version, &outline->schema, err);
}

/* A fork's first commit only repeats its base, unless an update has given it changes. */
static bool repeats_base(const struct timeline_entry *entry, const struct timeline_entry *base)
{
    return text_is(entry->operation, "branch") && entry->edits == base->edits &&
           entry->next_ordinal == base->next_ordinal;
}

static bool add_ref_versions(struct caller *caller, struct table_outline *outline,
                             size_t changed_count, struct error *err)
{
    size_t wanted = (size_t)versions_wanted(outline->details.properties), total, start = 0;
    size_t limit = MIN(wanted, MAX(OUTLINES_FOR_REFS * wanted / changed_count, LEAST_REF_VERSIONS));
    struct timeline_entry *entries;

    if (!meta_read_ref_timelines(&caller->db, caller->arena, outline->table->lineage,
                                 (int64_t)limit + 1, &entries, &total, err))
        return false;
    for (struct outlined_ref *ref = outline->refs; ref < outline->refs + outline->ref_count;
         ref++) {
        size_t count = 0;

        if (!ref->record.has_changes)
            continue;
        while (start < total && entries[start].lineage_id != ref->record.lineage_id)
            start++;
        while (start + count < total && entries[start + count].lineage_id == ref->record.lineage_id)
            count++;
        if (count == 0)
            return fail(err, ERR_STALE, "a branch of the table keeps changing; try again");

        size_t own = count - repeats_base(&entries[start + count - 1], &ref->record.base);
        ref->head = entries[start].version;
        ref->version_count = list_versions(caller->arena, outline->table, entries + start, count,
                                           MIN(own, limit), &ref->versions);
    }
    return true;
}

bool read_outline_refs(struct caller *caller, struct table_outline *outline, struct error *err)
{
    const struct table *table = outline->table;
    bool may_read = table->privileges & PRIVILEGE_SELECT;
    struct table_ref *records;
    size_t changed_count = 0;

    if (caller->branch.key)
        return true;
    if (!meta_read_refs(&caller->db, caller->arena, table->lineage, &records, &outline->ref_count,
                        err))
        return false;
    outline->refs = ARENA_ARRAY(caller->arena, struct outlined_ref, outline->ref_count);
    for (size_t i = 0; i < outline->ref_count; i++) {
        outline->refs[i] = (struct outlined_ref){
            .record = records[i],
            .base = outlined(table, &records[i].base),
            .has_base = may_read && is_listed(&records[i].base),
            .head = records[i].begins_at,
        };
        changed_count += may_read && records[i].has_changes;
    }
    return changed_count == 0 || add_ref_versions(caller, outline, changed_count, err);
}
