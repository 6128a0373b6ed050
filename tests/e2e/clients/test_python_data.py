"""What the Python package makes of the data that it is given, and of what it gives back.

`make test` runs this on the oldest PyArrow too.
"""

import datetime as dt
import io
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tarn
from footers import BINARY, MAX, STATISTICS, Footer
from python_client import python_client  # noqa: F401
from tables import parquet

pytestmark = pytest.mark.once

BIG, NAN = 2**53 + 1, float("nan")
CREATED_BY = 6  # in parquet.thrift


@pytest.fixture
def table_of(client, make_table):
    return lambda columns: client.table(make_table(columns).name)


def held(table):
    return table.scan().to_arrow().to_pydict()


def test_large_integers_beside_a_null_reach_pandas_unchanged(table_of):
    nested = {"l": "list<int64>", "s": "struct<n:int64>", "m": "map<string,int64>"}
    table = table_of({"i": "int64", "u": "uint64", "small": "int64"} | nested)
    table.append(
        [
            {"i": -BIG, "u": 2**64 - 1, "small": 1, "l": [BIG, None], "s": {"n": BIG}},
            {"s": {"n": None}, "m": {"a": BIG, "b": None}},
        ]
    )
    for options in ({}, {"split_blocks": True, "self_destruct": True}, {"types_mapper": {}.get}):
        frame = table.scan().to_pandas(**options)
        found = [frame.i[0], frame.u[0], frame.l[0][0], frame.s[0]["n"], frame.m[1][0][1]]
        assert list(map(int, found)) == [-BIG, 2**64 - 1, BIG, BIG, BIG]
        assert list(map(str, frame.dtypes)) == ["Int64", "UInt64", "float64", *["object"] * 3]
    assert table.scan().to_pandas(integer_object_nulls=True).i.tolist() == [-BIG, None]


def test_nan_in_a_frame_is_null_unless_the_column_takes_none(client, space):
    schema = pa.schema([("a", pa.float64()), pa.field("b", pa.float64(), False)])
    table = client.create_table(f"{space}.t", schema)
    table.append(pd.DataFrame({"a": [NAN], "b": [NAN]}))
    assert str(held(table)) == "{'a': [None], 'b': [nan]}"


def test_nan_beside_a_null_changes_the_dtype_only_where_pandas_would_confuse_them(table_of):
    point = "struct<x:double>"
    kept = {"s": point, "ls": f"list<{point}>", "m": "map<string,double>"}
    table = table_of(kept | {"sl": "struct<x:list<double>>"})
    points = [{"x": NAN}, {"x": None}]
    others = {"m": {"a": NAN, "b": None}, "sl": {"x": [NAN, None]}}
    table.append([{"s": points[0], "ls": points} | others, {"s": points[1]}])

    frame = table.scan().to_pandas()
    assert [str(frame[name].dtype) for name in kept] == ["object"] * 3
    assert str(list(frame.s)) == str(list(frame.ls[0])) == str(points)
    assert str(frame.m[0]) == "[('a', nan), ('b', None)]"
    assert str(frame.sl[0]) == "{'x': [nan, None]}"


def test_the_feed_leaves_columns_that_have_the_names_of_its_own(table_of):
    table = table_of({"_version": "int64", "__version": "string", "_change": "string"})
    mine = {"_version": -1, "__version": "mine", "_change": "too"}
    version = table.append([mine, mine | {"_version": -2}]).version
    feed = table.changes(0, filter="_version = -1")
    expected = [mine | {"__change": "insert", "___version": version}]
    assert feed.to_arrow().to_pylist() == feed.to_polars_lazy().collect().to_dicts() == expected

    feed = table.changes(0, filter="_version = -1", columns=["__version"])
    added = {"_change": "insert", "_version": version}
    assert feed.to_arrow().to_pylist() == [{"__version": "mine"} | added]


@pytest.mark.parametrize(
    "writer",
    [
        "Polars",
        "parquet-cpp-arrow version 10.0.1",
        "parquet-cpp-arrow version 12.0.0-SNAPSHOT",
        "parquet-mr version 1.9.0 (build 38262e2)",
    ],
)
def test_a_scan_skips_no_row_group_by_the_bounds_of_a_writer_that_errs(client, numbers, writer):
    footer = Footer(parquet({"n": [1, 9]}))
    footer.metadata()[STATISTICS][1][MAX] = [BINARY, (1).to_bytes(8, "little")]
    footer.root[CREATED_BY] = [BINARY, writer.encode()]
    numbers.append(bytes(footer))
    assert client.table(numbers.name).scan("n = 9").to_arrow().to_pylist() == [{"n": 9}]


