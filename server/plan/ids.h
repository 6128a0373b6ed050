/* The ids of planned files, and cursors. Each works for one principal and one table. */
#ifndef TARN_PLAN_IDS_H
#define TARN_PLAN_IDS_H

#include "plan/plan.h"

struct id_sealer {
    const struct seal_keys *keys;
    int32_t principal, table;
};

/* What a file's id stands for. */
struct file_id {
    struct object_key key;
    int64_t ordinal; /* or NOT_AN_ORIGINAL */
    uint8_t visibility[16];
};

/* The id is tied to what the reader could see. The same bytes give the same id. */
void file_id_write(struct id_sealer sealer, const struct visibility *visibility,
                   const struct planned_file *file, struct buf *out);
/* Refuses an id whose bytes the reader may no longer see. `visibility` is today's. */
MUST_USE bool file_id_open(struct id_sealer sealer, struct arena *arena,
                           const struct visibility *visibility, const char *id,
                           struct file_id *ticket, struct error *err);
/* Keeps their bytes for longer than a URL lives. ERR_FILE_GONE if it is too late for one. */
MUST_USE bool file_ids_keep(struct db *db, struct arena *scratch, struct lineage lineage,
                            const struct file_id *tickets, size_t count, struct error *err);

struct cursor {
    int64_t version;
    struct scan_cursor position;
    struct bytes request; /* the first page's, so that later ones need not repeat it */
};

const char *cursor_write(struct id_sealer sealer, struct arena *arena, struct cursor cursor);
MUST_USE bool cursor_open(struct id_sealer sealer, struct arena *arena, const char *text,
                          struct cursor *cursor, struct error *err);

#endif
