"""Schema evolution, one change at a time. test_model.py mixes them."""

import pyarrow as pa
import pytest

from client import refused
from reader import ACCEPT
from tables import parquet

NESTED = {
    "id": "int32!",
    "s": "struct<a:int8,b:string>",
    "items": "list<struct<price:float>>",
    "m": "map<struct<x:int8,y:int8>,int8>",
    "s.a": "string",
}


def ids(table, **options):
    return [file["id"] for file in table.plan(**options)["files"]]


def test_a_change_touches_no_file_and_a_nullable_column_forces_no_extract(admin, numbers):
    numbers.append({"n": [1]})
    original, built = ids(numbers), admin.metric("tarn_extracts_built_total")
    admin.commit(
        numbers.op("add_column", column={"name": "m", "type": "string"}, first=True),
        numbers.op("set_comment", column="n", comment="it's \x1b"),
        numbers.op("set_comment", comment="all numbers"),
        numbers.op("set_cluster_by", cluster_by=["M"]),
    )
    assert (ids(numbers), numbers.rows()) == (original, [{"m": None, "n": 1}])
    assert (ids(numbers, filter="m = 'x'"), ids(numbers, filter="m IS NULL")) == ([], original)

    numbers.do("rename_column", column="m", to="label")
    numbers.do("rename_column", column="n", to="number")
    assert ids(numbers, accept=ACCEPT) == original
    assert admin.metric("tarn_extracts_built_total") == built
    described = numbers.describe()
    assert (described["schema_version"], described["cluster_by"]) == (4, ["label"])
    assert (described["comment"], described["columns"][1]["comment"]) == (
        "all numbers",
        "it's \x1b",
    )
    numbers.do("set_comment", comment=None)
    assert "comment" not in numbers.describe()


def test_a_default_fills_old_files_and_later_writes_but_not_a_null(numbers):
    numbers.append({"n": [1]})
    numbers.do("add_column", column={"name": "m", "type": "int64", "default": 7})
    numbers.append({"n": [2]})
    numbers.insert({"n": 3}, {"n": 4, "m": None})
    for accept in ([], ACCEPT):
        assert {r["n"]: r["m"] for r in numbers.rows(accept=accept)} == {1: 7, 2: 7, 3: 7, 4: None}
    assert ids(numbers, filter="m = 8") == []
    assert numbers.do("delete", filter="m = 7")["rows_deleted"] == 3


def test_a_filter_at_an_old_version_is_bound_to_that_versions_names(admin, make_table):
    table = make_table({"a": "int64", "b": "int64"})
    old = table.append({"a": [1], "b": [2]})["version"]
    admin.commit(*(table.op("rename_column", column=c, to=to) for c, to in ("at", "ba", "tb")))
    table.do("rename_column", column="b", to="c")

    assert table.rows(filter="a = 1", version=old) == [{"a": 1, "b": 2}]
    assert (table.rows(filter="a = 1"), table.rows(filter="a = 2")) == ([], [{"c": 1, "a": 2}])
    refused(table.send("plan", {"filter": "c = 1", "version": old}), 400, "invalid_filter", '"c"')
    refused(table.send("plan", {"filter": "b = 1"}), 400, "invalid_filter", '"b"')


def test_a_column_added_again_does_not_get_the_dropped_ones_values(admin, make_table):
    table = make_table({"n": "int64", "x": "int64"})
    table.append({"n": [1], "x": [5]})
    table.insert({"n": 2, "x": 5})
    table.do("drop_column", column="x")
    table.do("add_column", column={"name": "x", "type": "int64"})
    for accept in ([], ACCEPT):
        assert [row["x"] for row in table.rows(accept=accept)] == [None, None]
    assert ids(table, filter="x = 5") == []


def test_a_float_widened_to_a_double_keeps_its_value(make_table):
    table = make_table({"v": "float"})
    table.append({"v": pa.array([0.1], pa.float32())})
    table.insert({"v": 0.1})
    table.do("add_column", column={"name": "d", "type": "float", "default": 0.1})
    for name in "vd":
        table.do("widen_column", column=name, to="double")
    exact = 0.10000000149011612
    for accept in ([], ACCEPT):
        assert (
            table.rows(filter="v > 0.1 AND d > 0.1", accept=accept)
            == [{"v": exact, "d": exact}] * 2
        )


def test_nested_fields_change_by_path(admin, make_table):
    table = make_table(NESTED)
    table.insert({"id": 1, "s": {"a": 1, "b": "x"}, "items": [{"price": 2.5}, None], "s.a": "top"})
    table.insert({"id": 2, "m": [[{"x": 1, "y": 2}, 3]]})
    admin.commit(
        table.op("rename_column", column="s.a", to="dotted"),
        table.op("widen_column", column="s.a", to="int64"),
        table.op("drop_column", column=["S", "b"]),
        table.op("add_column", parent="s", column={"name": "c", "type": "int8", "default": 9}),
        table.op("move_column", column="s.c", first=True),
        table.op("rename_column", column="items.element.price", to="cost"),
        table.op("rename_column", column="m.key.x", to="z"),
        table.op("widen_column", column="m.value", to="decimal(5,0)"),
        table.op("make_nullable", column="id"),
    )
    table.insert({"s": {"a": 2**40}})
    assert [list(row.values()) for row in table.rows()] == [
        [1, {"c": 9, "a": 1}, [{"cost": 2.5}, None], None, "top"],
        [2, None, None, [({"z": 1, "y": 2}, 3)], None],
        [None, {"c": 9, "a": 2**40}, None, None, None],
    ]


