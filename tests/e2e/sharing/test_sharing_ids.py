"""Spark's streams keep a position among files sorted by id, so a file's id must not change."""

import sys
from hashlib import sha256

import pytest

from client import Client, unique
from daemon import ROOT, wait_until
from shares import query

pytestmark = pytest.mark.once


@pytest.fixture
def table(own_daemon):
    """Two originals, a file spliced without a deleted row, and an extract of inline rows."""
    admin = Client(own_daemon.url, own_daemon.token)
    space = admin.call("POST", "/v1/namespaces", {"name": unique("space")})["name"]
    table = admin.create(f"{space}.t", {"n": "int64"})
    for n in (0, 2, 4):
        table.append({"n": [n, n + 1]})
    table.do("delete", filter="n = 3")
    table.insert({"n": 6})
    return table


def ids(table, **body):
    return [file["id"] for line in query(table, **body)[0][2:] for file in line.values()]


def planned_ids(table):
    return [file["id"] for file in table.plan()["files"]]


def rotate(table):
    before = planned_ids(table)
    table.client.call("POST", "/v1/signing-key/rotate", {"grace": 0})
    wait_until(lambda: not set(planned_ids(table)) & set(before), "the new key")


def evict(daemon):
    with daemon.connect() as database:
        database.execute("SELECT remove_extracts(ARRAY(SELECT key FROM extracts))")


def migrate_sharing_again(database):
    """Runs that migration on a copy of what it reads, under the names that it knows."""
    database.execute("""
        DELETE FROM secrets WHERE name = 'shared_ids';
        DELETE FROM pinned_extract_ids;
        CREATE SCHEMA old;
        CREATE TABLE old.tables (id integer PRIMARY KEY);
        INSERT INTO old.tables (id) SELECT id FROM tables;
        CREATE TABLE old.extracts AS
        SELECT t.id AS table_id, e.key, e.object FROM extracts e JOIN tables t USING (file_set_id);
        SET search_path = old, tarn""")
    database.execute((ROOT / "sql/migrations/017_sharing.sql").read_text())
    database.execute("""
        INSERT INTO tarn.pinned_extract_ids (relation_id, key, object)
        SELECT table_id, key, object FROM old.pinned_extract_ids;
        DROP SCHEMA old CASCADE""")


def test_ids_outlive_the_signing_key(table):
    before = ids(table), ids(table, startingVersion=0)
    rotate(table)
    assert (ids(table), ids(table, startingVersion=0)) == before


def test_ids_outlive_an_extract(own_daemon, table):
    before = ids(table), ids(table, startingVersion=0)
    evict(own_daemon)
    assert (ids(table), ids(table, startingVersion=0)) == before
    assert len(set(before[0])) == 4
    table.do("delete", filter="n = 6")
    table.insert({"n": 7})
    assert len(set(ids(table)) - set(before[0])) == 1


def test_ids_are_alike_and_each_readers_own(table):
    own, others = ids(table), ids(table.by(table.client.principal(table.name)))
    assert len({len(each) for each in own + others}) == 1
    assert len({each[at : at + 8] for each in own + others for at in (0, 24, 64)}) == 3 * 8


def test_the_first_releases_ids_are_kept(own_daemon, table):
    """They were those of a plan, and its extracts had these keys. A stored splice is like one."""
    rotate(table)
    with own_daemon.twin("--store-spliced-files") as storing:
        planned = table.by(table.client.at(storing)).plan()["files"]
    released, sizes = [file["id"] for file in planned], [file["size"] for file in planned]
    with own_daemon.connect() as database:
        [(relation, file_set)] = database.execute(
            "SELECT id, file_set_id FROM tables ORDER BY id DESC LIMIT 1"
        )
        every_row = sha256(b"0 0 0 0 0 0 0 0;").digest()
        recipe = sha256(relation.to_bytes(4, sys.byteorder) + every_row + b"1 int64 n\n").digest()
        rekeyed = database.execute(
            "UPDATE extracts SET key = sha256(%s || sources)"
            " WHERE file_set_id = %s AND size = ANY (%s)",
            [recipe, file_set, sizes],
        )
        assert rekeyed.rowcount == 2
        migrate_sharing_again(database)
    rotate(table)
    evict(own_daemon)
    assert ids(table) == released
