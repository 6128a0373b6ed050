"""Schemas and commits at their limits, under a memory cap."""

import io
import json
import re
from random import Random

import pyarrow.parquet as pq
import pytest

from client import refused
from ids import ids_of
from maintenance import EAGER, Site, compact
from row_reads import get, lines, read
from tables import parquet, rows
from usage import memory_cap

pytestmark = pytest.mark.once


@pytest.fixture
def site(program, tmp_path):
    with Site(program, tmp_path, "--worker-timeout", "30", *EAGER) as running:
        running.table().append({"n": [1]})
        yield running


def names(table):
    return [column["name"] for column in table.describe()["columns"]]


def add(table, name, **members):
    return table.op("add_column", column={"name": name, "type": "int32"}, **members)


def test_thousands_of_schema_changes_fit_in_little_memory(site):
    table, all = site.paused_table(row_security=True), [f"c{n}" for n in range(4095)]
    table.policy("n > 0")
    commits = [
        [add(table, name) for name in all],
        [table.op("widen_column", column=name, to="int64") for name in all]
        + [table.op("set_comment", column=name, comment=name) for name in all],
        [table.op("move_column", column=name, first=True) for name in all]
        + [table.op("rename_column", column=name, to=f"x{name}") for name in all],
        [table.op("drop_column", column=f"x{name}") for name in all[2:]],
    ]
    with memory_cap(site.daemon, 200):
        for operations in commits:
            site.admin.commit(*operations)
    assert table.describe()["schema_version"] == 5
    assert [(c["name"], c["type"], c.get("comment")) for c in table.describe()["columns"]] == [
        ("xc1", "int64", "c1"),
        ("xc0", "int64", "c0"),
        ("n", "int64", None),
    ]


def test_changes_in_one_commit_come_to_what_they_would_one_by_one(make_table):
    random, expected, operations = Random(3), ["s"], []
    table = make_table({"s": "struct<a:int32>"})
    for name in random.choices([f"c{n}" for n in range(40)], k=600):
        other = random.choice([other for other in expected if other != name])
        if name not in expected and other != "s" and random.random() < 0.3:
            operations.append(table.op("rename_column", column=other.upper(), to=name))
            expected[expected.index(other)] = name
            continue
        if name not in expected:
            operations.append(add(table, name, after=other))
        else:
            expected.remove(name)
            if random.random() < 0.5:
                operations.append(table.op("drop_column", column=name))
                continue
            operations.append(table.op("move_column", column=name, after=other))
        expected.insert(expected.index(other) + 1, name)
    operations += [
        table.op("move_column", column=expected[-1], first=True),
        add(table, "b", parent="s"),
    ]
    expected.insert(0, expected.pop())
    row = dict.fromkeys(expected, 1) | {"s": {"a": 2, "b": 3}}
    table.client.commit(*operations, table.op("append", rows=[row]))
    assert (names(table), table.rows()) == (expected, [row])


def test_thousands_of_appends_and_deletes_fit_in_little_memory(site):
    table = site.paused_table({f"c{n}": "int64" for n in range(300)})
    appends = [table.op("append", rows=[{"c0": n}]) for n in range(0, 10_000, 2)]
    deletes = [table.op("delete", filter=f"c0 = {n}") for n in range(4999)]
    with memory_cap(site.daemon, 200):
        reply = site.admin.commit(*appends, *deletes, table.op("delete", filter="c0 < 9998"))
    assert sum(result["rows_deleted"] for result in reply["results"]) == 4999
    assert table.values("c0") == [9998]


WRAPPERS = {
    "list": lambda kind, value: (f"list<{kind}>", [value]),
    "map": lambda kind, value: (f"map<string,{kind}>", {"k": value}),
    "struct": lambda kind, value: (f"struct<a:{kind}>", {"a": value}),
}
STEPS = {"list": "element", "map": "value", "struct": "a"}


def nest(kinds, kind="float", value=1.5):
    for wrapper in reversed(kinds):
        kind, value = WRAPPERS[wrapper](kind, value)
    return kind, value


@pytest.mark.parametrize(
    "kinds", [["list"] * 8, ["struct"] * 23, ["map", "struct", "struct"] * 7 + ["list", "struct"]]
)
def test_the_deepest_types_can_be_written_read_changed_and_compacted(site, kinds):
    kind, value = nest(kinds)
    table = site.paused_table({"n": "int32", "v": kind}, verify="full")
    table.insert({"n": 1, "v": value})
    table.call("append", get(table).content)
    table.do("widen_column", column=["v", *map(STEPS.get, kinds)], to="double")
    table.do("upsert", key=["n"], rows=[{"n": 2, "v": None}])
    table.do("update", filter="v IS NULL", set={"v": value})
    table.do("update", filter="n = 1", set={"n": 2})
    compact(table)
    assert lines(table) == [{"n": 2, "v": value}] * 3
    assert rows(table.read()) == rows(read(table))