def test_a_running_writer_is_not_broken_by_a_rename(admin, make_table):
    table = make_table({"a": "int64", "b": "int64"})
    upload = table.upload({"a": [1], "b": [2]})
    admin.commit(*(table.op("rename_column", column=c, to=to) for c, to in ("at", "ba", "tb")))
    table.call("append", {"uploads": [upload]})
    table.call("append?schema_version=1", parquet({"a": [1], "b": [2]}))
    table.call("append", {"rows": [{"a": 1, "b": 2}], "schema_version": 1})
    table.insert({"b": 1, "a": 2})
    assert table.rows() == [{"b": 1, "a": 2}] * 4
    refused(table.send("append?schema_version=3", []), 400, "invalid_request", "schema_version")


def test_a_column_and_the_upload_that_fills_it_go_in_one_commit(admin, numbers):
    upload = numbers.upload({"n": [1], "m": ["x"]})
    admin.commit(
        numbers.op("add_column", column={"name": "m", "type": "string"}),
        numbers.op("append", uploads=[upload]),
    )
    assert numbers.rows() == [{"n": 1, "m": "x"}]


def test_an_old_upload_must_have_what_a_restore_has_made_required(make_table):
    table = make_table({"n": "int64", "m": "int64!"})
    created = table.describe()["version"]
    table.do("drop_column", column="m")
    upload = table.upload({"n": [1]})
    table.do("restore", version=created)
    refused(table.send("append", {"uploads": [upload]}), 400, "schema_mismatch", '"m"')


def test_a_dropped_columns_bytes_never_reach_a_restricted_reader(admin, make_table):
    table = make_table({"owner": "string", "secret": "string"}, verify="full")
    table.append(parquet({"owner": ["a"], "secret": ["MARKER"]}, compression="none"))
    table.policy("owner = 'a'")
    reader = table.by(admin.principal(table.name))
    assert b"MARKER" in reader.client.download(reader.plan()["files"][0])
    table.do("drop_column", column="secret")
    for plan in (reader.plan(accept=ACCEPT), reader.call("changes", {"from": 0, "accept": ACCEPT})):
        [file] = plan["files"]
        assert b"MARKER" not in reader.client.download(file)


def test_a_policy_follows_its_column_and_keeps_it(admin, numbers):
    old = numbers.append({"n": [1, 2]})["version"]
    numbers.do("add_column", column={"name": "open", "type": "boolean", "default": True})
    numbers.policy("n = 1 AND open")
    numbers.do("rename_column", column="n", to="number")
    reader = numbers.by(admin.principal(numbers.name, ["select", "alter"]))
    assert (reader.rows(), reader.rows(version=old)) == ([{"number": 1, "open": True}], [{"n": 1}])

    refused(numbers.attempt("drop_column", column="open"), 400, "invalid_request", '"own"')
    refused(numbers.attempt("restore", version=old), 400, "invalid_request", '"own"')
    assert "own" not in reader.attempt("drop_column", column="open").json()["detail"]


@pytest.mark.parametrize(
    ("op", "members", "cause"),
    [
        ("add_column", {"column": {"name": "ID", "type": "int8"}}, "named twice"),
        ("add_column", {"column": {"name": "x", "type": "int8", "nullable": False}}, "default"),
        ("add_column", {"column": {"name": "x", "type": "int8", "default": 300}}, "out of range"),
        ("add_column", {"column": {"name": "x", "type": "list<int8>", "default": []}}, "default"),
        ("add_column", {"column": {"name": "x", "type": "int8"}, "parent": "items"}, "no struct"),
        ("add_column", {"column": {"name": "x", "type": "int8"}, "after": "nope"}, "nope"),
        (
            "add_column",
            {"column": {"name": "x", "type": "list<" * 23 + "int8" + ">" * 23}, "parent": "s"},
            "nest",
        ),
        ("drop_column", {"column": "nope"}, 'unknown column "nope"'),
        ("drop_column", {"column": "s.nope"}, 'no field "nope"'),
        ("drop_column", {"column": []}, "array of names"),
        ("drop_column", {"column": 1}, "array of names"),
        ("drop_column", {"column": "id"}, "set_cluster_by"),
        ("drop_column", {"column": "items.element"}, "no struct"),
        ("drop_column", {"column": "items.element.price"}, "at least one field"),
        ("drop_column", {"column": "m.key.x"}, "keys of a map"),
        ("make_nullable", {"column": "m.key"}, "keys of a map"),
        ("rename_column", {"column": "id", "to": "S"}, "named twice"),
        ("rename_column", {"column": "id", "to": "a\x1bb"}, "control"),
        ("move_column", {"column": "id"}, '"first"'),
        ("move_column", {"column": "id", "after": "ID"}, "another column"),
        ("widen_column", {"column": "id", "to": "int16"}, "cannot be widened"),
        ("widen_column", {"column": "id", "to": "uint64"}, "cannot be widened"),
        ("widen_column", {"column": "id", "to": "double"}, "cannot be widened"),
        ("widen_column", {"column": "id", "to": "decimal(20,2)"}, "cannot be widened"),
        ("widen_column", {"column": "items", "to": "list<int8>"}, "cannot be widened"),
        ("set_comment", {"column": "id"}, '"comment" is required'),
        ("set_comment", {"comment": "x" * 5000}, "at most"),
        ("set_cluster_by", {"cluster_by": ["s"]}, "nested"),
        ("set_options", {"verify": "some"}, '"footer" or "full"'),
    ],
)
def test_a_bad_change_is_refused_with_its_cause(make_table, op, members, cause):
    table = make_table(NESTED, cluster_by=["id"])
    before = table.describe()
    refused(table.attempt(op, **members), 400, "invalid_request", cause)
    assert table.describe() == before
