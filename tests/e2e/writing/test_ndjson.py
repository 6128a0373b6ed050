"""An append takes back every value and name that a read gives out as NDJSON."""

import json
import math
import struct
from decimal import Decimal
from random import Random

import pyarrow as pa
import pytest

from client import refused
from row_reads import get, lines, read

NDJSON = {"Content-Type": "application/x-ndjson"}
TEXTS = ["", "\0", "a\0b", "\1", "\1t", "\x010", "\\u0000", '"\\', "\n\u2028😀", "NaN", "-0", "hex"]
NAMES = ["", "\n", "a\r\n\tb", 'it\'s "x"', "調" * 255, "key", "hex", "rows", "f0", "%s"]


def integers(low, high, *special):
    edges = [n for n in (low, low + 1, low + 2, 0, high - 1, high, *special) if low <= n <= high]
    return lambda random: random.choice([random.choice(edges), random.randint(low, high)])


def floats(code):
    special = [math.nan, math.inf, -math.inf, -0.0, 0.0]
    return lambda random: random.choice(
        [random.choice(special), *struct.unpack(code, random.randbytes(struct.calcsize(code)))]
    )


def decimals(digits, scale):
    pick = integers(1 - 10**digits, 10**digits - 1)
    return lambda random: Decimal(f"{pick(random)}e-{scale}")


FIRST_WHOLE_DAY = -106751991 * 86400 * 10**6
MICROS = integers(FIRST_WHOLE_DAY, 2**63 - 1, -62135596800_000001, 253402300800_000000)
TICKS = {
    "us": lambda random: MICROS(random) if random.random() < 0.9 else 1 - 2**63,
    "ns": integers(-(2**63), 2**63 - 1),
}
LEAVES = {
    pa.bool_(): lambda random: random.random() < 0.5,
    **{pa.type_for_alias(f"uint{n}"): integers(0, 2**n - 1, 2**53) for n in (8, 16, 32, 64)},
    **{
        pa.type_for_alias(f"int{n}"): integers(-(2 ** (n - 1)), 2 ** (n - 1) - 1, -(2**53) - 1)
        for n in (8, 16, 32, 64)
    },
    pa.float32(): floats("f"),
    pa.float64(): floats("d"),
    **{pa.decimal128(*size): decimals(*size) for size in [(4, 0), (18, 5), (38, 0), (38, 38)]},
    pa.string(): lambda random: "".join(random.choices(TEXTS, k=random.randint(1, 2))),
    pa.binary(): lambda random: random.randbytes(random.randrange(4)),
    pa.date32(): integers(1 - 2**31, 2**31 - 1, -719163, -719529, 2932897),
    pa.time64("us"): integers(0, 86400 * 10**6),
    pa.time64("ns"): integers(0, 86400 * 10**9),
    **{pa.timestamp(unit, zone): TICKS[unit] for unit in TICKS for zone in (None, "UTC")},
}


def random_type(random, depth):
    kind = random.choice(["list", "map", "struct"]) if depth else None
    if kind == "list":
        return pa.list_(random_type(random, depth - 1))
    if kind == "map":
        key = random.choice([pa.string(), random_type(random, 0)])
        return pa.map_(key, random_type(random, depth - 1))
    if kind == "struct":
        return pa.struct({name: random_type(random, depth - 1) for name in random.sample(NAMES, 3)})
    return random.choice(list(LEAVES))


def random_value(random, kind):
    if random.random() < 0.1:
        return None
    if pa.types.is_map(kind):
        keys = [LEAVES[kind.key_type](random) for _ in range(random.randrange(4))]
        distinct = {"nan" if key != key else key: key for key in keys}.values()
        return [(key, random_value(random, kind.item_type)) for key in distinct]
    if pa.types.is_list(kind):
        return [random_value(random, kind.value_type) for _ in range(random.randrange(3))]
    if pa.types.is_struct(kind):
        return {field.name: random_value(random, field.type) for field in kind}
    return LEAVES[kind](random)


def plain(scalar):
    """Times as counts, which Python's own cannot all hold, and floats as text, for NaN and -0."""
    if not scalar.is_valid:
        return None
    if pa.types.is_struct(scalar.type):
        return [(field.name, plain(scalar[i])) for i, field in enumerate(scalar.type)]
    if pa.types.is_nested(scalar.type):
        return [plain(item) for item in scalar.values]
    return scalar.value if pa.types.is_temporal(scalar.type) else repr(scalar.as_py())


def assert_round_trip(table, copy, data):
    response = get(table, format="ndjson")
    assert response.ok, response.text
    copy.call("append", response.content, headers=NDJSON)
    again = read(copy)
    assert again.column_names == data.column_names
    for name in data.column_names:
        assert [*map(plain, again[name])] == [*map(plain, data[name])], data[name].type


@pytest.mark.parametrize("seed", range(4))
def test_every_value_goes_out_and_comes_back(unborn, make_table, seed):
    random = Random(seed)
    nested = {name: random_type(random, random.randint(1, 3)) for name in NAMES}
    kinds = nested if seed else {str(kind): kind for kind in LEAVES}
    data = pa.table(
        {n: pa.array([random_value(random, k) for _ in range(80)], k) for n, k in kinds.items()}
    )
    unborn.append(data, create=True)
    copy = make_table(unborn.describe()["columns"], inline_limit=2**20 * (seed % 2))
    assert_round_trip(unborn, copy, data)


