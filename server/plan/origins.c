#include "plan/origins.h"

#include "plan/extract.h"

/* Shifts between one donor's rows and the spliced file's. */
struct donor_shifts {
    struct row_shift *items; /* from the donor's */
    size_t count;
};

static bool read_preamble(const struct backend *backend, struct arena *scratch, struct arena *home,
                          struct object_key key, const uint32_t **listed, struct error *err)
{
    const struct stored_parquet file = {.key = key, .is_ours = true};
    const struct stored_footer *stored;
    struct byte_run run;

    if (!footer_cache_get(backend->footers, backend->store, &file, scratch, &stored, err))
        return false;

    const struct object_range range = {key, MAGIC_SIZE,
                                       stored->footer.rows * (int64_t)sizeof(**listed)};
    if (!store_open_ranges(backend->store, scratch, worker_pool_directory(backend->workers), &range,
                           1, &run, err))
        return false;

    void *positions = arena_alloc(home, (size_t)range.size);
    *listed = positions;
    return fd_read_at(run.fd, positions, (size_t)range.size, run.offset) ||
           fail_errno(err, "cannot read from the store");
}

static bool load_listed(const struct backend *backend, struct arena *holder, struct object_key key,
                        const uint32_t **listed, struct error *err)
{
    struct buf name = {.arena = holder};

    buf_text(&name, "origins");
    buf_add(&name, BYTES_OF(key));
    *listed = cache_get(backend->footers, buf_bytes(&name), holder);
    if (*listed)
        return true;

    struct arena *scratch = arena_new(), *home = arena_new();
    bool ok = read_preamble(backend, scratch, home, key, listed, err);
    arena_free(scratch);
    if (ok) {
        cache_put(backend->footers, buf_bytes(&name), *listed, home, holder);
        return true;
    }
    arena_free(home);
    if (err->code == ERR_NOT_FOUND)
        return fail(err, ERR_FILE_GONE, "this file is no longer kept; plan again");
    return false;
}

bool origins_load(const struct backend *backend, struct db *db, struct arena *holder,
                  const struct splice_donor *donor, struct origins *origins, struct error *err)
{
    struct position_list sources;
    struct extract record;

    *origins = (struct origins){0};
    if (donor->origin == ORIGIN_FILE)
        return true;
    if (donor->origin == ORIGIN_LISTED)
        return load_listed(backend, holder, donor->key, &origins->listed, err);
    if (!meta_trace_extract(db, holder, donor->key, &record, err) ||
        !extract_sources(holder, record.sources, &sources, err))
        return false;
    if (sources.count != 1)
        return fail(err, ERR_INTERNAL, "the sources of a piece are damaged");
    origins->ascending = sources.items->rows;
    return true;
}

uint32_t *origins_list(struct arena *arena, const struct origins *origins, struct row_set rows)
{
    uint32_t *positions = ARENA_ARRAY(arena, uint32_t, (size_t)rows.count);

    row_set_list(rows, positions);
    for (int64_t i = 0; i < rows.count; i++)
        positions[i] = origins->listed[positions[i]];
    return positions;
}

struct row_set origins_trace(struct arena *arena, const struct origins *origins,
                             struct row_set rows)
{
    if (origins->listed)
        return row_set_from_list(arena, origins_list(arena, origins, rows), (size_t)rows.count);
    return origins->ascending.count ? row_set_by_rank(arena, origins->ascending, rows, 0) : rows;
}

static struct row_set origins_find(struct arena *arena, const struct origins *origins,
                                   struct row_set among, struct row_set positions)
{
    if (origins->listed)
        return row_set_indexes(arena, positions, origins->listed, among);
    if (origins->ascending.count)
        positions = row_set_ranks(arena, origins->ascending, positions);
    return row_set_and(arena, among, positions);
}

bool donor_find(const struct backend *backend, struct db *db, struct arena *arena,
                const struct splice_donor *donor, struct row_set among, struct row_set positions,
                struct row_set *rows, struct error *err)
{
    struct arena *holder = arena_new();
    struct origins origins;

