/* A Parquet file, taken as far as an append takes it. */
#include <fcntl.h>

#include "base/clock.h"
#include "base/files.h"
#include "parquet/bind.h"
#include "parquet/mapping_json.h"
#include "parquet/rewrite.h"
#include "stats/stats.h"
#include "stats/zone_map.h"
#include "target.h"

/* The worker's copy must hold the same rows. Only pages that are decoded can make it fail. */
static void rewrite(struct arena *arena, struct bytes input)
{
    struct page_sink pages = {.fd = fd_keep(arena, open("/dev/null", O_WRONLY | O_CLOEXEC)),
                              .offset = (int64_t)input.size,
                              .deadline = clock_monotonic() + SECOND};
    struct footer footer, again;
    struct bytes ending;
    struct error err;

    REQUIRE(footer_read(arena, input, (int64_t)input.size, &footer, &err));
    if (!footer_for_worker(arena, input, &footer, &pages, &ending, &err))
        return;
    if (footer_read(arena, ending, pages.offset + (int64_t)ending.size, &again, &err))
        REQUIRE(again.rows == footer.rows && again.leaf_count == footer.leaf_count);
}

void fuzz_one(struct arena *arena, struct bytes input, const char *text)
{
    int64_t size = (int64_t)input.size;
    const struct column *inferred;
    struct footer footer;
    struct error err;
    bool needs_scan;
    size_t needed;

    (void)text;
    if (!footer_size(input, size, &needed, &err) || !footer_read(arena, input, size, &footer, &err))
        return;
    if (mapping_bind(arena, &footer, fuzz_schema(), &needs_scan, &err))
        stats_from_footer(arena, &footer, fuzz_schema());

    REQUIRE(footer_read(arena, input, size, &footer, &err));
    if (mapping_infer_schema(arena, &footer, &inferred, &err) &&
        mapping_bind(arena, &footer, inferred, &needs_scan, &err)) {
        struct bytes stats = stats_from_footer(arena, &footer, inferred);
        const struct field *stored;

        zone_map_build(arena, inferred->children, &stats, 1);
        REQUIRE(mapping_from_json(arena, mapping_to_json(arena, footer.root), &stored, &err));
    }
    rewrite(arena, input);
}
