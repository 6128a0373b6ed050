"""Files as their writers save them by default, and files that differ from their table."""

import datetime as dt
import io
import os
import subprocess
import sys
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import footers
from client import refused
from row_reads import lines
from tables import parquet, rows

COLUMNS = {
    "id": "int64!",
    "kind": "string",
    "unset": "date",
    "at": "timestamptz",
    "tags": "list<int32>",
}
AT = dt.datetime(2024, 5, 6, 7, 8, 9, 123456, tzinfo=dt.UTC)
EXPECTED = [
    {"id": 1, "kind": "a", "unset": None, "at": AT, "tags": []},
    {"id": 3, "kind": "b", "unset": None, "at": None, "tags": None},
]

SPARK_SCRIPT = """
import sys
from pyspark.sql import SparkSession
spark = (SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
         .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1")
         .config("spark.driver.bindAddress", "127.0.0.1").getOrCreate())
spark.sql('''
    SELECT id, kind, CAST(NULL AS string) AS unset, at, CAST(tags AS array<int>) AS tags,
           TIMESTAMP '9999-12-31 23:59:59Z' AS forever, map('k', named_struct('d', 1.50)) AS nested
    FROM VALUES (1, 'a', TIMESTAMP '2024-05-06 07:08:09.123456Z', array()), (3, 'b', NULL, NULL)
         AS t (id, kind, at, tags)
''').coalesce(1).write.parquet(sys.argv[1])
"""


def test_pandas(make_table):
    frame = pd.DataFrame(
        {
            "id": [1, 2, 3],
            "kind": pd.Categorical(["a", "z", "b"]),
            "unset": float("nan"),
            "at": pd.to_datetime([AT, AT, None]).as_unit("ns").tz_convert("Asia/Tokyo"),
            "tags": [[], [], None],
        },
        index=[7, 5, 11],
    )
    table = make_table(COLUMNS)
    table.append(frame[frame.id != 2].to_parquet())
    assert table.read().to_pylist() == EXPECTED


def test_a_table_made_from_pandas_leaves_out_only_row_numbers(unborn, admin):
    unborn.append(pd.DataFrame({"n": [1, 2, 3]}, index=[7, 5, 11]).to_parquet(), create=True)
    assert unborn.read().to_pydict() == {"n": [1, 2, 3]}

    labelled = admin.table(f"{unborn.name}2")
    labelled.append(pd.DataFrame({"n": [1]}, index=["x"]).to_parquet(), create=True)
    assert labelled.read().to_pydict() == {"n": [1], "__index_level_0__": ["x"]}


def test_polars(make_table):
    sink = io.BytesIO()
    pl.DataFrame(
        {
            "id": [1, 3],
            "kind": pl.Series(["a", "b"], dtype=pl.Categorical),
            "unset": [None, None],
            "at": [AT, None],
            "tags": [[], None],
            "clock": [dt.time(1, 2, 3, 4), None],
        }
    ).write_parquet(sink)
    table = make_table(COLUMNS | {"clock": "time"})
    table.append(sink.getvalue())
    assert table.read().drop_columns("clock").to_pylist() == EXPECTED
    assert table.values("clock") == [dt.time(1, 2, 3, 4), None]
    assert table.plan("id > 3")["files"] == []


def test_duckdb(make_table, tmp_path):
    path = tmp_path / "duck.parquet"
    duckdb.sql(f"""
        COPY (SELECT id, kind::ENUM('a', 'b') AS kind, NULL AS unset, "at", tags
              FROM (VALUES (1, 'a', TIMESTAMPTZ '{AT}', []), (3, 'b', NULL, NULL))
                   t (id, kind, "at", tags))
        TO '{path}'""")
    table = make_table(COLUMNS)
    table.append(path.read_bytes())
    assert table.read().to_pylist() == EXPECTED
    assert table.plan("id > 3")["files"] == []


@pytest.mark.java
@pytest.mark.once
def test_spark(make_table, unborn, tmp_path):
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
    command = [sys.executable, "-c", SPARK_SCRIPT, tmp_path / "out"]
    environment["PATH"] = f"{os.path.dirname(sys.executable)}:{environment['PATH']}"
    subprocess.run(command, check=True, cwd=tmp_path, env=environment)
    [path] = (tmp_path / "out").glob("*.parquet")
    assert footers.Footer(path.read_bytes()).metadata(3)[1][1] == 3, "no longer INT96"

    table = make_table(
        COLUMNS | {"forever": "timestamptz", "nested": "map<string,struct<d:decimal(9,3)>>"}
    )
    table.append(path.read_bytes())
    more = {
        "forever": dt.datetime(9999, 12, 31, 23, 59, 59, tzinfo=dt.UTC),
        "nested": [("k", {"d": Decimal("1.500")})],
    }
    assert table.read().to_pylist() == [row | more for row in EXPECTED]

    unborn.append(path.read_bytes(), create=True)
    assert unborn.values("at") == [AT, None]


