/* The part of a file's check that needs its rows, and so runs on a worker. */
#ifndef TARN_INGEST_SCAN_H
#define TARN_INGEST_SCAN_H

#include "ingest/inspect.h"

/*
 * Starts the scan of a bound file. It checks the rows against the schema and the writer's policies,
 * and replaces the file's statistics with measured ones. The inspection is the worker's until the
 * latch resumes, and `inspection->job.error` then has the outcome.
 */
void inspection_start_scan(struct inspection *inspection, int32_t principal, struct latch *latch);

#endif
