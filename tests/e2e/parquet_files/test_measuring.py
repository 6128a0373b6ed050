"""Whose footers are believed, and how the other files come by their statistics."""

import random
import struct
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from client import Client, refused
from daemon import wait_until
from footers import BINARY, MAX, MIN, NULLS, Footer, with_damaged_pages, with_statistics
from maintenance import HASTY, Site, await_erasure, await_idle, status, upload, values
from released import copy_as_released
from tables import parquet

INPUTS, CREATED_BY = Path(__file__).parents[1] / "inputs", 6
UNKNOWN = "some writer version 99.0.0"


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    with Site(program, tmp_path_factory.mktemp("measuring"), *HASTY) as running:
        yield running


def written_by(writer, data):
    footer = Footer(parquet(data))
    del footer.root[CREATED_BY]
    if writer is not None:
        footer.root[CREATED_BY] = [BINARY, writer.encode()]
    return bytes(footer)


def claiming(low, high, numbers):
    """By today's PyArrow, with these bounds and no nulls whatever it holds."""
    claims = {MIN: struct.pack("<q", low), MAX: struct.pack("<q", high), NULLS: 0}
    return with_statistics(parquet({"n": pa.array(numbers, pa.int64())}), claims)


def planned(table, filter, **options):
    return len(table.plan(filter, accept=["deletes", "mappings"], **options)["files"])


def backlog(table):
    return status(table)["backlog"]["files_to_measure"]


@pytest.mark.parametrize(
    ("name", "filter"), [("polars-1.5-decimal", "a = -9"), ("pyarrow-10-dictionary", "a = 'zzz'")]
)
def test_rows_outside_a_released_writers_bounds_are_found_and_deleted(unborn, name, filter):
    unborn.append((INPUTS / f"{name}.parquet").read_bytes(), create=True)
    assert planned(unborn, filter) == 1
    assert unborn.do("delete", filter=filter)["rows_deleted"] == 1


