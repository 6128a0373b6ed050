#include "rows/worker_csv_split.h"

#include "rows/worker_database.h"

/* Room for a few of DuckDB's buffers, which it then uses again and again. */
enum { USUAL_MIB = 64, GROWTH = 4 };

struct column_texts {
    const duckdb_string_t *data;
    const uint64_t *validity; /* a cell is NULL only if its record is too short to have it */
};

struct split {
    struct csv_reader *reader;
    struct column_texts *columns;
    struct bytes *texts; /* of one record */
    size_t width;        /* of those two */
    int64_t found, lent; /* records: by this try, and by all */
    bool is_stopped;
};

struct csv_splitter {
    long mebibytes;
    duckdb_connection connection; /* NULL until it is needed */
    struct split *split;          /* the one that is running */
};

struct csv_splitter *csv_splitter_new(struct arena *arena, long mebibytes)
{
    struct csv_splitter *splitter = ARENA_NEW(arena, struct csv_splitter);

    splitter->mebibytes = mebibytes;
    return splitter;
}

static struct csv_texts texts_at(const struct split *split, idx_t row)
{
    size_t count = 0;

    for (; count < split->width; count++) {
        const struct column_texts *column = &split->columns[count];
        const duckdb_string_t *text = &column->data[row];

        if (column->validity && !(column->validity[row / 64] >> row % 64 & 1))
            break;

        size_t size = text->value.inlined.length;
        const char *data = size <= sizeof(text->value.inlined.inlined) ? text->value.inlined.inlined
                                                                       : text->value.pointer.ptr;
        split->texts[count] = (struct bytes){(const uint8_t *)data, size};
    }
    return (struct csv_texts){split->texts, count};
}

/* The SQL function lend(CELL, ...), whose result means nothing. */
static void lend(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output)
{
    const struct csv_splitter *splitter = duckdb_scalar_function_get_extra_info(info);
    struct split *split = splitter->split;
    idx_t rows = duckdb_data_chunk_get_size(input);

    memset(duckdb_vector_get_data(output), false, rows);
    for (size_t i = 0; i < split->width; i++) {
        duckdb_vector vector = duckdb_data_chunk_get_vector(input, i);

        split->columns[i] = (struct column_texts){duckdb_vector_get_data(vector),
                                                  duckdb_vector_get_validity(vector)};
    }
    for (idx_t row = 0; row < rows && !split->is_stopped; row++) {
        if (++split->found <= split->lent)
            continue;
        split->lent++;
        split->is_stopped = !csv_reader_add(split->reader, texts_at(split, row));
    }
    if (split->is_stopped)
        duckdb_scalar_function_set_error(info, "no more records are wanted");
}

static void connect_with_lend(struct csv_splitter *splitter)
{
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_logical_type text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
    duckdb_logical_type boolean = duckdb_create_logical_type(DUCKDB_TYPE_BOOLEAN);

    duckdb_scalar_function_set_name(function, "lend");
    duckdb_scalar_function_set_varargs(function, text);
    duckdb_scalar_function_set_return_type(function, boolean);
    duckdb_scalar_function_set_special_handling(function); /* it is called for NULLs too */
    duckdb_scalar_function_set_volatile(function);         /* and once for each row */
    duckdb_scalar_function_set_extra_info(function, splitter, NULL);
    duckdb_scalar_function_set_function(function, lend);
    if (duckdb_connect(worker_database_open(splitter->mebibytes), &splitter->connection) !=
        DuckDBSuccess)
        give_up("cannot connect to DuckDB");
    if (duckdb_register_scalar_function(splitter->connection, function) != DuckDBSuccess)
        give_up("cannot add its functions to DuckDB");
    duckdb_destroy_logical_type(&boolean);
    duckdb_destroy_logical_type(&text);
    duckdb_destroy_scalar_function(&function);
}

static void write_character(struct buf *sql, const char *option, char character)
{
    buf_printf(sql, character ? ", %s = chr(%d)" : ", %s = ''", option, character);
}

/*
 * One column more than the job has shows a record that is too long. No cell without quotes can be a
 * line break, so none is NULL. Told of LF, DuckDB takes any line ending; left to find CRLF, it
 * misreads the others.
 */
static const char *query(struct arena *arena, const struct csv_job *job, size_t file_size)
{
    size_t longest = MIN(file_size + KIB, CSV_MAX_ROW_BYTES); /* a small file gets a small buffer */
    struct buf sql = {.arena = arena};

    buf_printf(&sql,
               "SELECT count(lend(*COLUMNS(*)))"
               " FROM read_csv('%s', auto_detect = false, header = false, compression = 'none',"
               " hive_partitioning = false, parallel = false, strict_mode = false,"
               " ignore_errors = true, null_padding = true, nullstr = chr(10),"
               " allow_quoted_nulls = false, new_line = '\\n', max_line_size = %zu,"
               " buffer_size = %zu",
               job->file, longest, 2 * longest);
    write_character(&sql, "delim", job->dialect.delimiter);
    write_character(&sql, "quote", job->dialect.quote);
    write_character(&sql, "escape", job->dialect.escape);
    for (size_t i = 0; i <= job->width; i++)
        buf_printf(&sql, "%sf%zu: 'VARCHAR'", i ? ", " : ", columns = {", i);
    buf_text(&sql, "})");
    return buf_string(&sql);
}

/* Long rows need more memory than is usual. Each try passes over what the earlier ones have lent.
 */
static bool run_in_least_memory(const struct csv_splitter *splitter, struct arena *arena,
                                const char *sql)
{
    for (long mebibytes = USUAL_MIB;; mebibytes *= GROWTH) {
        const char *script = arena_printf(arena, "SET memory_limit = '%ldMiB'; %s",
                                          MIN(mebibytes, splitter->mebibytes), sql);

        splitter->split->found = 0;
        if (duckdb_query(splitter->connection, script, NULL) == DuckDBSuccess ||
            splitter->split->is_stopped)
            return true;
        if (mebibytes >= splitter->mebibytes)
            return false;
    }
}

bool csv_split(struct csv_splitter *splitter, const struct csv_job *job, size_t file_size,
               struct csv_reader *reader)
{
    struct arena *arena = arena_new();
    size_t width = job->width + 1;
    struct split split = {reader, ARENA_ARRAY(arena, struct column_texts, width),
                          ARENA_ARRAY(arena, struct bytes, width), width};

    if (!splitter->connection)
        connect_with_lend(splitter);
    splitter->split = &split;

    bool ok = run_in_least_memory(splitter, arena, query(arena, job, file_size));
    splitter->split = NULL;
    arena_free(arena);
    return ok;
}
