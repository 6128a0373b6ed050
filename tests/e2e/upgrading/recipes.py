"""The other builds that the tests use, as arguments of make_build."""

from other_builds import marking_refusals

# A migration that lasts for as long as the test holds advisory lock 1.
PAUSE = """DO $$ BEGIN
    WHILE NOT pg_try_advisory_xact_lock(1) LOOP PERFORM pg_sleep(0.01); END LOOP;
END $$"""
ADDING = {
    "migrations": ["ALTER TABLE relations ADD note text; ALTER TABLE commits ADD note text"],
    "edits": [
        marking_refusals("(added)"),
        ("types.sql", "CREATE TYPE", "CREATE TYPE note AS (text text);\nCREATE TYPE"),
        (
            "tables.sql",
            "CREATE FUNCTION",
            "CREATE VIEW notes AS SELECT note FROM relations;\n"
            "CREATE FUNCTION find_notes(note) RETURNS SETOF notes LANGUAGE sql AS 'TABLE notes';\n"
            "CREATE FUNCTION",
        ),
        ("tables.sql", "r.kind = 'table'", "r.kind = 'table' AND r.note IS NULL"),
    ],
}
LOCK_ALL = """DO $$ BEGIN
    EXECUTE (SELECT 'LOCK ' || string_agg(relname, ', ') FROM pg_class
             WHERE relnamespace = 'tarn'::regnamespace AND relkind IN ('r', 'v')
             AND relname <> 'installed_build');
END $$"""
# It lasts until requests have queued behind it, and then needs every table and view that they hold.
LOCKING = f"ALTER TABLE relations ADD note text; SELECT pg_sleep(0.3); {LOCK_ALL}"


def recipes(version):
    """`version` is that of the daemon under test."""
    beside = {"version": "900.0.0", "beside": version}
    return {
        "adding": {**beside, **ADDING},
        "locking": {**beside, "migrations": [LOCKING]},
        "after_adding": {
            "version": "900.10.0",
            "beside": "900.0.0",
            "migrations": [*ADDING["migrations"], PAUSE],
            "edits": ADDING["edits"],
        },
        "breaking": {
            "version": "900.0.0",
            "migrations": ["CREATE TABLE added ()"],
            "edits": [marking_refusals("(breaking)")],
        },
        "edited": {"edits": [marking_refusals("(edited)")]},
        "candidate": {"version": "900.0.0-rc1"},
        "new_type": {**beside, "edits": [("types.sql", "failure text", "failure text, n integer")]},
        "new_parameter": {
            **beside,
            "edits": [("common.sql", "message text)", "message text, n integer DEFAULT 0)")],
        },
        "lost_function": {
            **beside,
            "edits": [("versions.sql", "FUNCTION use_block", "FUNCTION take_block")],
        },
    }
