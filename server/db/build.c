/* The Makefile defines TARN_VERSION and TARN_OLDEST_BESIDE. */
#include "db/build.h"

#include <stdlib.h>

#include "db/scripts.h"

const struct db_column build_columns[] = {
    COLUMN(struct build, version, TEXT),
    COLUMN(struct build, oldest_beside, TEXT),
    COLUMN(struct build, digest, KEY),
    END_OF_COLUMNS,
};

static void add_scripts(struct buf *text, const struct scripts *scripts)
{
    for (size_t i = 0; i < scripts->count; i++)
        buf_text(text, scripts->items[i].sql);
}

struct build build_of_this_program(const char *constants)
{
    struct buf text = {.arena = arena_new()};

    add_scripts(&text, &migration_scripts);
    buf_text(&text, constants);
    add_scripts(&text, &function_scripts);

    struct build build = {TARN_VERSION, TARN_OLDEST_BESIDE, digest_of(buf_bytes(&text))};
    arena_free(text.arena);
    return build;
}

/* A constraint of installed_build keeps each of the three numbers under 1,000. */
int32_t version_rank(const char *version)
{
    int64_t rank = 0;

    for (int part = 0; part < 3; part++) {
        char *end;

        rank = rank * 1000 + strtol(version, &end, 10);
        version = end + (*end == '.');
    }
    return (int32_t)(2 * rank + (*version != '-'));
}

bool build_is_newer(const struct build *build, const struct build *than)
{
    return version_rank(build->version) > version_rank(than->version);
}

bool build_admits(const struct build *installed, const struct build *daemon)
{
    if (build_is_newer(installed, daemon))
        return version_rank(daemon->version) >= version_rank(installed->oldest_beside);
    return !build_is_newer(daemon, installed) &&
           bytes_equal(BYTES_OF(installed->digest), BYTES_OF(daemon->digest));
}
