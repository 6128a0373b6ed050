/* The rewrites that passes offer to other daemons. sql/functions/offers.sql has the rules. */
#ifndef TARN_METADATA_OFFERS_H
#define TARN_METADATA_OFFERS_H

#include "db/db.h"
#include "metadata/lineage.h"

struct offer {
    int64_t id;
    int32_t schema_version, layout; /* what the rewrite was chosen for */
    struct bytes rewrite;           /* as maintain/rewrite.h stores it */
};

/* A pass makes these four calls. */

MUST_USE bool meta_make_offers(struct db *db, struct lineage lineage, int32_t schema_version,
                               int32_t layout, const struct bytes *rewrites, size_t count,
                               struct error *err);
/* Removes and gives an offer that no helper has. */
MUST_USE bool meta_take_back_offer(struct db *db, struct arena *arena, struct lineage lineage,
                                   struct offer *offer, bool *found, struct error *err);
/* Removes all that no helper has, and gives the others. */
MUST_USE bool meta_withdraw_offers(struct db *db, struct arena *arena, struct lineage lineage,
                                   struct offer **offers, size_t *count, struct error *err);
MUST_USE bool meta_has_offers(struct db *db, struct lineage lineage, bool *has_any,
                              struct error *err);

/* A helper makes these two. */

struct claimed_offer {
    struct lineage lineage;
    struct offer offer;
};

/* metadata/claims.h says what the two sessions are for. */
MUST_USE bool meta_claim_offer(struct db *claim, struct db *db, struct arena *arena,
                               struct claimed_offer *claimed, bool *found, struct error *err);
/* Removes the offer if it is done, and otherwise returns it. Call it before the claim ends. */
MUST_USE bool meta_end_offer(struct db *db, int64_t id, bool is_done, struct error *err);

#endif
