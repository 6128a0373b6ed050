#include "maintain/zone_maps.h"

#include "metadata/files.h"
#include "metadata/zone_maps.h"
#include "stats/stats.h"
#include "stats/zone_map_form.h"

/* A segment group with fewer live files, or more bytes of statistics, gets no stored zone maps. */
enum { MIN_LIVE_FILES = GROUP_FILES / 8, MAX_STATS_BYTES = 128 << 20 };

static bool build_group(const struct pass *pass, struct workspace workspace, int64_t group,
                        struct new_zone_map **maps, size_t *map_count, struct error *err)
{
    struct bytes *stats;
    /* For each file: its statistics after the last column sought, and that column's entry. */
    struct bytes *rest = ARENA_ARRAY(workspace.arena, struct bytes, GROUP_FILES);
    struct bytes *entries = ARENA_ARRAY(workspace.arena, struct bytes, GROUP_FILES);
    struct arena *scratch = arena_child(workspace.arena);
    size_t count;

    if (!meta_read_stats(workspace.db, workspace.arena, pass->lineage, group * GROUP_FILES,
                         GROUP_FILES, &stats, &count, err))
        return false;
    for (const struct column *column = column_next(pass->schema->root); column;
         column = column_next(column)) {
        if (type_is_nested(column->type) || !column_is_unrepeated(column))
            continue;
        for (size_t i = 0; i < count; i++)
            entries[i] = stats_seek(stats[i], &rest[i], column->id);

        struct bytes stored =
            zone_map_write(scratch, zone_map_build(scratch, column, entries, GROUP_FILES));
        *ARENA_PUSH(workspace.arena, *maps, *map_count) =
            (struct new_zone_map){column->id, bytes_copy(workspace.arena, stored)};
        arena_reset(scratch);
    }
    return true;
}

static bool store_zone_maps(const struct pass *pass, struct workspace workspace,
                            struct group_to_map due, struct error *err)
{

    struct new_zone_map *maps = NULL;
    struct group_size size;
    size_t count = 0;

    if (!meta_size_of_group(workspace.db, pass->lineage, due.group, pass->head.edits, &size, err))
        return false;

    bool is_worth_it = size.live_files >= MIN_LIVE_FILES && size.stats_bytes <= MAX_STATS_BYTES;
    if (is_worth_it && !build_group(pass, workspace, due.group, &maps, &count, err))
        return false;
    return meta_store_zone_maps(workspace.db, pass->lineage, due, size.kept_files, maps, count,
                                err);
}

bool build_zone_maps(struct pass *pass, struct workspace workspace, struct error *err)
{
    struct group_to_map due;
    bool found;

    while (pass->head.next_ordinal >= GROUP_FILES) {
        if (!meta_find_group_to_map(workspace.db, pass->lineage, pass->head.next_ordinal, &due,
                                    &found, err))
            return false;
        if (!found || pass_must_yield(pass))
            break;
        db_release(workspace.db);

        struct workspace step = step_begin(workspace);
        bool ok = store_zone_maps(pass, step, due, err);
        step_end(step);
        if (!ok)
            return false;
    }
    return true;
}
