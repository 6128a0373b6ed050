"""The SQL of sql/functions/ and server/metadata/, checked without being run."""

import json
import re

import pytest

from client import Client
from daemon import ROOT

FUNCTIONS = {path.name: path.read_text() for path in (ROOT / "sql/functions").glob("*.sql")}
ALL_FUNCTIONS = re.sub(r"--.*", "", "".join(FUNCTIONS.values()))
# The string literals alone, joined as the compiler joins them.
STATEMENTS = "".join(
    literal
    for folder in ("metadata", "db")
    for path in (ROOT / "server" / folder).glob("*.c")
    for literal in re.findall(r'"((?:\\.|[^"\\\n])*)"', path.read_text())
)
DEFINITION = re.compile(r"^CREATE FUNCTION (\w+)\(", re.MULTILINE)


@pytest.fixture
def scratch(own_daemon):
    """A transaction that is rolled back."""
    with own_daemon.connect() as connection, connection.transaction(force_rollback=True):
        yield connection


def test_the_database_has_each_function_once_and_none_of_the_migrations(scratch):
    constants = re.findall(r'\{"(\w+)",', (ROOT / "server/metadata/constants.c").read_text())
    installed = scratch.execute(
        "SELECT proname FROM pg_proc WHERE pronamespace = 'tarn'::regnamespace"
    )
    defined = DEFINITION.findall(ALL_FUNCTIONS) + constants
    assert len(defined) == len(set(defined)) > 100
    assert sorted(name for (name,) in installed) == sorted(defined)


def test_a_new_migration_defines_no_function():
    migrations = sorted((ROOT / "sql/migrations").glob("*.sql"))
    assert [int(path.name[:3]) for path in migrations] == list(range(1, len(migrations) + 1))
    editable = r"CREATE (OR REPLACE )?(FUNCTION|VIEW|TRIGGER|TYPE)"
    assert [path.name for path in migrations[18:] if re.search(editable, path.read_text())] == []


def test_every_function_is_called():
    callers = DEFINITION.sub("", ALL_FUNCTIONS) + STATEMENTS
    assert [name for name in DEFINITION.findall(ALL_FUNCTIONS) if f"{name}(" not in callers] == []


def test_every_insert_names_its_columns():
    inserts = re.findall(r"INSERT INTO \w+\s*\S+", ALL_FUNCTIONS + STATEMENTS)
    assert len(inserts) > 40
    assert [insert for insert in inserts if not re.match(r"INSERT INTO \w+\s*\(", insert)] == []


def test_the_daemon_knows_every_reason_for_a_refusal():
    known = re.findall(r'\[ERR_\w+\] = "(\w+)"', (ROOT / "server/db/errors.c").read_text())
    given = re.findall(r"(?:refuse\(|refusals\[.*\] := )'(\w+)'", ALL_FUNCTIONS)
    assert set(given) | {"busy"} == set(known)


def test_every_sql_function_fits_the_tables(scratch):
    """The daemon installs them unchecked, so that their order does not matter."""
    definitions = scratch.execute(
        """SELECT pg_get_functiondef(p.oid) FROM pg_proc p JOIN pg_language l ON l.oid = prolang
           WHERE pronamespace = 'tarn'::regnamespace AND lanname = 'sql'"""
    ).fetchall()
    assert len(definitions) > 50
    for (definition,) in definitions:
        scratch.execute(definition)


def faults_in_plpgsql(connection):
    return connection.execute(
        """SELECT proname, c.message FROM pg_proc p JOIN pg_language l ON l.oid = prolang
           LEFT JOIN pg_trigger ON tgfoid = p.oid,
           public.plpgsql_check_function_tb(p.oid, coalesce(tgrelid, 0), fatal_errors => false) c
           WHERE pronamespace = 'tarn'::regnamespace AND lanname = 'plpgsql' AND level = 'error'"""
    ).fetchall()


def test_every_plpgsql_function_fits_the_tables(scratch):
    """PostgreSQL itself looks at a statement in one only when it first runs it."""
    scratch.execute("CREATE EXTENSION plpgsql_check SCHEMA public")
    scratch.execute("SELECT begin_check()")  # it makes tables that other functions use
    assert faults_in_plpgsql(scratch) == []

    scratch.execute("ALTER TABLE streams RENAME position TO place")
    assert {name for name, _ in faults_in_plpgsql(scratch)} == {"commit_appends", "record_claims"}


def test_every_option_is_stored_and_read_back(scratch, own_daemon):
    admin = Client(own_daemon.url, own_daemon.token)
    admin.call("POST", "/v1/namespaces", {"name": "options"})
    admin.create("options.t", {"n": "int64"})
    fields = scratch.execute(
        """SELECT attname, format_type(atttypid, NULL) FROM pg_attribute
           WHERE attrelid = 'table_options'::regclass"""
    )
    unusual = {"boolean": True, "integer": 12345, "bigint": 12345, "text": "unusual"}
    options = {name: unusual[kind] for name, kind in fields}

    scratch.execute(
        "SELECT set_options(lineage_id, json_populate_record(NULL::table_options, %s)) FROM tables",
        [json.dumps(options)],
    )
    [(stored,)] = scratch.execute("SELECT to_json(tables) FROM tables")
    assert {name: stored[name] for name in options} == options


def test_a_tables_relation_lineage_and_file_set_have_ids_of_their_own(numbers, database):
    """So that every other test would notice if one were taken for another."""
    query = "SELECT id, lineage_id, file_set_id FROM tables WHERE name = %s"
    [ids] = database.execute(query, [numbers.name.partition(".")[2]])
    assert len(set(ids)) == 3
