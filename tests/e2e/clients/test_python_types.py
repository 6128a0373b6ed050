"""Every type goes out of the Python package and back in unchanged.

`make test` runs this on the oldest PyArrow too. TARN_TEST_SEEDS=100 tries more nested types.
"""

import os
from random import Random

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

from arrays import KEYS, LEAVES, exactly, random_table, random_type
from python_client import python_client  # noqa: F401

pytestmark = pytest.mark.once

SEEDS = range(int(os.environ.get("TARN_TEST_SEEDS", "1")))
WAYS_OUT = {
    "arrow": lambda scan: scan.to_arrow(),
    "pandas": lambda scan: scan.to_pandas(),
    "pandas on arrow": lambda scan: scan.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda scan: scan.to_polars(),
    "lazy polars": lambda scan: scan.to_polars_lazy(),
    "duckdb": lambda scan: scan.to_duckdb(duckdb.connect()),
}


def every_field(random):
    """Each type alone, in a list, in a struct and on both sides of a map; then deeper ones."""
    kinds = [*LEAVES, *map(pa.list_, LEAVES), *(pa.struct({"a": kind}) for kind in LEAVES)]
    kinds += [pa.map_(kind if kind in KEYS else pa.string(), kind) for kind in LEAVES]
    kinds += [random_type(random, 3) for _ in range(40)]
    fields = [pa.field(f"c{number}", kind) for number, kind in enumerate(kinds)]
    return fields + [pa.field(f"r{number}", kind, False) for number, kind in enumerate(LEAVES)]


def without_nan_in_objects(data):
    """pandas has structs and maps as objects, and a NaN among those is written as NULL."""
    for index, field in enumerate(data.schema):
        is_object = pa.types.is_struct(field.type) or pa.types.is_map(field.type)
        if is_object and str(field.type).endswith(("float>", "double>")):
            values = pa.array(data[index].to_pylist(), field.type, from_pandas=True)
            data = data.set_column(index, field, values)
    return data


def differences(found, expected):
    return {
        field.name: str(field.type)
        for field in expected.schema
        if list(map(exactly, found[field.name])) != list(map(exactly, expected[field.name]))
    }


@pytest.mark.parametrize("way", WAYS_OUT)
@pytest.mark.parametrize("edges", [False, True], ids=["ordinary", "edges"])
@pytest.mark.parametrize("seed", SEEDS)
def test_every_type_goes_out_and_back_unchanged(client, space, seed, edges, way):
    random = Random(seed)
    data = random_table(random, every_field(random), 40, edges)
    source, copy = (client.create_table(f"{space}.{name}", data) for name in ("source", "copy"))
    source.append(data.slice(0, 25))
    source.append(data.slice(25))
    copy.append(WAYS_OUT[way](source.scan()))
    expected = without_nan_in_objects(data) if way == "pandas" else data
    assert differences(copy.scan().to_arrow(), expected) == {}


@pytest.mark.parametrize("way", WAYS_OUT)
def test_every_type_goes_out_and_back_with_no_rows_and_with_no_values(client, space, way):
    fields = [field for field in every_field(Random(0)) if field.nullable]
    table = client.create_table(f"{space}.t", pa.schema([("n", pa.int64()), *fields]))
    assert table.append(WAYS_OUT[way](table.scan())).rows_added == 0
    table.append({"n": [1]})
    table.append(WAYS_OUT[way](table.scan()))
    assert table.scan().to_arrow().to_pylist() == [{"n": 1} | {f.name: None for f in fields}] * 2


@pytest.mark.parametrize("way", WAYS_OUT)
def test_odd_names_go_out_and_back(client, space, way):
    row = {"": 1, "two\nlines": 2, "a": {"b": 3}, "a.b": 4, "*": 5, "^a$": 6}
    if way == "duckdb":
        del row[""]  # its columns cannot have that name
    table = client.create_table(f"{space}.t", [row])
    table.append(pa.Table.from_pylist([row]))
    table.append(WAYS_OUT[way](table.scan()))
    assert table.scan().to_arrow().to_pylist() == [row] * 2


def test_a_column_keeps_arrows_dtype_in_pandas_where_that_holds_its_values(client, space):
    kinds = [*LEAVES, *(pa.list_(kind) for kind in LEAVES if kind != pa.uuid())]
    kinds += [pa.struct({"a": kind}) for kind in LEAVES if "timestamp[ns" not in str(kind)]
    fields = [pa.field(f"c{number}", kind) for number, kind in enumerate(kinds)]
    data = random_table(Random(0), fields, 20, edges=False)
    data = data.append_column("big", [[2**63 - 1] * 20])
    data = data.append_column("edge", [[2**53, None] * 10])
    data = data.append_column("nan", [[float("nan"), 1.0] * 10])
    table = client.create_table(f"{space}.t", data)
    table.append(data)
    scan = table.scan()
    pd.testing.assert_frame_equal(scan.to_pandas(), scan.to_arrow().to_pandas())
