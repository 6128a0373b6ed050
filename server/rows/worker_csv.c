#include "rows/worker_csv.h"

#include <malloc.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "rows/csv_plain.h"
#include "rows/worker_csv_ahead.h"
#include "rows/worker_csv_vector.h"

/* The one file that stays open from statement to statement. */
struct session {
    struct csv_splitter *splitter;
    struct arena *arena;
    struct chunk_queue *chunks; /* NULL if no file is open */
    int64_t offset;             /* up to which they have been taken */
    int64_t next_batch;
};

struct batch {
    struct arena *arena, *chunk_arena;
    struct session *session;
    struct csv_job *job;
    int64_t start, deadline;
    csv_plain_reader **plain_readers; /* by field; or NULL */
    struct csv_vector *vectors;       /* by field */
    struct buf listing;               /* of the chunk */
    bool has_replied;
};

static void close_file(struct session *session)
{
    arena_reset(session->arena);
    session->chunks = NULL;
}

/* Or malloc would give back each row group's memory, and fault it in again for the next. */
static void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 32 * MIB);
    mallopt(M_TRIM_THRESHOLD, 64 * MIB);
}

static void open_file(struct session *session, const struct csv_job *job)
{
    close_file(session);
    keep_freed_memory();
    session->chunks = chunk_queue_start(session->arena, session->splitter, job);
    session->offset = session->next_batch = 0;
}

static void free_batch(void *batch)
{
    arena_free(((struct batch *)batch)->arena);
}

static struct csv_job *read_job(struct arena *arena, duckdb_bind_info info)
{
    duckdb_value parameter = duckdb_bind_get_parameter(info, 0);
    char *name = duckdb_get_varchar(parameter);
    struct bytes bytes;
    bool is_read = file_map(arena, name, &bytes, &(struct error){0});

    duckdb_free(name);
    duckdb_destroy_value(&parameter);
    return is_read ? arena_copy(arena, bytes.data, bytes.size) : NULL;
}

static void bind_batch(duckdb_bind_info info)
{
    struct arena *arena = arena_new();
    struct batch *batch = ARENA_NEW(arena, struct batch);

    *batch = (struct batch){arena, arena_child(arena), duckdb_bind_get_extra_info(info),
                            read_job(arena, info)};
    duckdb_bind_set_bind_data(info, batch, free_batch);
    if (!batch->job) {
        duckdb_bind_set_error(info, "csv_rows has no job");
        return;
    }
    batch->vectors = ARENA_ARRAY(arena, struct csv_vector, batch->job->width);
    batch->plain_readers = ARENA_ARRAY(arena, csv_plain_reader *, batch->job->width);
    for (size_t i = 0; i < batch->job->width; i++) {
        const struct csv_field *field = &batch->job->fields[i];

        if (field->role != ROLE_READ)
            continue;
        batch->plain_readers[i] = csv_plain_reader_for(field, &batch->job->dialect);

        duckdb_logical_type type = csv_vector_type(field->type);
        duckdb_bind_add_result_column(info, arena_printf(arena, "f%zu", i), type);
        duckdb_destroy_logical_type(&type);
    }
}

/* A statement that ran out of memory is tried again, but the rows that it took are gone. */
static void start_batch(duckdb_init_info info)
{
    struct batch *batch = duckdb_init_get_bind_data(info);
    struct session *session = batch->session;

    if (batch->job->batch == 0) {
        unlink(batch->job->listing);
        open_file(session, batch->job);
    }
    if (!session->chunks || session->next_batch++ != batch->job->batch) {
        duckdb_init_set_error(info, CSV_NO_MEMORY);
        return;
    }
    batch->start = session->offset;
    batch->deadline = clock_monotonic() + batch->job->microseconds;
}

static enum csv_fault read_cell(struct batch *batch, const struct csv_record *record, size_t index,
                                idx_t row)
{
    struct csv_job *job = batch->job;
    struct csv_field *field = &job->fields[index];
    const struct csv_place place = {&job->dialect, job->source, record->line};
    const struct csv_cell *cell = index < record->count ? &record->cells[index] : NULL;
    struct csv_value value = {.is_null = true};
    enum csv_fault fault = field->is_nullable ? FAULT_NONE : FAULT_NULL;

    if (field->role == ROLE_VACANT && cell && csv_trim(cell->text).size)
        return FAULT_UNNAMED;
    if (field->role != ROLE_READ)
        return FAULT_NONE;
    if (cell)
        fault = csv_value_read(batch->chunk_arena, field, &place, *cell, &value);
    if (!fault)
        csv_vector_set(&batch->vectors[index], row, &value);
    return fault;
}

