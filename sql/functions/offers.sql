-- Offers let several daemons share one table's compaction.
--
-- A pass *offers* the rewrites that it has chosen, and takes them back one at a time to do them. A
-- daemon with no table of its own is a *helper*: it claims an offer, does it, and removes it. If it
-- fails it *returns* the offer, which only a pass may then take, so that the table gets the blame.
--
-- A helper's claim is a lock in a transaction that stays open, so it ends if the helper dies. Others
-- remove only offers that they can lock. As with a pass's claim, this only saves work: of two
-- compactions of one file, begin_compaction refuses the second.

CREATE FUNCTION try_lock_offer(offer bigint) RETURNS boolean
RETURN pg_try_advisory_xact_lock(offer_locks(), offer::bit(32)::integer);

-- The oldest offer that no helper has, if any.
CREATE FUNCTION take_back_offer(of_lineage integer) RETURNS SETOF rewrite_offers
LANGUAGE plpgsql AS $$
DECLARE
    offer bigint;
BEGIN
    FOR offer IN SELECT id FROM rewrite_offers WHERE lineage_id = of_lineage ORDER BY id LOOP
        CONTINUE WHEN NOT try_lock_offer(offer);
        RETURN QUERY DELETE FROM rewrite_offers WHERE id = offer RETURNING *;
        EXIT WHEN FOUND;
    END LOOP;
END $$;

-- Gives those that helpers have, and removes the rest.
CREATE FUNCTION withdraw_offers(of_lineage integer) RETURNS SETOF rewrite_offers
LANGUAGE plpgsql AS $$
DECLARE
    offer rewrite_offers;
BEGIN
    FOR offer IN SELECT * FROM rewrite_offers WHERE lineage_id = of_lineage LOOP
        IF try_lock_offer(offer.id) THEN
            DELETE FROM rewrite_offers WHERE id = offer.id;
        ELSE
            RETURN NEXT offer;
        END IF;
    END LOOP;
END $$;

-- The offers that helpers may do, oldest first. A lineage that is paused, or that waits after a
-- failure, gets no help.
CREATE FUNCTION open_offers() RETURNS SETOF bigint LANGUAGE sql STABLE AS $$
    SELECT id FROM rewrite_offers o
    WHERE NOT is_returned AND (SELECT due_at <= now() AND NOT is_paused FROM maintenance_state
                               WHERE lineage_id = o.lineage_id)
    ORDER BY id
$$;

-- Claims the first of these that is free, if any. Like claim_due_lineage, it reads no table.
CREATE FUNCTION claim_offer(candidates bigint[]) RETURNS SETOF bigint LANGUAGE plpgsql AS $$
DECLARE
    offer bigint;
BEGIN
    FOREACH offer IN ARRAY candidates LOOP
        IF try_lock_offer(offer) THEN
            RETURN NEXT offer;
            RETURN;
        END IF;
    END LOOP;
END $$;
