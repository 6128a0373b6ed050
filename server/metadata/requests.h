/* The long requests of all daemons, each as the API lists it. `daemon` is the caller's own name. */
#ifndef TARN_METADATA_REQUESTS_H
#define TARN_METADATA_REQUESTS_H

#include "base/json.h"
#include "db/db.h"

/* Replaces the daemon's rows, and gives the ids of those that it should cancel. */
MUST_USE bool meta_report_requests(struct db *db, struct arena *arena, const char *daemon,
                                   const json_t *summaries, const char ***cancelled, size_t *count,
                                   struct error *err);
/* These two see only the other daemons' requests. The oldest come first. */
MUST_USE bool meta_list_requests(struct db *db, struct arena *arena, const char *daemon,
                                 json_t ***summaries, size_t *count, struct error *err);
MUST_USE bool meta_cancel_request(struct db *db, const char *daemon, const char *id, bool *found,
                                  struct error *err);

#endif
