"""Filters at their limits give the right rows, with a worker too small to plan them as SQL."""

import io
from urllib.parse import urlencode

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from maintenance import Site, await_erasure
from usage import memory_cap

pytestmark = pytest.mark.once
ROWS = 3000
COLUMNS = {"id": "int64", "name": "string", "a": "int32", "b": "int32", "flag": "boolean"}
ARROW = pa.schema({"id": pa.int64(), "name": pa.string(), "a": pa.int32(), "b": pa.int32()})


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    options = ["--worker-memory", "128", "--worker-timeout", "20"]
    with Site(program, tmp_path_factory.mktemp("filters"), *options) as running:
        yield running


def row_of(n):
    return {"id": 70 * n, "name": f"user-{70 * n}", "a": n % 90, "b": n // 7 if n % 11 else None}


def filled(site, create=Site.paused_table):
    """Half of the rows are in a file, and half are inline."""
    table, rows = create(site, COLUMNS), [row_of(n) for n in range(ROWS)]
    table.insert(*rows[::2])
    table.append(pa.Table.from_pylist(rows[1::2], schema=ARROW))
    return table, rows


def listed(column, values):
    return {"op": "in", "column": column, "values": list(values)}


PAIRS = {(n % 90, n // 10) for n in range(0, 15_000, 3)}
ORED_PAIRS = " OR ".join(f"a = {a} AND b = {b}" for a, b in sorted(PAIRS))
FILTERS = {
    "numbers": (listed("id", range(0, 300_000, 3)), lambda row: row["id"] % 3 == 0),
    "strings": (
        listed("name", (f"user-{n}" for n in range(0, 300_000, 3))),
        lambda row: row["id"] % 3 == 0,
    ),
    "not in": (
        f"id NOT IN ({', '.join(map(str, range(0, 300_000, 3)))})",
        lambda row: row["id"] % 3 != 0,
    ),
    "pairs": (ORED_PAIRS, lambda row: (row["a"], row["b"]) in PAIRS),
    "not pairs": (
        f"NOT ({ORED_PAIRS})",
        lambda row: row["a"] % 3 != 0 if row["b"] is None else (row["a"], row["b"]) not in PAIRS,
    ),
    "ranges": (
        " OR ".join(f"id BETWEEN {n} AND {n + 9} AND a < b" for n in range(0, 250_000, 50)),
        lambda row: row["id"] % 50 < 10 and row["b"] is not None and row["a"] < row["b"],
    ),
}


@pytest.mark.parametrize("kind", FILTERS)
def test_the_longest_filters_update_and_delete_the_right_rows(site, kind):
    (table, rows), (chosen, matches) = filled(site), FILTERS[kind]
    wanted = {row["id"] for row in rows if matches(row)}
    assert 0 < len(wanted) < ROWS
    assert table.do("delete", filter="id = 1")["rows_deleted"] == 0  # which starts a worker
    with memory_cap(site.daemon, 400):
        assert table.plan(chosen)["files"]
        assert table.do("update", filter=chosen, set={"flag": True})["rows_added"] == len(wanted)
        assert {row["id"] for row in table.rows() if row["flag"]} == wanted
        assert table.do("delete", filter=chosen)["rows_deleted"] == len(wanted)
    assert set(table.values("id")) == {row["id"] for row in rows} - wanted


def test_an_erase_takes_the_longest_list(site):
    table, rows = filled(site, Site.table)
    before = site.admin.version()
    table.do("erase", filter=FILTERS["numbers"][0])
    await_erasure(table, lambda erasure: erasure["state"] != "scrubbing")
    assert sorted(table.values("id", version=before)) == [r["id"] for r in rows if r["id"] % 3]


def found(table, column, text):
    query = urlencode({"filter": text, "columns": column})
    response = table.client.send("GET", f"{table.path}/rows?{query}")
    assert response.ok, response.text
    return sorted(pq.read_table(io.BytesIO(response.content))[column].to_pylist())


def test_a_read_goes_by_both_a_long_policy_and_a_long_filter(site):
    """Their two masks are in use at once, and neither may take the other's place."""
    table, rows = filled(site)
    table.policy(ORED_PAIRS)
    reader = table.by(site.admin.principal(table.name))
    text = f"id IN ({','.join(map(str, range(0, 140 * 1500, 140)))})"
    wanted = [r["id"] for r in rows if (r["a"], r["b"]) in PAIRS and r["id"] % 140 == 0]
    assert wanted
    assert found(reader, "id", text) == wanted