def stamps(unit, *values, zone=None):
    return pa.array(values, pa.timestamp(unit, zone))


@pytest.mark.parametrize(
    ("values", "kind", "read_as", "options"),
    [
        (pa.array([-128, None], pa.int8()), "int64", pa.int64(), {}),
        (pa.array([2**32 - 1], pa.uint32()), "int64", pa.int64(), {}),
        (pa.array([2**31 - 1], pa.int32()), "double", pa.float64(), {}),
        (pa.array([-5], pa.int64()), "decimal(21,2)", pa.decimal128(21, 2), {}),
        (pa.array([0.1], pa.float32()), "double", pa.float64(), {}),
        (pa.array([Decimal("1.5")]), "decimal(30,9)", pa.decimal128(30, 9), {}),
        (pa.array(["é"]), "binary", pa.binary(), {}),
        (pa.array(["é".encode()]), "string", pa.string(), {}),
        (pa.array(['{"a": 1}'], pa.json_()), "string", pa.string(), {}),
        (stamps("ms", -1, 5), "timestamp", pa.timestamp("us"), {}),
        (stamps("ns", -1000, 5000), "timestamp", pa.timestamp("us"), {}),
        (stamps("ms", -1, zone="UTC"), "timestamptz_ns", pa.timestamp("ns", "UTC"), {}),
        (stamps("us", -1, 5), "timestamp_ns", pa.timestamp("ns"), {}),
        (
            stamps("ns", -1, 5),
            "timestamp_ns",
            pa.timestamp("ns"),
            {"use_deprecated_int96_timestamps": True},
        ),
        (
            stamps("us", -1, 5),
            "timestamptz",
            pa.timestamp("us", "UTC"),
            {"use_deprecated_int96_timestamps": True},
        ),
        (pa.array([5], pa.time32("ms")), "time_ns", pa.time64("ns"), {}),
        (
            pa.array([5], pa.time32("ms")),
            "time",
            pa.time64("us"),
            {"write_time_adjusted_to_utc": True},
        ),
        (
            pa.array([5], pa.time64("us")),
            "time_ns",
            pa.time64("ns"),
            {"write_time_adjusted_to_utc": True},
        ),
        (
            pa.array([[1, None]], pa.list_(pa.int8())),
            "list<int32>",
            pa.list_(pa.int32()),
            {"use_compliant_nested_type": False},
        ),
    ],
    ids=str,
)
def test_a_narrower_type_is_read_as_the_tables(make_table, values, kind, read_as, options):
    table = make_table({"v": kind})
    table.append(parquet({"v": values}, store_schema=False, **options))
    found = table.read()
    assert found["v"].type == read_as or pa.types.is_nested(read_as)
    plain = values.storage if isinstance(values, pa.ExtensionArray) else values
    assert rows(found) == rows(pa.table({"v": plain.cast(read_as)}))


def test_order_case_and_missing_columns_differ_at_any_depth(make_table):
    table = make_table(
        {
            "id": "int64",
            "gone": "string",
            "pets": "map<string,list<struct<name:string,age:int64,chip:uuid>>>",
        }
    )
    pet = pa.struct([("AGE", pa.int8()), ("Name", pa.string())])
    pets = [[("cats", [{"AGE": 3, "Name": "Tib"}, None]), ("dogs", None)], None]
    table.append({"PETS": pa.array(pets, pa.map_(pa.string(), pa.list_(pet))), "Id": [1, 2]})

    cats = [{"name": "Tib", "age": 3, "chip": None}, None]
    assert table.read().to_pylist() == [
        {"id": 1, "gone": None, "pets": [("cats", cats), ("dogs", None)]},
        {"id": 2, "gone": None, "pets": None},
    ]


@pytest.mark.parametrize("widened", [False, True], ids=["as written", "widened"])
def test_the_last_value_counts_where_a_map_repeats_a_key(make_table, widened):
    by_name, by_number = pa.map_(pa.string(), pa.int32()), pa.map_(pa.int32(), pa.int32())
    maps = [[("a", 1), ("b", 2), ("a", None), ("a", 3)], [("a", 4)], [], None]
    table = make_table(
        {
            "id": "int64",
            "m": "map<string,int32>",
            "deep": "list<map<string,int32>>",
            "numbered": "map<int32,int32>",
        }
    )
    table.append(
        {
            "id": [0, 1, 2, 3],
            "m": pa.array(maps, by_name),
            "deep": pa.array([[m, m] for m in maps], pa.list_(by_name)),
            "numbered": pa.array([[(7, 1), (7, 2)]] * 4, by_number),
        }
    )
    if widened:
        for column in ("m.value", "deep.element.value", "numbered.key"):
            table.do("widen_column", column=column, to="int64")
    expected = [
        {"id": id, "m": m, "deep": [m, m], "numbered": [{"key": 7, "value": 2}]}
        for id, m in enumerate([{"b": 2, "a": 3}, {"a": 4}, {}, None])
    ]
    assert lines(table) == expected
    table.do("update", filter="id = 0", set={"id": 9})
    assert lines(table) == [*expected[1:], expected[0] | {"id": 9}]


