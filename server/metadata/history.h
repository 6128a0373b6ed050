/* A lineage's commits, and its state at each. */
#ifndef TARN_METADATA_HISTORY_H
#define TARN_METADATA_HISTORY_H

#include "metadata/lineage.h"
#include "metadata/page.h"

/* A version, a time, or neither for the head. */
struct point {
    bool has_version, has_time;
    int64_t version, time;
};

#define POINT_HEAD ((struct point){0})
#define POINT_VERSION(number) ((struct point){.has_version = true, .version = (number)})

static inline bool point_is_head(struct point point)
{
    return !point.has_version && !point.has_time;
}

/* Before the table was made, all of its numbers are 0. */
struct snapshot {
    int64_t version; /* the one asked for, or else the commit's own */
    bool exists;     /* the table had been made, and was not dropped */
    bool is_head;    /* no version was asked for */
    int32_t schema_version;
    int64_t next_ordinal; /* every file of the snapshot has a lower ordinal */
    int64_t edits;        /* the number of its last edit */
    int64_t files, rows, bytes, inline_bytes;

    /* As the lineage stands now. */
    int64_t horizon;      /* versions below it have expired, unless they are tagged */
    int64_t last_revival; /* the last edit that brought rows back */
};

extern const struct db_column snapshot_columns[];

/*
 * For one version, always the same answer, until it is ERR_VERSION_EXPIRED. The version is then
 * kept for longer than a URL lives. May wait for a commit in flight.
 */
MUST_USE bool meta_read_snapshot(struct db *db, struct lineage lineage, struct point at,
                                 struct snapshot *snapshot, struct error *err);
/* The head, and a principal's stamp on the table as of the same moment. */
MUST_USE bool meta_read_head(struct db *db, struct lineage lineage, int32_t principal,
                             struct snapshot *head, int64_t *stamp, struct error *err);
/* Keeps a version for as long again and, `with_later` ones, all the history since. */
MUST_USE bool meta_keep_version(struct db *db, struct lineage lineage, int64_t version,
                                bool with_later, struct error *err);
/* The version at which a fork's history began, whether or not it is still kept. */
MUST_USE bool meta_first_version(struct db *db, struct lineage lineage, int64_t *version,
                                 struct error *err);
/* Of the whole catalog. */
MUST_USE bool meta_latest_version(struct db *db, int64_t *version, struct error *err);
/* Moves `version` on to the lineage's next commit, and fails if there is none. */
MUST_USE bool meta_next_version(struct db *db, struct lineage lineage, int64_t *version,
                                struct error *err);
/* When the lineage came to be as it is at a version that is kept. */
MUST_USE bool meta_commit_time(struct db *db, struct lineage lineage, int64_t version,
                               int64_t *time, struct error *err);
/* Gives the indexes of those of `count` lineages that have a commit above their version. */
MUST_USE bool meta_find_advanced(struct db *db, struct arena *arena, struct lineage_ids lineages,
                                 const int64_t *versions, int64_t **indexes, size_t *count,
                                 struct error *err);

struct commit_record {
    int64_t version, time, files, rows, rows_deleted, next_ordinal, edits;
    const char *operation, *sort_key;
    const char *author, *message; /* each may be NULL */
    const char *labels;           /* JSON, or NULL */
};

/* NULL lets any commit through. */
struct history_filter {
    const char *author_key, *message_part, *operation, *label, *label_value;
};

/* Newest first. */
MUST_USE bool meta_list_commits(struct db *db, struct arena *arena, struct lineage lineage,
                                const struct history_filter *filter, struct page *page,
                                struct commit_record **commits, struct error *err);
/* ERR_VERSION_NOT_FOUND unless the version is one of the lineage's commits. */
MUST_USE bool meta_find_commit(struct db *db, struct arena *arena, struct lineage lineage,
                               int64_t version, struct commit_record *commit, struct error *err);
/* Within the transaction that made the commit, which began as an append. */
MUST_USE bool meta_set_operation(struct db *db, struct lineage lineage, int64_t version,
                                 const char *operation, struct error *err);

#endif
