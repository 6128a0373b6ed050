/* The lines of a Delta Sharing reply, in either of its formats. */
#ifndef TARN_SHARING_LINES_H
#define TARN_SHARING_LINES_H

#include "access/open.h"

struct lines {
    struct buf text;
    bool is_delta; /* the format that wraps Delta's own actions, and not the one called parquet */
};

/* The protocol and the table's metadata, with which every reply begins. */
void lines_begin(struct lines *lines, const struct table *table, const struct column *schema,
                 int64_t version);

/* Times are in microseconds. */
struct shared_file {
    const char *id, *url;
    int64_t size, rows, expires_at;
    int64_t version, committed_at; /* 0 unless the request named a version */
    enum { SHARED_PRESENT, SHARED_ADDED, SHARED_REMOVED } kind;
};

void lines_add_file(struct lines *lines, const struct shared_file *file);
/* `refresh_token` may be NULL. */
void lines_end(struct lines *lines, const char *refresh_token, int64_t expires_at);

#endif