    bool ok = origins_load(backend, db, holder, donor, &origins, err);
    if (ok)
        *rows = origins_find(arena, &origins, among, positions);
    arena_free(holder);
    return ok;
}

int64_t splice_rows(const struct splice *splice)
{
    int64_t rows = 0;

    for (size_t i = 0; i < splice->section_count; i++)
        rows += splice->sections[i].rows;
    return rows;
}

static struct row_range range_of(const struct section *section)
{
    return (struct row_range){section->first_row, section->first_row + section->rows};
}

static struct donor_shifts shifts_of(struct arena *arena, const struct splice *splice, size_t donor)
{
    struct donor_shifts shifts = {0};
    int64_t offset = 0;

    for (const struct section *section = splice->sections;
         section < splice->sections + splice->section_count; section++) {
        if (section->donor == donor)
            *ARENA_PUSH(arena, shifts.items, shifts.count) =
                (struct row_shift){.from = range_of(section), .to = offset};
        offset += section->rows;
    }
    return shifts;
}

bool splice_trace(const struct backend *backend, struct db *db, struct arena *arena,
                  const struct splice *splice, struct row_set rows, struct row_set *positions,
                  struct error *err)
{
    *positions = (struct row_set){0};
    for (size_t donor = 0; donor < splice->donor_count; donor++) {
        struct donor_shifts shifts = shifts_of(arena, splice, donor);
        struct origins origins;

        for (struct row_shift *shift = shifts.items; shift < shifts.items + shifts.count; shift++)
            *shift =
                (struct row_shift){rows,
                                   {shift->to, shift->to + shift->from.end - shift->from.start},
                                   shift->from.start};

        struct row_set own = row_set_shifted(arena, shifts.items, shifts.count);
        if (own.count == 0)
            continue;
        if (!origins_load(backend, db, arena, &splice->donors[donor], &origins, err))
            return false;
        *positions = row_set_or(arena, *positions, origins_trace(arena, &origins, own));
    }
    return true;
}

bool splice_find(const struct backend *backend, struct db *db, struct arena *arena,
                 const struct splice *splice, struct row_set positions, struct row_set *rows,
                 struct error *err)
{
    *rows = (struct row_set){0};
    for (size_t donor = 0; donor < splice->donor_count; donor++) {
        struct donor_shifts shifts = shifts_of(arena, splice, donor);
        struct row_range *ranges = ARENA_ARRAY(arena, struct row_range, shifts.count);
        struct row_set found;

        if (shifts.count == 0)
            continue;
        for (size_t i = 0; i < shifts.count; i++)
            ranges[i] = shifts.items[i].from;
        if (!donor_find(backend, db, arena, &splice->donors[donor],
                        row_set_of(arena, ranges, shifts.count), positions, &found, err))
            return false;
        for (size_t i = 0; i < shifts.count; i++)
            shifts.items[i].rows = found;
        *rows = row_set_or(arena, *rows, row_set_shifted(arena, shifts.items, shifts.count));
    }
    return true;
}

/* A source is a set, so listed positions make one for each stretch in which they rise. */
static void add_listed(struct buf *sources, int64_t ordinal, const uint32_t *positions,
                       size_t count)
{
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && positions[end] > positions[end - 1];)
            end++;
        extract_add_source(sources, ordinal,
                           row_set_from_list(sources->arena, positions + start, end - start));
    }
}

bool splice_sources(const struct backend *backend, struct db *db, struct arena *arena,
                    const struct splice *splice, struct bytes *sources, struct error *err)
{
    struct buf stored = {.arena = arena};
    struct origins origins;

    for (const struct section *section = splice->sections;
         section < splice->sections + splice->section_count; section++) {
        struct row_range range = range_of(section);

        if (!origins_load(backend, db, arena, &splice->donors[section->donor], &origins, err))
            return false;
        if (origins.listed)
            add_listed(&stored, splice->ordinal, origins.listed + range.start,
                       (size_t)section->rows);
        else
            extract_add_source(&stored, splice->ordinal,
                               origins_trace(arena, &origins, row_set_of(arena, &range, 1)));
    }
    *sources = buf_bytes(&stored);
    return true;
}
