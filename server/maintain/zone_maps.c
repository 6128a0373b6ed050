/* Stores the zone maps of each full segment group, so that a cold plan reads only the columns that
 * it tests. */
#include "maintain/pass.h"

#include "stats/stats.h"
#include "stats/zone_map.h"

/* With fewer live files, or more bytes of statistics, a segment group is left to its segments. */
enum { MIN_LIVE_FILES = GROUP_FILES / 8, MAX_STATS_BYTES = 128 << 20 };

struct sealing {
    int64_t group, last_erasure;
};

static bool build_group(struct pass *pass, int64_t group, struct param_array *ids,
                        struct param_array *zone_maps, struct error *err)
{
    struct bytes *whole, *rest = ARENA_ARRAY(pass->arena, struct bytes, GROUP_FILES),
                         *entries = ARENA_ARRAY(pass->arena, struct bytes, GROUP_FILES);
    struct arena *scratch = arena_child(pass->arena);
    size_t count;

    if (!files_stats(&pass->db, pass->table, group * GROUP_FILES, GROUP_FILES, &whole, &count, err))
        return false;
    for (const struct column *c = pass->schema->root; (c = column_next(c));) {
        if (type_is_nested(c->type) || !column_is_single(c))
            continue;
        for (size_t i = 0; i < count; i++)
            entries[i] = stats_seek(whole[i], &rest[i], c->id);
        param_array_add(ids, param_integer(c->id));
        param_array_add(zone_maps, param_bytea(zone_map_write(
                                       scratch, zone_map_build(scratch, c, entries, GROUP_FILES))));
        arena_reset(scratch);
    }
    return true;
}

static bool store_zone_maps(struct pass *pass, const void *argument, struct error *err)
{
    const struct sealing *sealing = argument;
    struct param table = param_integer(pass->table), group = param_bigint(sealing->group);
    struct param_array ids = param_array_new(pass->arena, SQL_INTEGER),
                       zone_maps = param_array_new(pass->arena, SQL_BYTEA);
    struct row row;

    if (!db_query_row(&pass->db, "SELECT * FROM measure_span($1, $2, $3)",
                      PARAMS(table, group, param_bigint(pass->head.edits)), &row, err))
        return false;

    int64_t kept = row_bigint(&row), live = row_bigint(&row), bytes = row_bigint(&row);
    if (live >= MIN_LIVE_FILES && bytes <= MAX_STATS_BYTES &&
        !build_group(pass, sealing->group, &ids, &zone_maps, err))
        return false;
    return db_query(&pass->db, "SELECT seal_span($1, $2, $3, $4, $5, $6)",
                    PARAMS(table, group, param_bigint(sealing->last_erasure), param_bigint(kept),
                           param_array(&ids), param_array(&zone_maps)),
                    NULL, err);
}

bool build_zone_maps(struct pass *pass, struct error *err)
{
    struct row row;

    while (pass->head.next_ordinal >= GROUP_FILES) {
        if (!db_query(&pass->db, "SELECT * FROM span_to_seal($1, $2)",
                      PARAMS(param_integer(pass->table), param_bigint(pass->head.next_ordinal)),
                      &row, err))
            return false;
        if (!row_next(&row) || pass_is_over(pass))
            break;

        struct sealing sealing = {row_bigint(&row)};
        sealing.last_erasure = row_bigint(&row);
        db_release(&pass->db);
        if (!pass_run(pass, store_zone_maps, &sealing, err))
            return false;
    }
    return true;
}
