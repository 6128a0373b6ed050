#include "metadata/offers.h"

#include "db/query.h"
#include "metadata/claims.h"

static const struct db_column offer_columns[] = {
    COLUMN(struct offer, id, BIGINT),
    COLUMN(struct offer, schema_version, INTEGER),
    COLUMN(struct offer, layout, INTEGER),
    COLUMN(struct offer, rewrite, BYTES),
    END_OF_COLUMNS,
};

#define OFFER_COLUMNS "o.id, o.schema_version, o.layout, o.rewrite"

STATEMENT(make_offers, "INSERT INTO rewrite_offers (lineage_id, schema_version, layout, rewrite)"
                       " SELECT $lineage_id, $schema_version, $layout, unnest($rewrites::bytea[])");

bool meta_make_offers(struct db *db, struct lineage lineage, int32_t schema_version, int32_t layout,
                      const struct bytes *rewrites, size_t count, struct error *err)
{
    return db_run(db, &make_offers,
                  ARGS(ARG_LINEAGE(lineage), arg_integer("schema_version", schema_version),
                       arg_integer("layout", layout),
                       ARG_ARRAY("rewrites", BYTES, rewrites, count)),
                  err);
}

QUERY(take_back_offer, struct offer, offer_columns,
      "SELECT " OFFER_COLUMNS " FROM take_back_offer($lineage_id) o");

bool meta_take_back_offer(struct db *db, struct arena *arena, struct lineage lineage,
                          struct offer *offer, bool *found, struct error *err)
{
    return DB_FIND(db, take_back_offer, ARGS(ARG_LINEAGE(lineage)), arena, offer, found, err);
}

QUERY(withdraw_offers, struct offer, offer_columns,
      "SELECT " OFFER_COLUMNS " FROM withdraw_offers($lineage_id) o");

bool meta_withdraw_offers(struct db *db, struct arena *arena, struct lineage lineage,
                          struct offer **offers, size_t *count, struct error *err)
{
    return DB_ALL(db, withdraw_offers, ARGS(ARG_LINEAGE(lineage)), arena, offers, count, err);
}

VALUE_QUERY(has_offers, BOOLEAN,
            "SELECT EXISTS (SELECT FROM rewrite_offers WHERE lineage_id = $lineage_id)");

bool meta_has_offers(struct db *db, struct lineage lineage, bool *has_any, struct error *err)
{
    return DB_ONE(db, has_offers, ARGS(ARG_LINEAGE(lineage)), NULL, has_any, err);
}

static const struct db_column claimed_columns[] = {
    COLUMNS_OF(struct claimed_offer, lineage, forked_lineage_columns),
    COLUMNS_OF(struct claimed_offer, offer, offer_columns),
    END_OF_COLUMNS,
};

VALUE_QUERY(list_open_offers, BIGINT, "SELECT open_offers()");
VALUE_QUERY(claim_offer, BIGINT, "SELECT claim_offer($candidates)");
QUERY(read_open_offer, struct claimed_offer, claimed_columns,
      "SELECT " OFFER_COLUMNS ", lineage_id, relation_id, file_set_id, " FORK_COLUMNS
      " FROM rewrite_offers o JOIN lineages l ON l.id = lineage_id"
      " WHERE o.id = $id AND NOT is_returned");

bool meta_claim_offer(struct db *claim, struct db *db, struct arena *arena,
                      struct claimed_offer *claimed, bool *found, struct error *err)
{
    static const struct claim_kind kind = {&list_open_offers, &claim_offer, &read_open_offer};

    return meta_claim(claim, db, &kind, arena, claimed, found, err);
}

STATEMENT(remove_offer, "DELETE FROM rewrite_offers WHERE id = $id");
STATEMENT(return_offer, "UPDATE rewrite_offers SET is_returned = true WHERE id = $id");

bool meta_end_offer(struct db *db, int64_t id, bool is_done, struct error *err)
{
    return db_run(db, is_done ? &remove_offer : &return_offer, ARGS(arg_integer("id", id)), err);
}