@pytest.mark.parametrize(
    ("kind", "value"), [("date", "-5877641-06-23"), ("timestamptz", "-290308-12-21T23:59:59Z")]
)
def test_a_time_that_no_worker_could_read_back_is_refused(make_table, kind, value):
    refused(
        make_table({"v": kind}).send("append", {"v": value}), 400, "invalid_row", "out of range"
    )


def test_a_map_whose_one_key_is_a_control_character_is_no_number(make_table):
    table = make_table({"m": "map<string,string>"})
    rows = [{"m": {key: "5"}} for key in ("\1", "\1t", "\0")]
    table.insert(*rows)
    assert lines(table) == rows


def test_such_values_can_be_keys_and_be_searched_for(make_table):
    table = make_table({"s": "string", "at": "timestamptz", "n": "int32"})
    table.insert({"s": "a", "at": "infinity"}, {"s": "a\0", "at": "-0043-03-15"}, {"s": "a\0b"})
    assert table.do("upsert", key=["s"], rows=[{"s": "a\0b", "n": 1}])["rows_deleted"] == 1
    assert table.do("update", filter="at = 'infinity'", set={"s": "\0"})["rows_added"] == 1
    assert lines(table, filter="at < '0001-01-01'", columns="s") == [{"s": "a\0"}]
    equal = {"op": "=", "column": "s", "value": "a\0"}
    assert table.do("erase", filter=equal)["rows_deleted"] == 1
    assert sorted(table.values("s")) == ["\0", "a\0b"]


def test_a_nul_cuts_nothing_else_short(admin, make_table):
    table = make_table({"s": "string", "n": "int32"})
    refused(table.send("append", {"n": "1\0"}), 400, "invalid_row", '"n"')
    refused(table.send("append", {"s\0": "x"}), 400, "invalid_row", "no column")
    refused(table.attempt("delete", filter="true\0 AND false"), 400, "invalid_json", "u0000")
    append = table.op("append", rows=[])
    refused(admin.try_commit(append, message="a\0"), 400, "invalid_json", "message", "u0000")
    for kind, default in ("string", "a\0"), ("date", "infinity"):
        column = {"name": "x", "type": kind, "default": default}
        refused(table.attempt("add_column", column=column), 400, "invalid_request", "default")


@pytest.mark.parametrize("name", NAMES[:5], ids=range(5))
def test_an_odd_name_serves_wherever_a_column_is_named(admin, make_table, name):
    table, quoted = make_table({"n": "int32"}), '"' + name.replace('"', '""') + '"'
    table.do("add_column", column={"name": name, "type": "int32"})
    table.do("set_cluster_by", cluster_by=[name])
    table.insert({"n": 1, name: 1}, {"n": 2, name: 2})
    table.append(dict.fromkeys(["n", name], pa.array([3], pa.int32())))
    assert table.do("upsert", key=[name], rows=[{"n": 4, name: 1}])["rows_deleted"] == 1
    table.do("update", filter=f"{quoted} = 2", set={name: 5})
    table.policy(f"{quoted} > 1")
    table.policy(table.get("policies/own")["using"])
    reader = table.by(admin.principal(table.name))
    assert sorted(reader.values(name)) == [3, 5]
    assert lines(reader, columns=json.dumps([name]), filter="n = 2") == [{name: 5}]
    table.do("rename_column", column=name, to="m")
    table.do("rename_column", column="n", to=name)
    assert sorted(table.values(name)) == [2, 3, 4]


@pytest.mark.parametrize(("name", "cause"), [("調" * 342, "1024 bytes"), ("\x1b[2J", "control")])
def test_other_names_are_refused(numbers, name, cause):
    column = {"name": name, "type": "int32"}
    refused(numbers.attempt("add_column", column=column), 400, "invalid_request", cause)


def test_an_empty_batch_adds_nothing_on_every_operation(numbers):
    nothing = get(numbers, format="ndjson").content
    assert nothing == b""
    numbers.insert({"n": 1})
    for body in nothing, [], {"rows": []}:
        assert numbers.call("append", body)["rows"] == 0
    assert numbers.call("append", b"\n", headers=NDJSON)["rows"] == 0
    numbers.call("append?stream=s&from=0&to=7", nothing)
    assert numbers.get("streams/s")["position"] == 7
    for op, members in (
        ("append", {}),
        ("upsert", {"key": ["n"]}),
        ("overwrite", {"filter": "false"}),
    ):
        result = numbers.do(op, rows=[], **members)
        assert (result["rows_added"], result["rows_deleted"]) == (0, 0)
    assert numbers.values("n") == [1]
    assert numbers.do("overwrite", rows=[])["rows_deleted"] == 1


def test_an_empty_body_that_is_meant_for_a_file_is_refused(numbers, unborn):
    as_parquet = {"Content-Type": "application/vnd.apache.parquet"}
    refused(numbers.send("append", b"", headers=as_parquet), 400, "invalid_parquet", "is empty")
    refused(unborn.send("append?create=true", b""), 400, "invalid_parquet", "is empty")
