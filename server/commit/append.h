/* What a request may say about rows to add, and about a commit. */
#ifndef TARN_COMMIT_APPEND_H
#define TARN_COMMIT_APPEND_H

#include "commit/draft.h"
#include "metadata/retries.h"

/* Starts zeroed. One of `uploads`, `rows` and `parquet` holds the rows. */
struct append {
    json_t *uploads, *array;
    struct json_rows rows;
    struct bytes parquet;
    json_t *stream;
    int64_t schema_version;
};

#define APPEND_MEMBERS(append)                                                                     \
    {"uploads", .array = &(append).uploads}, {"rows", .array = &(append).array},                   \
        {"stream", .object = &(append).stream},                                                    \
    {                                                                                              \
        "schema_version", .integer = &(append).schema_version, .min = 1, .max = INT32_MAX          \
    }

/* Lets the uploads of all of a commit's operations be read together. Call it before the first. */
void append_look_ahead(struct draft *draft, const json_t *operations);
/* Takes a table opened for PRIVILEGE_APPEND. */
MUST_USE bool append_add(struct draft *draft, const struct table *table, struct append *append,
                         struct error *err);
MUST_USE bool append_move_stream(struct draft *draft, const struct table *table, json_t *stream,
                                 struct error *err);
/* Checks and sets a commit's message and labels. Either may be NULL. */
MUST_USE bool commit_annotate(struct commit *commit, struct arena *arena, const char *message,
                              json_t *labels, struct error *err);

/* Where the caller's stream stands. Its version is 0 if it has never been written. */
MUST_USE bool stream_find(struct caller *caller, const struct table *table, const char *id,
                          struct stream_state *stream, struct error *err);

#endif
