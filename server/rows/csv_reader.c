#include "rows/csv_reader.h"

#include "rows/csv_profile.h"

/* A chunk ends early at either of these, so that wide rows and long ones take little memory. */
#define CHUNK_BYTES (4 * MIB)
enum { CHUNK_CELLS = 256 * 1024 };

struct csv_reader {
    const struct csv_job *job;
    struct csv_sink sink;
    size_t room; /* for records, in each chunk */

    struct csv_cursor cursor;
    struct bytes header; /* as the file has it */
    struct csv_record record;
    int64_t last_line;       /* on which the record before it ended */
    struct csv_chunk *chunk; /* NULL once the last has been given, or no more are wanted */
};

static int64_t offset_of(const struct csv_reader *reader)
{
    return reader->cursor.at - reader->cursor.start;
}

static void begin_chunk(struct csv_reader *reader)
{
    struct arena *arena = arena_new();

    reader->chunk = ARENA_NEW(arena, struct csv_chunk);
    *reader->chunk = (struct csv_chunk){
        .arena = arena,
        .records = ARENA_ARRAY(arena, struct csv_record, reader->room),
        .start = offset_of(reader),
    };
    reader->record.cells =
        ARENA_ARRAY(arena, struct csv_cell, reader->room * (reader->job->width + 1));
}

static void give_chunk(struct csv_reader *reader, bool is_last)
{
    struct csv_chunk *chunk = reader->chunk;

    chunk->end = offset_of(reader);
    chunk->is_last = is_last;
    reader->chunk = NULL;
    if (reader->sink.take(reader->sink.argument, chunk) && !is_last)
        begin_chunk(reader);
}

struct csv_reader *csv_reader_new(struct arena *arena, const struct csv_job *job, struct bytes file,
                                  struct csv_sink sink)
{
    struct csv_reader *reader = ARENA_NEW(arena, struct csv_reader);

    *reader = (struct csv_reader){
        .job = job,
        .sink = sink,
        .room = MIN(sink.most_records, CHUNK_CELLS / (job->width + 1) + 1),
        .cursor = csv_cursor_new(file, job->first_line),
        .last_line = job->first_line - 1,
    };
    begin_chunk(reader);
    return reader;
}

/* A spreadsheet pads its rows with empty cells. */
static bool is_padding(struct bytes rest, const struct csv_dialect *dialect)
{
    for (size_t i = 0, quotes = 0; i < rest.size; i++) {
        char byte = (char)rest.data[i];

        quotes = byte && byte == dialect->quote ? quotes + 1 : 0;
        if (quotes > 2)
            return false;
        if (!quotes && byte != dialect->delimiter && byte != ' ' && byte != '\r' && byte != '\n')
            return false;
    }
    return true;
}

static bool is_blank(const struct csv_record *record)
{
    for (size_t i = 0; i < record->count; i++)
        if (csv_trim(record->cells[i].text).size)
            return false;
    return true;
}

/* The option `null` gives empty cells a meaning, and a database writes rows of nothing else. */
static bool keeps_blank_rows(const struct csv_reader *reader)
{
    const struct csv_job *job = reader->job;

    return job->dialect.has_null && !job->lists_all && (!job->has_header || reader->header.data);
}

/* Loaded as a row, a report's totals would double every sum. */
static bool is_last_and_total(const struct csv_reader *reader)
{
    enum { MOST_PADDING = 4096 };
    struct bytes rest = {reader->cursor.at, (size_t)(reader->cursor.end - reader->cursor.at)};

    return rest.size < MOST_PADDING && csv_is_total(csv_trim(reader->record.cells->text)) &&
           is_padding(rest, &reader->job->dialect);
}

static enum csv_fault check_shape(const struct csv_reader *reader, struct bytes raw)
{
    const struct csv_job *job = reader->job;
    size_t count = reader->record.count;

    if (job->lists_all)
        return FAULT_NONE;
    if (count > job->width)
        return FAULT_TOO_MANY;
    if (count < job->width && !job->dialect.pads)
        return FAULT_TOO_FEW;
    if (bytes_start_with(raw, CSV_BYTE_ORDER_MARK))
        raw = bytes_skip(raw, strlen(CSV_BYTE_ORDER_MARK));
    if (job->is_wary && bytes_equal(raw, reader->header))
        return FAULT_HEADER;
    return job->is_wary && is_last_and_total(reader) ? FAULT_TOTAL : FAULT_NONE;
}

/* False for a record that is no row. */
static bool judge_record(struct csv_reader *reader)
{
    const struct csv_job *job = reader->job;
    struct csv_record *record = &reader->record;

    if (record->fault)
        return true;
    if (record->count > job->width && !job->lists_all &&
        is_padding(record->cells[job->width].text, &job->dialect))
        record->count--;
    if (is_blank(record) && !(keeps_blank_rows(reader) && record->count == job->width))
        return false;

    struct bytes raw = {reader->cursor.start + record->offset,
                        (size_t)(offset_of(reader) - record->offset)};
    if (job->has_header && !reader->header.data) {
        reader->header = raw;
        return false;
    }
    record->fault = check_shape(reader, raw);
    return true;
}

/* Moves on from the record that has just been located. */
static void finish_record(struct csv_reader *reader, bool is_kept)
{
    struct csv_chunk *chunk = reader->chunk;
    bool is_fatal = csv_fault_is_fatal(reader->record.fault);

    reader->last_line = reader->cursor.line;
    if (is_kept) {
        chunk->records[chunk->count++] = reader->record;
        reader->record.cells += reader->record.count;
    }
    if (is_fatal || chunk->count == reader->room ||
        offset_of(reader) - chunk->start >= (int64_t)CHUNK_BYTES)
        give_chunk(reader, is_fatal);
}

/* In a file of one column, an empty line can be a row. */
static void add_empty_lines(struct csv_reader *reader)
{
    while (reader->chunk && reader->job->width == 1 && keeps_blank_rows(reader) &&
           csv_locate_empty_line(&reader->cursor, reader->last_line, &reader->record))
        finish_record(reader, true);
}

bool csv_reader_add(struct csv_reader *reader, struct csv_texts texts)
{
    add_empty_lines(reader);
    if (!reader->chunk)
        return false;
    csv_locate(reader->chunk->arena, &reader->cursor, reader->job, texts, &reader->record);
    finish_record(reader, judge_record(reader));
    return reader->chunk;
}

void csv_reader_end(struct csv_reader *reader, bool has_failed)
{
    if (!has_failed)
        add_empty_lines(reader);
    if (!reader->chunk)
        return;
    reader->chunk->has_failed = has_failed;
    if (has_failed || csv_locate_end(&reader->cursor, &reader->record))
        give_chunk(reader, true);
    else
        finish_record(reader, true); /* its fault is fatal */
}
