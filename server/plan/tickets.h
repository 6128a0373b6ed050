/* The ids of planned files, and cursors. Each works for one principal and one table. */
#ifndef TARN_PLAN_TICKETS_H
#define TARN_PLAN_TICKETS_H

#include "plan/plan.h"

struct ticket_office {
    const struct seal_keys *keys;
    int32_t principal, table;
};

/* What a file's id stands for. */
struct file_ticket {
    struct object_key key;
    int64_t ordinal; /* or NOT_AN_ORIGINAL */
    uint8_t sight[16];
};

/* The id is tied to what the reader could see. The same bytes give the same id. */
void file_id_write(struct ticket_office office, const struct sight *sight,
                   const struct planned_file *file, struct buf *out);
/* Refuses an id whose bytes the reader may no longer see. `sight` is today's. */
MUST_USE bool file_id_open(struct ticket_office office, struct arena *arena,
                           const struct sight *sight, const char *id, struct file_ticket *ticket,
                           struct error *err);
/* Keeps their bytes for longer than a URL lives. ERR_FILE_GONE if it is too late for one. */
MUST_USE bool file_tickets_keep(struct db *db, int32_t table, const struct file_ticket *tickets,
                                size_t count, struct error *err);

struct cursor {
    int64_t version;
    struct place place;
    struct bytes request; /* the first page's, so that later ones need not repeat it */
};

const char *cursor_write(struct ticket_office office, struct arena *arena, struct cursor cursor);
MUST_USE bool cursor_open(struct ticket_office office, struct arena *arena, const char *text,
                          struct cursor *cursor, struct error *err);

#endif
