"""Namespaces, tables, names and types."""

import datetime as dt
import uuid
from decimal import Decimal
from urllib.parse import quote

import pyarrow as pa
import pytest

from client import refused, unique
from tables import rows

UTC_TIME = dt.datetime(2024, 2, 29, 12, 30, 1, 999999, tzinfo=dt.UTC)
POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
TYPES = {
    "boolean": pa.array([True, False, None]),
    **{
        f"int{n}": pa.array([-(2 ** (n - 1)), 2 ** (n - 1) - 1, None], f"int{n}")
        for n in (8, 16, 32, 64)
    },
    **{f"uint{n}": pa.array([0, 2**n - 1, None], f"uint{n}") for n in (8, 16, 32, 64)},
    "float": pa.array([-0.0, float("nan"), None], pa.float32()),
    "double": pa.array([5e-324, float("-inf"), None]),
    "decimal(4,2)": pa.array([Decimal("-99.99"), Decimal("0.01"), None], pa.decimal128(4, 2)),
    "decimal(38,0)": pa.array([10**38 - 1, 1 - 10**38, None], pa.decimal128(38, 0)),
    "string": pa.array(["", "naïve \0 😀", None]),
    "binary": pa.array([b"\xff\0", b"", None]),
    "uuid": pa.array([uuid.UUID(int=1).bytes, b"\xff" * 16, None], pa.uuid()),
    "date": pa.array([dt.date.min, dt.date.max, None]),
    "time": pa.array([dt.time.min, dt.time.max, None]),
    "time_ns": pa.array([1, 86399999999999, None], pa.time64("ns")),
    "timestamp": pa.array([dt.datetime.min, dt.datetime.max, None]),
    "timestamp_ns": pa.array([-1, 1700000000123456789, None], pa.timestamp("ns")),
    "timestamptz": pa.array([UTC_TIME, UTC_TIME.replace(year=1000, day=1), None]),
    "timestamptz_ns": pa.array([-1, 1700000000123456789, None], pa.timestamp("ns", "UTC")),
    "struct<x:int32,tags:list<string>>": pa.array([{"x": 1, "tags": ["a", None]}, {}, None], POINT),
    "list<struct<x:int32,tags:list<string>>>": pa.array(
        [[{"x": 1}, None], [], None], pa.list_(POINT)
    ),
    "map<string,list<int64>>": pa.array(
        [[("k", [1]), ("", None)], [], None], pa.map_(pa.string(), pa.list_(pa.int64()))
    ),
}


@pytest.mark.parametrize("kind", TYPES)
def test_every_type_survives_an_extract(admin, make_table, kind):
    table = make_table({"keep": "boolean", "v": kind})
    values = TYPES[kind]
    data = pa.table({"keep": [True] * 3 + [False] * 3, "v": pa.concat_arrays([values, values])})
    table.append(data)
    table.policy("keep")

    found = table.by(admin.principal(table.name)).read()
    assert rows(found) == rows(data.slice(0, 3))
    assert found.schema.field("v").type == values.type or pa.types.is_nested(values.type)


@pytest.mark.parametrize("kind", TYPES)
def test_a_table_made_from_a_file_has_its_types(make_table, unborn, kind):
    unborn.append({"v": TYPES[kind]}, create=True)
    assert unborn.describe()["columns"] == make_table({"v": kind}).describe()["columns"]


