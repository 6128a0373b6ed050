-- A table becomes three things: a relation, a lineage and a file set. Some tables and columns take
-- the field's words.
--
-- From this migration on, functions, views, triggers and types are in sql/functions/. The daemon
-- has dropped those of the earlier migrations, with the index and the default that called them.

-- One row: the build of the daemon that last upgraded the database. Daemons of every later release
-- read these three columns to learn whether they may serve, so they can never change.
CREATE TABLE installed_build (
    version       text NOT NULL,
    oldest_beside text NOT NULL,  -- the oldest version that works with its tables and functions
    digest        bytea NOT NULL, -- of its migrations and functions
    CONSTRAINT versions_have_three_short_numbers
        CHECK (version ~ '^(\d{1,3}\.){2}\d{1,3}(-|$)' AND
               oldest_beside ~ '^(\d{1,3}\.){2}\d{1,3}(-|$)')
);
-- Logical replication can follow a table without a key only like this.
ALTER TABLE installed_build REPLICA IDENTITY FULL;

-- Namespaces, relations, lineages and file sets draw from one sequence, so an id that is used as
-- the wrong kind finds nothing. Only a table that is migrated here has one id for all three, which
-- spares rewriting its rows and keeps the ids that clients hold.
ALTER SEQUENCE scope_ids RENAME TO catalog_ids;

-- A name in a namespace. Grants, policies and masks are on it.
ALTER TABLE tables RENAME TO relations;
ALTER INDEX tables_pkey RENAME TO relations_pkey;
ALTER INDEX table_names_are_unique RENAME TO relation_names_are_unique;
ALTER INDEX dropped_tables RENAME TO dropped_relations;
ALTER TABLE relations ADD kind text NOT NULL DEFAULT 'table' CHECK (kind IN ('table', 'view'));

-- Files, their statistics and their zone maps.
CREATE TABLE file_sets (
    id         integer PRIMARY KEY DEFAULT nextval('catalog_ids'),
    next_group bigint NOT NULL DEFAULT 0 -- the first segment group not yet looked at for zone maps
);
INSERT INTO file_sets (id, next_group)
SELECT id, coalesce((SELECT next_span FROM upkeep WHERE table_id = id), 0) FROM relations;

-- One line of commits of a relation, with all that a commit can change.
CREATE TABLE lineages (
    id             integer PRIMARY KEY DEFAULT nextval('catalog_ids'),
    relation_id    integer NOT NULL REFERENCES relations,
    file_set_id    integer NOT NULL REFERENCES file_sets,
    forked_from    integer REFERENCES lineages,
    forked_at      bigint, -- a version of that lineage
    schema_version integer NOT NULL DEFAULT 1,

    -- The options. set_options gives a new lineage its values.
    verify_rows  boolean NOT NULL DEFAULT false,
    inline_limit bigint NOT NULL DEFAULT 0,     -- the most that commits.inline_bytes may reach
    retention    interval NOT NULL DEFAULT '0', -- how long a version is kept once another follows
    file_size    bigint NOT NULL DEFAULT 0,     -- what compaction aims for

    CONSTRAINT a_fork_has_its_point CHECK ((forked_from IS NULL) = (forked_at IS NULL)),
    -- The view `tables` counts on the first of these, and expiry and erasure on the second.
    CONSTRAINT a_relation_has_one_lineage UNIQUE (relation_id),
    CONSTRAINT a_file_set_has_one_lineage UNIQUE (file_set_id)
);
CREATE INDEX lineages_by_parent ON lineages (forked_from) WHERE forked_from IS NOT NULL;
INSERT INTO lineages (id, relation_id, file_set_id, schema_version, verify_rows, inline_limit,
                      retention, file_size)
SELECT id, id, id, schema_version, verify_rows, inline_limit, retention, file_size FROM relations;
ALTER TABLE relations
    DROP schema_version, DROP verify_rows, DROP inline_limit, DROP retention, DROP file_size;

ALTER TABLE chores RENAME TO maintenance_queue;
ALTER INDEX chores_pkey RENAME TO maintenance_queue_pkey;
ALTER TABLE upkeep RENAME TO maintenance_state;
ALTER INDEX upkeep_pkey RENAME TO maintenance_state_pkey;
ALTER INDEX upkeep_by_time RENAME TO maintenance_by_time;
ALTER TABLE maintenance_state DROP next_span;

ALTER TABLE spans RENAME TO segment_groups;
ALTER INDEX spans_pkey RENAME TO segment_groups_pkey;
ALTER TABLE segment_groups RENAME span TO segment_group;
ALTER TABLE sieves RENAME TO zone_maps;
ALTER INDEX sieves_pkey RENAME TO zone_maps_pkey;
ALTER TABLE zone_maps RENAME span TO segment_group;
ALTER TABLE zone_maps RENAME sieve TO zone_map;

ALTER TABLE loose_objects RENAME TO pending_objects;
ALTER INDEX loose_objects_pkey RENAME TO pending_objects_pkey;
ALTER INDEX loose_objects_by_time RENAME TO pending_objects_by_time;
ALTER TABLE garbage RENAME leased_until TO readable_until;

-- What belongs to a relation.
ALTER TABLE policies RENAME table_id TO relation_id;
ALTER TABLE masks RENAME table_id TO relation_id;
ALTER TABLE pinned_extract_ids RENAME table_id TO relation_id;

-- What belongs to a lineage.
ALTER TABLE commits RENAME table_id TO lineage_id;
ALTER TABLE edits RENAME table_id TO lineage_id;
ALTER TABLE erasures RENAME table_id TO lineage_id;
ALTER TABLE file_states RENAME table_id TO lineage_id;
ALTER TABLE holds RENAME table_id TO lineage_id;
ALTER TABLE leases RENAME tables TO lineages;
ALTER TABLE maintenance_queue RENAME table_id TO lineage_id;
ALTER TABLE maintenance_state RENAME table_id TO lineage_id;
ALTER TABLE streams RENAME table_id TO lineage_id;
ALTER TABLE schemas RENAME table_id TO lineage_id;
ALTER TABLE schemas
    DROP CONSTRAINT schemas_table_id_fkey, ADD FOREIGN KEY (lineage_id) REFERENCES lineages;
ALTER TABLE tags RENAME table_id TO lineage_id;
ALTER TABLE tags
    DROP CONSTRAINT tags_table_id_fkey, ADD FOREIGN KEY (lineage_id) REFERENCES lineages;

-- What belongs to a file set.
ALTER TABLE extracts RENAME table_id TO file_set_id;
ALTER INDEX extracts_by_table RENAME TO extracts_by_file_set;
ALTER TABLE files RENAME table_id TO file_set_id;
ALTER TABLE garbage RENAME table_id TO file_set_id;
ALTER INDEX garbage_by_table RENAME TO garbage_by_file_set;
ALTER TABLE segment_groups RENAME table_id TO file_set_id;
ALTER TABLE unreadable_files RENAME table_id TO file_set_id;
ALTER TABLE zone_maps RENAME table_id TO file_set_id;
ALTER TABLE column_units RENAME table_id TO file_set_id;
ALTER TABLE column_units
    DROP CONSTRAINT column_units_table_id_fkey,
    ADD FOREIGN KEY (file_set_id) REFERENCES file_sets ON DELETE CASCADE;

-- The condition is that of the function awaits_measuring.
CREATE INDEX files_to_measure ON files (file_set_id, ordinal)
WHERE measured IS NULL AND octet_length(stats) = 0;
