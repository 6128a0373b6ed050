/* Stores the zone maps of each full segment group, so that a cold plan reads only the columns that
 * it tests. */
#include "maintain/pass.h"

#include "metadata/files.h"
#include "metadata/zone_maps.h"
#include "stats/stats.h"
#include "stats/zone_map_form.h"

/* With fewer live files, or more bytes of statistics, a segment group is left to its segments. */
enum { MIN_LIVE_FILES = GROUP_FILES / 8, MAX_STATS_BYTES = 128 << 20 };

static bool build_group(struct pass *pass, int64_t group, struct new_zone_map **maps,
                        size_t *map_count, struct error *err)
{
    struct bytes *whole, *rest = ARENA_ARRAY(pass->arena, struct bytes, GROUP_FILES),
                         *entries = ARENA_ARRAY(pass->arena, struct bytes, GROUP_FILES);
    struct arena *scratch = arena_child(pass->arena);
    size_t count;

    if (!meta_read_stats(&pass->db, pass->arena, pass->lineage, group * GROUP_FILES, GROUP_FILES,
                         &whole, &count, err))
        return false;
    for (const struct column *c = pass->schema->root; (c = column_next(c));) {
        if (type_is_nested(c->type) || !column_is_single(c))
            continue;
        for (size_t i = 0; i < count; i++)
            entries[i] = stats_seek(whole[i], &rest[i], c->id);

        struct bytes stored =
            zone_map_write(scratch, zone_map_build(scratch, c, entries, GROUP_FILES));
        *ARENA_PUSH(pass->arena, *maps, *map_count) =
            (struct new_zone_map){c->id, bytes_copy(pass->arena, stored)};
        arena_reset(scratch);
    }
    return true;
}

static bool store_zone_maps(struct pass *pass, const void *argument, struct error *err)
{
    const struct group_to_map *due = argument;
    struct new_zone_map *maps = NULL;
    struct group_size size;
    size_t count = 0;

    if (!meta_size_of_group(&pass->db, pass->lineage, due->group, pass->head.edits, &size, err))
        return false;

    bool is_worth_it = size.live_files >= MIN_LIVE_FILES && size.stats_bytes <= MAX_STATS_BYTES;
    if (is_worth_it && !build_group(pass, due->group, &maps, &count, err))
        return false;
    return meta_store_zone_maps(&pass->db, pass->lineage, *due, size.kept_files, maps, count, err);
}

bool build_zone_maps(struct pass *pass, struct error *err)
{
    struct group_to_map due;
    bool found;

    while (pass->head.next_ordinal >= GROUP_FILES) {
        if (!meta_find_group_to_map(&pass->db, pass->lineage, pass->head.next_ordinal, &due, &found,
                                    err))
            return false;
        if (!found || pass_is_over(pass))
            break;
        db_release(&pass->db);
        if (!pass_run(pass, store_zone_maps, &due, err))
            return false;
    }
    return true;
}
