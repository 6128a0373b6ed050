/*
 * What passes between the daemon and a worker, on the worker's standard input and output.
 * A request is SQL and a NUL. A reply is one status character, text, and a NUL.
 */
#ifndef TARN_ROWS_PROTOCOL_H
#define TARN_ROWS_PROTOCOL_H

#define WORKER_PROGRAM "tarn-worker"

/* DuckDB's own messages quote cell values, so they never leave the worker. */
enum worker_status {
    WORKER_OK = '+', /* the text is the first cell of the result */
    WORKER_OUT_OF_MEMORY = 'm',
    WORKER_DISK_FULL = 'd',
    WORKER_BAD_SQL = 's',  /* or a file whose schema DuckDB reads otherwise than we do */
    WORKER_BAD_TIME = 't', /* a time of day that is not within a day */
    WORKER_BAD_FILE = 'f'
};

#endif