/* Reads on after a cell's fault, so that the profiles miss nothing. */
static void read_cells(struct batch *batch, struct csv_record *record, idx_t row)
{
    struct csv_job *job = batch->job;
    struct csv_value value = {0};

    for (size_t i = 0; i < job->width; i++) {
        csv_plain_reader *read_plain = i < record->count ? batch->plain_readers[i] : NULL;

        if (read_plain && read_plain(&job->fields[i], record->cells[i].text, &value)) {
            csv_vector_set(&batch->vectors[i], row, &value);
            continue;
        }

        enum csv_fault fault = read_cell(batch, record, i, row);
        if (fault && !record->fault) {
            record->fault = fault;
            record->field = i;
        }
    }
}

/* Gives the number of rows that it has put in the vectors. */
static idx_t read_chunk(struct batch *batch, const struct csv_chunk *chunk)
{
    struct csv_job *job = batch->job;
    idx_t rows = 0;

    arena_reset(batch->chunk_arena);
    batch->listing = (struct buf){.arena = batch->chunk_arena};
    for (size_t i = 0; i < chunk->count; i++) {
        struct csv_record *record = &chunk->records[i];

        if (!record->fault && !job->lists_all)
            read_cells(batch, record, rows);
        if (!record->fault && !job->lists_all) {
            rows++;
            continue;
        }
        job->progress.faults++;
        if (*job->listing)
            csv_record_write(&batch->listing, record);
    }
    job->progress.rows += (int64_t)rows;
    batch->session->offset = chunk->end;
    job->progress.bytes = chunk->end - batch->start;
    job->progress.is_at_end = chunk->is_last;
    return rows;
}

static bool is_over(const struct batch *batch)
{
    const struct csv_job *job = batch->job;

    if (job->progress.is_at_end || (job->stops_at_fault && job->progress.faults))
        return true;
    return job->progress.bytes &&
           (job->progress.bytes >= job->bytes || clock_monotonic() > batch->deadline);
}

static bool write_out(const char *name, struct bytes bytes)
{
    return !bytes.size || file_append(name, bytes, &(struct error){0});
}

static bool reply(struct batch *batch)
{
    const struct csv_job *job = batch->job;

    if (job->progress.is_at_end || job->is_last)
        close_file(batch->session);
    batch->has_replied = true;
    unlink(job->reply);
    return write_out(job->reply, (struct bytes){(const uint8_t *)job, CSV_JOB_SIZE(job->width)});
}

/* Gives NULL or an error's message. DuckDB takes a chunk without rows for the end. */
static const char *fill(struct batch *batch, duckdb_data_chunk output)
{
    const struct csv_job *job = batch->job;
    idx_t rows = 0, column = 0;

    for (size_t i = 0; i < job->width; i++)
        if (job->fields[i].role == ROLE_READ)
            batch->vectors[i] =
                csv_vector_of(duckdb_data_chunk_get_vector(output, column++), job->fields[i].type);
    while (rows == 0 && !is_over(batch)) {
        const struct csv_chunk *chunk = chunk_queue_take(batch->session->chunks);

        if (chunk->has_failed)
            return CSV_NO_MEMORY; /* DuckDB ignores what is wrong with the file */
        rows = read_chunk(batch, chunk);
        if (!write_out(job->listing, buf_bytes(&batch->listing)))
            return CSV_NO_DISK;
    }
    duckdb_data_chunk_set_size(output, rows);
    return rows || batch->has_replied || reply(batch) ? NULL : CSV_NO_DISK;
}

static void give_rows(duckdb_function_info info, duckdb_data_chunk output)
{
    const char *message = fill(duckdb_function_get_bind_data(info), output);

    if (message)
        duckdb_function_set_error(info, message);
}

bool worker_add_csv(duckdb_connection connection, long mebibytes)
{
    static struct session session;
    duckdb_table_function function = duckdb_create_table_function();
    duckdb_logical_type text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);

    session = (struct session){csv_splitter_new(arena_new(), mebibytes), arena_new()};
    duckdb_table_function_set_name(function, "csv_rows");
    duckdb_table_function_add_parameter(function, text);
    duckdb_table_function_set_extra_info(function, &session, NULL);
    duckdb_table_function_set_bind(function, bind_batch);
    duckdb_table_function_set_init(function, start_batch);
    duckdb_table_function_set_function(function, give_rows);

    bool added = duckdb_register_table_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_logical_type(&text);
    duckdb_destroy_table_function(&function);
    return added;
}