def test_a_columns_name_does_not_choose_the_unit_of_int96(client, unborn):
    data = {"at": [dt.datetime(9999, 12, 31)], "wait_ns": [1]}
    unborn.append(parquet(data, use_deprecated_int96_timestamps=True), create=True)
    assert held(client.table(unborn.name)) == data


def test_int96_for_both_units_keeps_far_dates_and_nanoseconds(client, make_table):
    far, fine = pa.timestamp("us"), pa.timestamp("ns")
    pair, last = pa.struct({"far": far, "fine": fine}), 253_402_214_400 * 10**6  # 9999-12-31
    both = {"far": last, "fine": 1}
    data = pa.table(
        {
            "far": pa.array([0, last, None], far),
            "fine": pa.array([0, 1, None], fine),
            "s": pa.array([both, both, None], pair),
            "l": pa.array([[], [both, None], None], pa.list_(pair)),
            "m": pa.array([[], [(last, 1)], None], pa.map_(far, fine)),
        }
    )
    spelled = "struct<far:timestamp,fine:timestamp_ns>"
    nested = {"s": spelled, "l": f"list<{spelled}>", "m": "map<timestamp,timestamp_ns>"}
    table = make_table({"far": "timestamp", "fine": "timestamp_ns"} | nested)
    table.append(parquet(data, use_deprecated_int96_timestamps=True, row_group_size=2))
    for columns in (data.column_names, ["far"], ["fine"], ["l"]):
        found = client.table(table.name).scan(columns=columns).to_arrow()
        assert found.cast(data.select(columns).schema) == data.select(columns)


def test_an_upsert_whose_data_lacks_its_key_is_refused(table_of):
    table = table_of({"k": "int64", "n": "int64"})
    table.append([{"k": None, "n": 1}])
    for data in ({"n": [2]}, pd.DataFrame({"n": [2]}), pl.DataFrame({"n": [2]}), [{"n": 2}]):
        with pytest.raises(tarn.TarnError, match='"k"'):
            table.upsert(data, key="k")
    assert held(table) == {"k": [None], "n": [1]}


def test_a_named_index_is_a_column_once(table_of):
    table = table_of({"id": "int64", "s": "string"})
    frame = pd.DataFrame({"s": ["a", "b"]}, index=pd.RangeIndex(10, 30, 10, name="id"))
    table.append(frame)
    table.append(frame.set_index("s", append=True))
    table.append(frame.reset_index().set_index("s", drop=False))
    table.append(pa.Table.from_pandas(frame, preserve_index=True))
    with pytest.raises(ValueError, match=r"'id'.*preserve_index=True"):
        table.append(pa.Table.from_pandas(frame))
    assert held(table) == {"id": [10, 20] * 4, "s": ["a", "b"] * 4}


def test_an_index_with_an_empty_name_is_left_out_unless_the_table_has_it(table_of):
    without, with_it = table_of({"n": "int64"}), table_of({"n": "int64", "0": "int64"})
    for table in (without, with_it):
        table.append(pd.DataFrame({"n": [1]}, index=pd.Index([7], name=0)))
    assert (held(without), held(with_it)) == ({"n": [1]}, {"n": [1], "0": [7]})


@pytest.mark.parametrize(
    ("unit", "count", "other"),
    [("s", 1, "ns"), ("ms", 10**3, "us"), ("us", 10**6, "ms"), ("ns", 10**9, "us")],
)
def test_durations_keep_their_counts_in_the_columns_first_unit(table_of, unit, count, other):
    def frame(unit):
        return pd.DataFrame({"n": pd.Series([dt.timedelta(seconds=1), None]).dt.as_unit(unit)})

    table = table_of({"n": "int64"})
    table.append(frame(unit))
    table.append(frame(unit).astype("category"))
    table.append({"n": np.array([count, "NaT"], f"m8[{unit}]")})
    with pytest.raises(tarn.TarnError, match=rf"cast it to duration\[{unit}\]"):
        table.append(frame(other))
    table.append(table.scan().to_arrow())
    assert held(table) == {"n": [count, None] * 6}