def test_a_description_can_be_sent_back_as_a_definition(admin, make_table):
    element = {
        "type": "map",
        "key": "string",
        "value": {"type": "DECIMAL( 9 , 2 )", "nullable": False},
    }
    fields = [{"name": "a.b", "type": "list", "element": element}]
    table = make_table(
        [{"name": "S", "type": "struct", "fields": fields}, {"name": "K", "type": "date"}],
        cluster_by=["k"],
    )
    described = table.describe()

    value = described["columns"][0]["fields"][0]["element"]["value"]
    assert value == {"id": 5, "name": "value", "type": "decimal(9,2)", "nullable": False}
    assert described["cluster_by"] == ["K"]
    assert make_table(described["columns"]).describe()["columns"] == described["columns"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "nodot"}, "namespace.table"),
        ({"columns": []}, "at least one column"),
        ({"columns": [{"name": "a", "type": "varchar"}]}, 'columns[0]: unknown type "varchar"'),
        ({"columns": [{"name": "a", "type": "decimal(39,0)"}]}, "p from 1 to 38"),
        ({"columns": [{"name": "a", "type": "list"}]}, "element"),
        ({"columns": [{"name": "a", "type": "map<string>"}]}, "value"),
        ({"columns": [{"name": "a", "type": "struct", "fields": []}]}, "at least one field"),
        ({"columns": [{"name": "a", "type": "int8", "element": "int8"}]}, '"element" does not go'),
        ({"columns": [{"name": "a", "type": "list<" * 30 + "int8" + ">" * 30}]}, "nest at most"),
        ({"columns": [{"name": "é", "type": "int8"}, {"name": "É", "type": "int8"}]}, "twice"),
        ({"columns": [{"name": "a\x1b[2J", "type": "int8"}]}, "control characters"),
        ({"columns": [{"name": "a", "type": "int8", "nulable": True}]}, 'unknown field "nulable"'),
        ({"columns": [{"name": f"c{i}", "type": "int8"} for i in range(4097)]}, "at most 4096"),
        ({"cluster_by": ["b"]}, '"b" is not a column'),
        ({"verify": "some"}, '"verify"'),
        ({"row_security": "yes"}, '"row_security" must be true or false'),
    ],
)
def test_a_bad_definition_is_refused(admin, unborn, change, cause):
    body = {"name": unborn.name, "columns": [{"name": "a", "type": "int8"}]} | change
    refused(admin.send("POST", "/v1/tables", body), 400, "invalid_request", cause)
    refused(admin.send("GET", unborn.path), 404, "not_found")


def test_names_keep_their_case_and_match_without_it(admin, space):
    table = admin.create(f"{space.upper()}.Straße", {"n": "int64"})
    assert table.describe()["name"] == f"{space}.Straße"
    assert admin.table(f"{space}.STRASSE").describe()["name"] == f"{space}.Straße"

    again = {"name": f"{space}.strasse", "columns": [{"name": "n", "type": "int64"}]}
    refused(admin.send("POST", "/v1/tables", again), 409, "already_exists")
    refused(admin.send("POST", "/v1/namespaces", {"name": space.upper()}), 409, "already_exists")


@pytest.mark.parametrize(
    "name", ["a'b", "a*", "*", 'a"; DROP', "a/b?c#%41", "x.y", "%s%n", "c1", "file_row_number"]
)
def test_names_stay_names(admin, space, name):
    table = admin.create(f"{space}.{name}", {"user.ssn": "string", name: "int64", "f0": "int64"})
    neighbour = admin.create(f"{space}.ab", {"n": "int64"})
    table.append({"user.ssn": ["mine", "hidden"], name: [1, 2], "f0": [2, 1]})
    quoted = '"' + name.replace('"', '""') + '"'
    table.policy(f"""{quoted} = 1 AND "user.ssn" <> 'x'""", name)

    reader = admin.principal(table.name)
    assert table.by(reader).read().to_pylist() == [{"user.ssn": "mine", name: 1, "f0": 2}]
    refused(neighbour.by(reader).send("plan"), 404, "not_found")


