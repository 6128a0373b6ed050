-- Delta Sharing's file ids outlive signing keys and extracts: see server/sharing/ids.h.

-- A catalog that has given out ids goes on with the key that sealed them.
INSERT INTO secrets
SELECT 'shared_ids', coalesce(
    (SELECT key FROM seal_keys WHERE ends_at > now() ORDER BY signs_from <= now() DESC, id DESC
     LIMIT 1),
    sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())));

-- The extracts whose ids were made from their objects, which stay their ids if they are rebuilt.
CREATE TABLE pinned_extract_ids (
    table_id integer REFERENCES tables ON DELETE CASCADE,
    key      bytea,
    object   bytea NOT NULL,
    PRIMARY KEY (table_id, key)
);
INSERT INTO pinned_extract_ids
SELECT table_id, key, object FROM extracts
WHERE object IS NOT NULL AND table_id IN (SELECT id FROM tables);