def test_nested_durations_and_periods_show_the_server_their_units(table_of):
    def lists(unit):
        return pl.DataFrame({"l": pl.Series([[1]], dtype=pl.List(pl.Duration(unit)))})

    def periods(frequency):
        return pd.DataFrame({"p": pd.period_range("1971", periods=1, freq=frequency)})

    table = table_of({"l": "list<int64>", "p": "int64", "m": "map<string,int64>"})
    table.append(lists("ms"))
    table.append(periods("M"))
    table.append({"m": [{"k": pd.Timedelta(2001)}]})
    in_seconds = {"m": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.duration("s")))}
    for data, unit in [(lists("ns"), "ms"), (periods("D"), "M"), (in_seconds, "us")]:
        with pytest.raises(tarn.TarnError, match=rf"cast it to \w+\[{unit}\]"):
            table.append(data)
    expected = {"l": [[1], None, None], "p": [None, 12, None], "m": [None, None, [("k", 2)]]}
    assert held(table) == expected


def test_numpys_nanoseconds_in_json_rows_are_their_count(table_of):
    table = table_of({"n": "int64"})
    table.append([{"n": np.timedelta64(5, "ns")}])
    assert held(table) == {"n": [5]}


def test_a_path_is_not_data(table_of, tmp_path):
    """So no folder of Delta, Iceberg or Hive can be taken for its bare files."""
    pl.DataFrame({"n": [1], "day": [2]}).write_parquet(tmp_path / "hive", partition_by="day")
    for path in (tmp_path / "hive", f"{tmp_path}/hive"):
        with pytest.raises(TypeError, match="data is Arrow"):
            table_of({"n": "int64", "day": "int64"}).append(path)


def test_polars_text_goes_in_however_it_is_held(client, space, admin):
    words = ["a", None, "longer than a view holds"] * 1000
    frame = pl.DataFrame({"text": words}).with_columns(
        category=pl.col("text").cast(pl.Categorical),
        enum=pl.col("text").cast(pl.Enum(["unused", words[2], "a"])),
        bytes=pl.col("text").cast(pl.Binary),
    )
    frame = frame.with_columns(
        struct=pl.struct(pl.all()), list=pl.concat_list("category"), array=pl.concat_arr("text")
    )
    table = client.create_table(f"{space}.t", frame)
    table.append(frame)
    table.append(frame[1001:])
    frame.write_parquet(file := io.BytesIO())
    admin.table(table.name).append(file.getvalue())
    rows = frame.to_dicts()
    assert table.scan().to_arrow().to_pylist() == rows + rows[1001:] + rows


def test_arrows_other_layouts_go_in(client, space):
    lists = [[9], [1], None, [2, 3]]
    data = pa.table(
        {
            "view": pa.array(lists, pa.list_view(pa.int8())),
            "large": pa.array(lists, pa.large_list(pa.int8())),
            "fixed": pa.array([[9], [1], None, [2]], pa.list_(pa.int8(), 1)),
            "runs": pa.RunEndEncodedArray.from_arrays([2, 4], ["a", None]),
            "dictionary": pa.array([9, 1, None, 1]).dictionary_encode(),
            "json": pa.array(["9", "{}", None, "[]"], pa.json_()),
        }
    ).slice(1)
    table = client.create_table(f"{space}.t", data)
    table.append(data)
    assert held(table) == data.to_pydict()


def test_a_relation_of_duckdbs_own_goes_in(table_of):
    table = table_of({"sum": "int32", "price": "decimal(4,2)", "e": "string", "id": "uuid"})
    query = "SELECT sum(2) AS sum, 1.500 AS price, 'a'::ENUM('a') AS e, ?::UUID AS id"
    table.append(duckdb.connect().sql(query, params=[uuid.UUID(int=7)]))
    assert held(table) == {"sum": [2], "price": [1.5], "e": ["a"], "id": [uuid.UUID(int=7)]}