def test_another_order_or_a_missing_column_needs_no_copy(admin, make_table):
    table = make_table({"a": "int64", "b": "int64", "c": "string"})
    data = parquet({"b": [1], "a": [2]})
    table.append(data)
    assert [admin.download(file) for file in table.plan()["files"]] == [data]
    assert table.plan("c IS NOT NULL")["files"] == []


def nested(kind, *values):
    return {"v": pa.array(values, kind)}


MISFITS = {
    "an unknown column": ("int64", {"v": [1], "w": [1]}, 'no column "w"'),
    "an unknown field": ("struct<a:int64>", {"v": [{"b": 1}]}, 'no column "v.b"'),
    "a column twice": ("int64", {"v": [1], "V": [1]}, '"v" twice'),
    "another type": ("int64", {"v": ["1"]}, '"v" is int64 in the table but string in the file'),
    "a wider integer": ("int32", {"v": [1]}, "int32 in the table but int64"),
    "a signed integer": ("uint64", nested(pa.int8(), 1), "uint64 in the table but int8"),
    "too many bits for a double": ("double", {"v": [1]}, "double in the table but int64"),
    "more decimal places": ("decimal(9,1)", {"v": [Decimal("0.25")]}, "decimal(2,2) in the file"),
    "a list for a struct": ("struct<a:int64>", {"v": [[1]]}, "struct in the table but list"),
    "no zone": ("timestamptz", {"v": stamps("us", 1)}, "timestamptz in the table but timestamp"),
    "nanoseconds": ("timestamp", {"v": stamps("ns", 0, 1)}, '"v" has nanoseconds'),
    "nanoseconds in a list": (
        "list<time>",
        nested(pa.list_(pa.time64("ns")), [1]),
        '"v.element" has nano',
    ),
    "nanoseconds in INT96": (
        "timestamp",
        parquet({"v": stamps("ns", 1)}, use_deprecated_int96_timestamps=True),
        "has nanoseconds",
    ),
    "the year 9999": ("timestamp_ns", {"v": [dt.datetime.max]}, "outside the years"),
    "bytes that are not text": ("string", {"v": [b"\xff"]}, "not UTF-8"),
    "nulls": ("int64!", {"v": [1, None, None]}, '"v" is not nullable, but the file has 2 nulls'),
    "nulls and no statistics": (
        "int64!",
        parquet({"v": [1, None]}, write_statistics=False),
        "has nulls",
    ),
    "nothing but nulls": ("int64!", {"v": [None]}, "not nullable"),
    "a null list": ("list<int64>!", {"v": [[1], None]}, '"v" is not nullable'),
    "a false claim of only nulls": (
        "int64",
        footers.with_statistics(parquet({"v": ["x"]}), {footers.NULLS: 1}),
        "has values of another type",
    ),
}


@pytest.mark.parametrize("case", MISFITS)
def test_a_file_that_does_not_fit_changes_nothing(make_table, case):
    kind, data, cause = MISFITS[case]
    table = make_table({"v": kind})
    refused(table.send("append", parquet(data)), 400, "schema_mismatch", cause)
    refused(
        table.send("append", {"uploads": [table.upload(data)]}),
        400,
        "schema_mismatch",
        "uploads[0]",
        cause,
    )
    assert [commit["operation"] for commit in table.history()] == ["create"]


def test_a_required_column_cannot_be_missing(make_table):
    table = make_table({"a": "int64", "b": "int64!"})
    refused(
        table.send("append", parquet({"a": [1]})), 400, "schema_mismatch", 'lacks the column "b"'
    )


def test_a_required_field_may_be_absent_only_with_what_holds_it(make_table):
    field = {"name": "x", "type": "int64", "nullable": False}
    element = {"type": "struct", "fields": [field]}
    table = make_table([{"name": "v", "type": "list", "element": element}])

    table.append({"v": [[{"x": 1}, None], [], None]})
    bad = parquet({"v": [[{"x": 1}], [None, {"x": None}]]})
    refused(table.send("append", bad), 400, "schema_mismatch", '"v.element.x" is not nullable')
    assert table.describe()["rows"] == 3
