#include "catalog/moves.h"

static void end_run(struct moves_writer *writer)
{
    int64_t length = writer->run.end - writer->run.start;

    if (length == 0)
        return;
    buf_zigzag(&writer->runs, (int128)2 * (writer->run.start - writer->last_end) + (length > 1));
    if (length > 1)
        buf_varint(&writer->runs, (uint128)length);
    writer->last_end = writer->run.end;
}

void moves_add(struct moves_writer *writer, int64_t number)
{
    if (number != writer->run.end) {
        end_run(writer);
        writer->run.start = number;
    }
    writer->run.end = number + 1;
}

struct bytes moves_finish(struct moves_writer *writer, int32_t schema_version,
                          const struct file_slice *sources, size_t source_count,
                          const struct file *outputs, size_t output_count)
{
    struct buf out = {.arena = writer->runs.arena};

    end_run(writer);
    buf_varint(&out, (uint128)schema_version);
    buf_varint(&out, source_count);
    for (size_t i = 0; i < source_count; i++) {
        buf_varint(&out, (uint128)sources[i].file.ordinal);
        buf_varint(&out, (uint128)sources[i].file.rows);
    }
    buf_varint(&out, output_count);
    for (size_t i = 0; i < output_count; i++)
        buf_varint(&out, (uint128)outputs[i].rows);
    buf_add(&out, buf_bytes(&writer->runs));
    return buf_bytes(&out);
}

static bool take_number(struct bytes *bytes, int64_t *number)
{
    uint128 wide;
    bool taken = bytes_take_varint(bytes, &wide) && wide <= JSON_SAFE_MAX;

    *number = taken ? (int64_t)wide : 0;
    return taken;
}

int32_t moves_schema_version(struct bytes moves)
{
    int64_t version;

    return take_number(&moves, &version) ? (int32_t)version : 0;
}

/* The rows of several files, one after the other, as a row selection of base/row_set.h. */
struct span {
    struct row_range *files;
    size_t count;
    int64_t rows;
    uint8_t *selection;
};

static void extend(struct arena *arena, struct span *span, int64_t rows)
{
    *ARENA_PUSH(arena, span->files, span->count) =
        (struct row_range){span->rows, span->rows + rows};
    span->rows += rows;
}

static struct bytes mask_of(const struct span *span)
{
    return (struct bytes){span->selection, howmany((size_t)span->rows, 8)};
}

/* Sets where each selection's file begins among the sources, or -1, and marks its rows. */
static bool read_sources(struct arena *arena, struct bytes *moves, struct position_list from,
                         int64_t *offsets, struct span *sources)
{
    int64_t count, ordinal, rows;
    size_t next = 0;

    if (!take_number(moves, &count))
        return false;
    for (size_t i = 0; i < from.count; i++)
        offsets[i] = -1;
    for (; count > 0; count--, sources->rows += rows) {
        if (!take_number(moves, &ordinal) || !take_number(moves, &rows))
            return false;
        for (; next < from.count && from.items[next].ordinal <= ordinal; next++)
            offsets[next] = from.items[next].ordinal == ordinal ? sources->rows : -1;
    }
    sources->selection = arena_alloc(arena, mask_of(sources).size);
    for (size_t i = 0; i < from.count; i++)
        if (offsets[i] >= 0)
            row_set_mark(from.items[i].rows, sources->selection, offsets[i]);
    return true;
}

static bool read_outputs(struct arena *arena, struct bytes *moves, struct span *outputs)
{
    int64_t count, rows;

    if (!take_number(moves, &count))
        return false;
    for (; count > 0; count--) {
        if (!take_number(moves, &rows))
            return false;
        extend(arena, outputs, rows);
    }
    outputs->selection = arena_alloc(arena, mask_of(outputs).size);
    return true;
}

static bool carry_marks(struct bytes runs, const struct span *sources, const struct span *outputs)
{
    int64_t from = 0, to = 0;

    while (runs.size) {
        int64_t length = 1;
        int128 step;

        if (!bytes_take_zigzag(&runs, &step) || (step & 1 && !take_number(&runs, &length)))
            return false;
        from += (int64_t)(step >> 1);
        if (from < 0 || from + length > sources->rows || to + length > outputs->rows)
            return false;
        for (; length > 0; length--, from++, to++)
            if (row_selection_take(sources->selection, from))
                row_selection_set(outputs->selection, to);
    }
    return to == outputs->rows;
}

bool moves_apply(struct arena *arena, struct bytes moves, int64_t first_output,
                 struct position_list from, struct position_list *to)
{
    int64_t *offsets = ARENA_ARRAY(arena, int64_t, from.count), schema_version;
    struct span sources = {0}, outputs = {0};

    if (!take_number(&moves, &schema_version) ||
        !read_sources(arena, &moves, from, offsets, &sources) ||
        !read_outputs(arena, &moves, &outputs) || !carry_marks(moves, &sources, &outputs))
        return false;
    for (size_t i = 0; i < from.count; i++)
        if (offsets[i] >= 0)
            from.items[i].rows =
                row_set_selected(arena, from.items[i].rows, mask_of(&sources), offsets[i]);
    for (size_t i = 0; i < outputs.count; i++) {
        struct row_range file = outputs.files[i];

        position_list_add(arena, to, first_output + (int64_t)i,
                          row_set_selected(arena, (struct row_set){file.end - file.start},
                                           mask_of(&outputs), file.start));
    }
    return true;
}