def test_listings_come_in_pages(admin):
    # "-" sorts before ".", so whole names would be in another order than namespaces are.
    prefix = unique("list")
    spaces = [prefix, f"{prefix}-b", f"{prefix}z"]
    names = [f"{space}.{table}" for space in spaces for table in ("A", "b.x", "c")]
    reader = admin.principal()
    for space in spaces:
        admin.call("POST", "/v1/namespaces", {"name": space})
        admin.grant(reader.name, space, "select")
    for name in reversed(names):
        admin.create(name, {"n": "int64"})

    def listed(path, field, key="name"):
        return [[item[key] for item in page] for page in reader.pages(path, field)]

    assert listed("/v1/namespaces?page_size=2", "namespaces") == [spaces[:2], spaces[2:]]
    assert listed("/v1/tables?page_size=4", "tables") == [names[:4], names[4:8], names[8:]]
    assert listed(f"/v1/tables?page_size=3&namespace={spaces[1]}", "tables") == [names[3:6]]

    cursor = reader.call("GET", "/v1/tables?page_size=1")["next"]
    refused(admin.send("GET", f"/v1/tables?cursor={cursor}"), 400, "invalid_request", "cursor")
    refused(admin.send("GET", "/v1/tables?page_size=0"), 400, "invalid_request", "page_size")


def test_a_renamed_table_keeps_its_rows_grants_and_policies(admin, numbers):
    numbers.append({"n": [1, 2]})
    numbers.policy("n = 1")
    reader = admin.principal(numbers.name)
    upload = numbers.upload({"n": [3]})
    elsewhere = admin.call("POST", "/v1/namespaces", {"name": unique("space")})["name"]

    renamed = admin.table(numbers.call("rename", {"to": f"{elsewhere}.new"})["name"])
    refused(numbers.send("append", {"uploads": [upload]}), 404, "not_found")
    renamed.call("append", {"uploads": [upload]})
    assert renamed.values("n") == [1, 2, 3]
    assert renamed.by(reader).values("n") == [1]
    assert [c["operation"] for c in renamed.history()] == ["append", "rename", "append", "create"]


def test_a_rename_can_change_the_case_but_not_take_a_name(space, numbers, make_table):
    taken = make_table({"n": "int64"})
    refused(numbers.send("rename", {"to": taken.name}), 409, "already_exists")
    refused(numbers.send("rename", {"to": "nowhere.t"}), 404, "not_found", "nowhere")
    loud = numbers.name.removeprefix(space).upper()
    assert numbers.call("rename", {"to": space + loud})["name"] == space + loud


def test_a_new_table_inherits_nothing_from_a_dropped_one(admin, numbers):
    numbers.append({"n": [1]})
    reader, upload = admin.principal(numbers.name), numbers.upload({"n": [2]})
    assert admin.call("DELETE", numbers.path)["version"] == admin.version()
    refused(numbers.send("plan"), 404, "not_found")

    admin.create(numbers.name, {"n": "int64"})
    numbers.append({"n": [3]})
    assert numbers.values("n") == [3]
    refused(numbers.by(reader).send("plan"), 404, "not_found")
    refused(numbers.send("append", {"uploads": [upload]}), 404, "not_found", "upload")


def test_a_namespace_is_renamed_with_its_tables_and_dropped_without(admin, space, numbers):
    numbers.append({"n": [1]})
    refused(admin.send("DELETE", f"/v1/namespaces/{space}"), 409, "not_empty")

    new = unique("New Space")
    assert admin.call("POST", f"/v1/namespaces/{space}/rename", {"to": new})["name"] == new
    path = f"/v1/namespaces/{quote(new)}"
    refused(numbers.send("append", b"PAR1"), 404, "not_found")
    moved = admin.table(numbers.name.replace(space, new))
    assert moved.values("n") == [1]

    admin.call("DELETE", moved.path)
    assert admin.call("GET", path)["name"] == new
    admin.call("DELETE", path)
    refused(admin.send("GET", path), 404, "not_found")


@pytest.mark.parametrize("name", ["", "a.b", "*", "x" * 256, "a\nb"])
def test_a_bad_namespace_name_is_refused(admin, name):
    refused(admin.send("POST", "/v1/namespaces", {"name": name}), 400, "invalid_request", "name")