WRITERS = {
    "parquet-cpp-arrow version 12.0.0": True,
    "parquet-cpp-arrow version 100.0.0-SNAPSHOT": True,
    "parquet-cpp-arrow version 12.0.0-SNAPSHOT": False,
    "parquet-cpp-arrow version 9.0.0": False,
    "parquet-cpp-arrow version ": False,
    "parquet-cpp version 1.5.1-SNAPSHOT": False,
    "parquet-mr version 1.13.1 (build db4183109d5b734ec5930d870cdae161e408ddba)": True,
    "parquet-mr version 1.10.0 (build 031a6654009e3b82020012a18434c582bd74c73a)": True,
    "parquet-mr version 1.9.0 (build 38262e2c80015d0935dad20f8e18f2d6f9fbd03c)": False,
    "parquet-mr-trino version 483 (build n/a)": True,
    "parquet-mr-trino version tarn (build n/a)": True,
    "parquet-mr-trino version 400 (build n/a)": False,
    "DuckDB version v2.0.1 (build 8d78114e90)": True,
    "DuckDB version v1.4.4 (build 6ddac802ff)": False,
    "Polars (python) version 2.2.0 (build 08b2814ce6)": False,
    "parquet-rs version 55.1.0": False,
    "": False,
    None: False,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_only_a_listed_writers_footer_rules_a_file_out(numbers, writer):
    numbers.append(written_by(writer, {"n": [1, 2]}))
    kept = 0 if WRITERS[writer] else 1
    assert (planned(numbers, "n = 3"), planned(numbers, "n IS NULL")) == (kept, kept)


def test_a_doubtful_null_count_lets_no_null_in_and_keeps_no_file_out(make_table):
    table = make_table({"n": "int64!"})
    hiding = written_by(UNKNOWN, claiming(1, 1, [1, None]))
    refused(table.send("append", hiding), 400, "schema_mismatch", "nulls")
    table.append(written_by(UNKNOWN, with_statistics(parquet({"n": [1, 2]}), {NULLS: 1})))
    assert table.values("n") == [1, 2]


def test_arrows_count_of_nested_nulls_is_not_believed(make_table):
    """As PyArrow 21 writes a dictionary within a struct that is NULL."""
    table = make_table({"s": "struct<x:string>"})
    table.append(with_statistics(parquet({"s": [{"x": "a"}, None]}), {NULLS: 0}))
    assert table.do("delete", filter="s.x IS NULL")["rows_deleted"] == 1

    lists = make_table({"l": "list<int32>!"})
    hiding = parquet({"l": pa.array([[1], None], pa.list_(pa.int32()))})
    refused(lists.send("append", with_statistics(hiding, {NULLS: 0})), 400, "schema_mismatch")


AWKWARD = [
    (pa.string(), ["", "a", "é", "zz", "b" * 300]),
    (pa.decimal128(20, 0), [Decimal(n) for n in (-300, -9, 0, 7, 10**19)]),
    (pa.uint64(), [0, 5, 2**63, 2**64 - 1]),
    (pa.float64(), [float("-inf"), -0.0, 1.5, float("inf")]),
]


@pytest.mark.once
@pytest.mark.parametrize("writer", ["pyarrow", "duckdb"])
def test_the_installed_writers_are_trusted_and_right(admin, space, tmp_path, writer):
    generator, path = random.Random(1), str(tmp_path / "file.parquet")
    for number, (kind, pool) in enumerate(AWKWARD * 2):
        parts = [generator.choices([*pool, None], k=3) for _ in range(3)]
        arrays = [pa.array(part, kind) for part in parts]
        if kind == pa.string():
            arrays = [array.dictionary_encode() for array in arrays]
        data = pa.table({"v": pa.chunked_array(arrays)})
        if writer == "duckdb":
            duckdb.from_arrow(data).write_parquet(path)
        else:
            pq.write_table(data, path, row_group_size=5, write_batch_size=2, data_page_size=1)
        table = admin.table(f"{space}.t{number}")
        table.append(Path(path).read_bytes(), create=True)
        assert backlog(table) == 0
        for value in set(data["v"].to_pylist()):
            assert planned(table, "v IS NULL" if value is None else f"v = '{value}'") == 1, parts


def test_the_rest_are_measured_in_the_background_and_then_pruned(site):
    table = site.paused_table(file_size=16384)
    noise = random.Random(1)
    for start in (0, 10**12):
        numbers = [start + noise.getrandbits(36) for _ in range(2000)]
        table.append(written_by(UNKNOWN, claiming(-2, -1, numbers)))
    assert (backlog(table), planned(table, f"n >= {10**12}")) == (2, 2)

    table.call("maintenance/resume")
    await_idle(table)
    assert (backlog(table), table.history()[0]["operation"]) == (0, "append")
    assert [planned(table, f"n >= {10**12}"), planned(table, "n < 0")] == [1, 0]

    def lookups():
        before = site.admin.metric("tarn_plan_candidates_total")
        table.plan("n < 0")
        return site.admin.metric("tarn_plan_candidates_total") - before

    wait_until(lambda: lookups() == 0, "the cache to learn the bounds")


def test_a_file_that_cannot_be_measured_is_listed_and_holds_up_no_other(site):
    table = site.paused_table()
    table.append(with_damaged_pages(written_by(UNKNOWN, {"n": [1]})))
    table.append(written_by(UNKNOWN, {"n": [2]}))
    table.call("maintenance/resume")
    found = await_idle(table)
    assert [file["file"] for file in found["unreadable_files"]] == [0]
    assert (backlog(table), planned(table, "n = 3")) == (1, 1)


def test_a_tenant_gets_its_own_file_before_maintenance_has_measured_it(admin, numbers):
    data = written_by(UNKNOWN, {"n": [1, 1]})
    numbers.append(data)
    numbers.policy("n = 1")
    reader = numbers.by(admin.principal(numbers.name))
    assert [reader.client.download(file) for file in reader.plan()["files"]] == [data]
    assert backlog(numbers) == 0


def test_an_erase_takes_not_even_a_trusted_footers_word(site):
    table = site.paused_table()
    first = table.append(claiming(1, 1, [1, 666]))["version"]
    table.do("delete", filter="true")
    table.append(claiming(2, 2, [2, 666]))
    assert planned(table, "n = 666") == 0, "and the false bounds are in the cache"

    own = table.op("append", uploads=[upload(table, claiming(3, 3, [3, 666]))])
    reply = site.admin.commit(own, table.op("erase", filter="n = 666"))
    assert reply["results"][1]["rows_deleted"] == 2
    table.call("maintenance/resume")
    await_erasure(table)
    assert (values(table), values(table, version=first)) == ([2, 3], [1])


def test_an_erase_reads_a_file_only_until_it_has_been_measured(site):
    table = site.paused_table()
    table.append({"n": [1, 2]})
    table.do("erase", filter="n = 3")
    site.store.delete(site.objects(table)[0])
    assert table.do("erase", filter="n = 4")["rows_deleted"] == 0


@pytest.mark.once
def test_an_upgrade_doubts_and_then_measures_what_the_first_release_stored(program, tmp_path):
    with Site(program, tmp_path, maintains=False) as site:
        table, dropped = site.table(), site.table()
        first = table.append(claiming(1, 7, [1, 7, -9]))["version"]
        table.insert({"n": 100})
        drop = site.admin.call("DELETE", dropped.path)["version"]
        copy_as_released(site.daemon, "released")
        with site.daemon.connect("released") as old:
            table_id = site.ids_of(table).relation_id
            old.execute("DELETE FROM secrets WHERE name = 'shared_ids'")
            old.execute(f"INSERT INTO spans (table_id, span, spare) VALUES ({table_id}, 0, 9)")
            old.execute(
                "INSERT INTO sieves (table_id, span, column_id, sieve)"
                f" VALUES ({table_id}, 0, 1, '')"
            )

        def upgraded(**more):
            return site.daemon.twin("--database", site.daemon.database_uri("released"), **more)

        with upgraded() as idle, site.daemon.connect("released") as new:
            table = table.by(Client(idle.url, site.admin.token))
            assert values(table, filter="n = -9") == [-9, 1, 7]
            assert backlog(table) == 1
            kept = "SELECT FROM zone_maps UNION ALL SELECT FROM segment_groups"
            assert new.execute(kept).fetchall() == []
            dropped.by(table.client).do("undrop", version=drop)
        with upgraded(maintains=True) as busy:
            table = table.by(Client(busy.url, site.admin.token))
            wait_until(lambda: backlog(table) == 0, "the file to be measured")
            assert [planned(table, f"n = {n}", version=first) for n in (-9, 8)] == [1, 0]
            assert values(table) == [-9, 1, 7, 100]
