#include "rows/csv_locate.h"

static inline bool is_line_break(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

static inline bool is_next(const struct csv_cursor *cursor, char byte)
{
    return cursor->at < cursor->end && *cursor->at == (uint8_t)byte;
}

static inline bool is_at_line_end(const struct csv_cursor *cursor)
{
    return cursor->at == cursor->end || is_line_break(*cursor->at);
}

/* CRLF is one line break, and so is either of the two alone. */
static inline void step(struct csv_cursor *cursor)
{
    uint8_t byte = *cursor->at++;

    cursor->line += byte == '\n' || (byte == '\r' && !is_next(cursor, '\n'));
}

static void skip_line_breaks(struct csv_cursor *cursor)
{
    while (cursor->at < cursor->end && is_line_break(*cursor->at))
        step(cursor);
}

static struct bytes take_rest_of_line(struct csv_cursor *cursor)
{
    const uint8_t *start = cursor->at;

    while (!is_at_line_end(cursor))
        cursor->at++;
    return (struct bytes){start, (size_t)(cursor->at - start)};
}

static size_t count_of(struct bytes text, char byte)
{
    size_t count = 0;

    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == (uint8_t)byte;
    return count;
}

struct csv_cursor csv_cursor_new(struct bytes file, int64_t first_line)
{
    size_t mark = bytes_start_with(file, CSV_BYTE_ORDER_MARK) ? strlen(CSV_BYTE_ORDER_MARK) : 0;

    return (struct csv_cursor){file.data, file.data + mark, file.data + file.size, first_line};
}

size_t csv_lines_size(struct bytes text, int64_t count)
{
    struct csv_cursor cursor = {text.data, text.data, text.data + text.size, 0};

    while (cursor.at < cursor.end && cursor.line < count)
        step(&cursor);
    return (size_t)(cursor.at - cursor.start);
}

struct bytes csv_head(struct bytes text, int64_t count)
{
    struct csv_cursor cursor = {text.data, text.data,
                                text.data + MIN(text.size, 2 * CSV_MAX_ROW_BYTES)};

    for (; count > 0 && cursor.at - cursor.start < (ptrdiff_t)CSV_MAX_ROW_BYTES; count--) {
        take_rest_of_line(&cursor);
        skip_line_breaks(&cursor);
    }
    return (struct bytes){text.data, (size_t)(cursor.at - cursor.start)};
}

/* What it takes to hold DuckDB's cells against the file. */
struct match {
    struct arena *arena;
    struct csv_cursor *cursor;
    const struct csv_dialect *dialect;
};

/* Steps over the text, in which a quote, an escape or a delimiter may have an escape before it. */
static bool pass_escaped(const struct match *match, struct bytes text, struct bytes *kept)
{
    const struct csv_dialect *dialect = match->dialect;
    struct csv_cursor cursor = *match->cursor;

    for (size_t i = 0; i < text.size; i++) {
        char byte = (char)text.data[i];
        bool is_special = byte == dialect->quote || byte == dialect->escape;

        if (is_next(&cursor, dialect->escape) && (is_special || byte == dialect->delimiter))
            cursor.at++;
        else if (is_special)
            return false;
        if (!is_next(&cursor, byte))
            return false;
        step(&cursor);
    }
    *kept = (struct bytes){match->cursor->at, text.size};
    if (cursor.at != kept->data + text.size)
        *kept = bytes_copy(match->arena, text);
    *match->cursor = cursor;
    return true;
}

/* DuckDB allows one space before the quotes, and any number after them. */
static bool pass_quoted(const struct match *match, struct bytes text, struct bytes *kept)
{
    struct csv_cursor *cursor = match->cursor;

    cursor->at += is_next(cursor, ' ') ? 2 : 1;
    if (!pass_escaped(match, text, kept) || !is_next(cursor, match->dialect->quote))
        return false;
    do
        cursor->at++;
    while (match->dialect->delimiter != ' ' && is_next(cursor, ' '));
    return true;
}

static inline bool pass_verbatim(struct csv_cursor *cursor, struct bytes text, struct bytes *kept)
{
    if ((size_t)(cursor->end - cursor->at) < text.size)
        return false;
    if (memcmp(cursor->at, text.data, text.size) != 0)
        return false;
    *kept = (struct bytes){cursor->at, text.size};
    cursor->at += text.size;
    return true;
}

static inline bool pass_cell(const struct match *match, struct bytes text, struct csv_cell *cell)
{
    const struct csv_dialect *dialect = match->dialect;
    struct csv_cursor *cursor = match->cursor;
    const uint8_t *first = cursor->at + (dialect->delimiter != ' ' && is_next(cursor, ' '));

    cell->is_quoted = dialect->quote && first < cursor->end && *first == (uint8_t)dialect->quote;
    if (cell->is_quoted)
        return pass_quoted(match, text, &cell->text);
    if (dialect->escape == dialect->quote)
        return pass_verbatim(cursor, text, &cell->text);

    /* DuckDB takes the escape out of MySQL's \N. */
    struct bytes null = bytes_of_text(dialect->null);
    if (*dialect->null == dialect->escape && bytes_equal(text, bytes_skip(null, 1)) &&
        pass_verbatim(cursor, null, &cell->text))
        return true;
    return pass_verbatim(cursor, text, &cell->text) || pass_escaped(match, text, &cell->text);
}

/* Puts the whole rest of the line in the last cell, since DuckDB was asked for no more. */
static bool pass_surplus(struct csv_cursor *cursor, const struct csv_dialect *dialect,
                         const uint8_t *start, struct csv_cell *cell)
{
    struct bytes rest = take_rest_of_line(cursor);

    *cell = (struct csv_cell){{start, (size_t)(cursor->at - start)}};
    return !dialect->quote || count_of(rest, dialect->quote) % 2 == 0;
}

static bool pass_record(const struct match *match, struct csv_texts texts, size_t width,
                        struct csv_record *record)
{
    const struct csv_dialect *dialect = match->dialect;
    struct csv_cursor *cursor = match->cursor;

    record->count = texts.count;
    for (size_t i = 0; i < texts.count; i++) {
        const uint8_t *start = cursor->at;

        record->field = i;
        if (!pass_cell(match, texts.items[i], &record->cells[i]))
            return false;
        if (!is_next(cursor, dialect->delimiter))
            return i + 1 == texts.count && is_at_line_end(cursor);
        if (i == width)
            return pass_surplus(cursor, dialect, start, &record->cells[i]);
        cursor->at++;
    }
    return false;
}

static bool spans_lines(struct csv_texts texts)
{
    for (size_t i = 0; i < texts.count; i++)
        if (count_of(texts.items[i], '\n') || count_of(texts.items[i], '\r'))
            return true;
    return false;
}

static void begin(struct csv_cursor *cursor, struct csv_record *record)
{
    skip_line_breaks(cursor);
    record->line = cursor->line;
    record->offset = cursor->at - cursor->start;
    record->fault = FAULT_NONE;
    record->field = 0;
}

static void blame_line(struct bytes line, enum csv_fault fault, struct csv_record *record)
{
    record->fault = fault;
    record->cells[0] = (struct csv_cell){{line.data, MIN(line.size, CSV_MAX_ROW_BYTES)}};
    record->count = 1;
}

void csv_locate(struct arena *arena, struct csv_cursor *cursor, const struct csv_job *job,
                struct csv_texts texts, struct csv_record *record)
{
    const struct csv_dialect *dialect = &job->dialect;

    begin(cursor, record);

    struct csv_cursor start = *cursor;
    if (pass_record(&(struct match){arena, cursor, dialect}, texts, job->width, record))
        return;
    *cursor = start;

    struct bytes line = take_rest_of_line(cursor);
    if (!dialect->quote || !count_of(line, dialect->quote) || line.size >= CSV_MAX_ROW_BYTES)
        blame_line(line, FAULT_UNREADABLE, record);
    else if (record->field == job->width || spans_lines(texts))
        blame_line(line, FAULT_OPEN_QUOTE, record);
    else
        blame_line(line, FAULT_STRAY_QUOTE, record);
}

bool csv_locate_empty_line(struct csv_cursor *cursor, int64_t last_line, struct csv_record *record)
{
    while (cursor->at < cursor->end && cursor->line <= last_line)
        step(cursor);
    if (cursor->at == cursor->end || !is_line_break(*cursor->at))
        return false;
    *record = (struct csv_record){cursor->line, cursor->at - cursor->start, .cells = record->cells,
                                  .count = 1};
    record->cells[0] = (struct csv_cell){{cursor->at, 0}};
    return true;
}

bool csv_locate_end(struct csv_cursor *cursor, struct csv_record *record)
{
    begin(cursor, record);
    if (cursor->at == cursor->end)
        return true;
    blame_line(take_rest_of_line(cursor), FAULT_UNREADABLE, record);
    return false;
}