def test_deeper_types_are_refused_wherever_they_come_from(admin, make_table, unborn):
    def create(kind):
        body = {"name": unborn.name, "columns": [{"name": "v", "type": kind}]}
        return admin.send("POST", "/v1/tables", body)

    kind, value = nest(["list"] * 9)
    cause = "lists and maps nest at most 8 deep"
    refused(create(kind), 400, "invalid_request", cause)
    refused(
        unborn.send("append?create=true", parquet({"v": [value]})), 400, "invalid_request", cause
    )
    table = make_table({"v": nest(["list"] * 8 + ["struct"])[0]})
    field = {"name": "b", "type": "list<int32>"}
    response = table.attempt("add_column", parent=["v"] + ["element"] * 8, column=field)
    refused(response, 400, "invalid_request", cause)
    wide = f"struct<{','.join(f'a{n}:int32' for n in range(130))}>"
    refused(create(nest(["list"] * 8, wide)[0]), 400, "invalid_request", "weighs at most")


def test_a_deeper_table_of_the_first_release_still_serves(site):
    table, (_, value) = site.paused_table(), nest(["list"] * 20, value=7)
    column = {"id": 22, "name": "element", "type": "int32", "nullable": True}
    for id in range(21, 1, -1):
        column = {"id": id, "name": "element", "type": "list", "nullable": True, "element": column}
    columns = [*table.describe()["columns"], column | {"name": "v"}]
    site.query(
        "UPDATE schemas SET definition = %s, last_column_id = 22 WHERE lineage_id = %s RETURNING 1",
        json.dumps({"columns": columns, "cluster_by": []}),
        site.ids_of(table).lineage_id,
    )
    with site.daemon.twin("--worker-timeout", "30") as fresh:
        table = table.by(site.admin.at(fresh))
        table.insert({"n": 1, "v": value})
        table.client.commit(add(table, "m"))
        assert lines(table) == [{"n": 1, "v": value, "m": None}]
        assert pq.read_table(io.BytesIO(get(table).content))["v"].to_pylist() == [value]


def test_the_longest_list_deep_in_a_filter_fits_in_little_memory(site):
    table, text = site.paused_table(), f"n IN ({','.join(map(str, range(1, 200_000, 2)))})"
    table.append({"n": [2, 3]})
    for n in range(12):
        text = f"(({text}) OR n = {-2 * n - 2}) AND n <> {-2 * n - 99}"
    with memory_cap(site.daemon, 300):
        assert len(table.plan(text)["files"]) == 1


def test_a_long_policy_is_bound_once_for_a_commit_and_again_for_a_new_schema(site):
    table = site.paused_table({"gone": "int32", "n": "int64"})
    table.policy(f"n IN ({','.join(map(str, range(1, 4000, 2)))})")
    writer = site.admin.principal(table.name, ("select", "append", "delete", "alter"))
    table.by(writer).do("update", filter="true", set={"n": 1})
    pair = [table.op("append", rows=[{"n": 3}]), table.op("delete", filter="n = 3")]
    with memory_cap(site.daemon, 200):
        moves = [add(table, "a", first=True), *pair, table.op("drop_column", column="gone")]
        reply = writer.commit(*pair * 200, *moves, *pair)
    assert sum(result["rows_deleted"] for result in reply["results"]) == 202
    refused(table.by(writer).send("append", {"n": 2}), 403, "policy_violation")


def test_checking_a_grant_does_not_go_through_the_other_tenants(admin, numbers, database):
    relation = ids_of(database, numbers).relation_id
    reader = admin.principal(numbers.name)
    with database.transaction(force_rollback=True):
        database.execute(
            "INSERT INTO grants (scope_id, role_key, role, privileges)"
            " SELECT %s, 'tenant' || n, 'tenant' || n, 1 FROM generate_series(1, 300) n",
            [relation],
        )
        database.execute("SET LOCAL enable_seqscan = off")  # as the daemon's sessions have it
        [(principal,)] = database.execute(
            "SELECT id FROM principals WHERE name = %s", [reader.name]
        )
        plan = database.execute(
            f"EXPLAIN ANALYZE SELECT * FROM current_stamp({principal}, {relation})"
        )
        text = "\n".join(line for (line,) in plan)
    assert re.search(r"Index Cond: .*scope_id.* AND .*role_key", text), text
    assert not re.search(r"Rows Removed by Filter: \d\d\d", text), text