@pytest.mark.parametrize(
    ("kind", "fits", "stored", "too_much"),
    [
        ("decimal(4,2)", Decimal("1.2500"), Decimal("1.25"), Decimal("1.251")),
        ("decimal(4,2)", 99, Decimal(99), 100),
        ("decimal(38,18)", 19.99, Decimal("19.99"), 1e-300),
        ("decimal(4,2)", 0.3, Decimal("0.3"), 0.1 + 0.2),
        ("decimal(38,0)", 10**37, Decimal(10**37), 1e300),
        ("int8", 127, 127, 128),
        ("int8", 2.0, 2, 2.5),
        ("int8", Decimal("2.0"), 2, Decimal("2.5")),
        ("int8", Decimal(-128), -128, Decimal(2**64)),
        ("uint64", 2**64 - 1, 2**64 - 1, -1),
        ("int64", 2**63 - 1, 2**63 - 1, 2.0**63),
        ("float", 0.5, 0.5, 0.1),
        ("float", 2**24, 2.0**24, 2**24 + 1),
        ("double", 2**53, 2.0**53, BIG),
        ("uuid", str(uuid.UUID(int=7)), uuid.UUID(int=7), "seven"),
    ],
)
def test_a_value_that_fits_goes_in_at_any_depth_and_no_other(
    table_of, kind, fits, stored, too_much
):
    def row(value):
        return {"a": [value], "l": [[value]], "s": [{"x": value}], "m": [[("k", value)]]}

    nested = {"l": f"list<{kind}>", "s": f"struct<x:{kind}>", "m": f"map<string,{kind}>"}
    table = table_of({"a": kind} | nested)
    table.append(row(fits))
    for name, values in row(too_much).items():
        with pytest.raises(ValueError, match=f"the column '{name}"):
            table.append({name: values})
    assert held(table) == row(stored)


def test_a_table_is_made_from_a_list_of_dicts(client, space):
    rows = [
        {"n": 1, "late": None, "id": uuid.UUID(int=7), "s": {"a": [1]}},
        {"N": 2**64 - 1, "late": 0.5, "at": pd.Timestamp(1), "s": {"b": "x"}},
    ]
    table = client.create_table(f"{space}.t", rows)
    table.append(rows)
    assert held(table) == {
        "n": [1, 2**64 - 1],
        "late": [None, 0.5],
        "id": [uuid.UUID(int=7), None],
        "s": [{"a": [1], "b": None}, {"a": None, "b": "x"}],
        "at": [None, pd.Timestamp(1)],
    }
    with pytest.raises(TypeError, match="one or more rows"):
        client.create_table(f"{space}.none", [])


def test_data_is_fitted_to_the_columns_that_its_transaction_has_made(client, table_of):
    table = table_of({"old": "int8", "narrow": "int8", "s": "list<struct<a:int8>>"})
    spelled = {"name": "m", "type": "MAP<int8, struct<x: Decimal(4, 2), y list<uint8>>>"}
    written_out = {"name": "l", "type": "list", "element": "int16"}
    data = {
        "new": [1],
        "narrow": [1000],
        "s": [[{"a": 1, "b": 2}]],
        "n": [3],
        "m": [[(4, {"x": 5, "y": [6]})]],
        "l": [[7]],
    }
    with client.transaction() as tx:
        for column in ({"name": "n", "type": "int32"}, spelled, written_out):
            tx.operation("add_column", table.name, column=column)
        column = {"name": "b", "type": "int8"}
        tx.operation("add_column", table.name.upper(), column=column, parent="s.element")
        tx.operation("rename_column", table.name, column="OLD", to="new")
        tx.operation("widen_column", table.name, column=["narrow"], to="int16")
        tx.append(table.name, data)
    assert held(table) == data

    tx = client.transaction().operation("add_column", table.name, column={"type": "list<"})
    with pytest.raises(tarn.TarnError, match="column"):
        tx.append(table.name, data).commit()


def test_a_name_that_a_transaction_gives_again_means_the_new_column(client, table_of):
    table = table_of({"a": "int64", "b": "int64"})
    with client.transaction() as tx:
        tx.operation("drop_column", table.name, column="a")
        tx.operation("add_column", table.name, column={"name": "a", "type": "int64"})
        tx.append(table.name, {"a": [1], "b": [2]})
    assert held(table) == {"a": [1], "b": [2]}

    with client.transaction() as tx:
        for old, new in ("at", "ba", "tb"):
            tx.operation("rename_column", table.name, column=old, to=new)
        tx.overwrite(table.name, {"a": [3], "b": [4]})
    assert held(table) == {"a": [3], "b": [4]}
