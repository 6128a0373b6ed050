"""Spliced files read rightly, whoever wrote their chunks and whoever reads them."""

import io
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import footers
from inside import cost
from sources import WRITERS, check_readers, restrict
from tables import every_type, parquet, rows


@pytest.mark.parametrize("writer", WRITERS)
def test_each_reader_gets_each_writers_rows(unborn, tmp_path, writer):
    unborn.append(WRITERS[writer](tmp_path), create=True)
    for tenant, reader in restrict(unborn).items():
        check_readers(unborn.by(reader), tenant, tmp_path)


def test_every_type_survives_sorting_patching_and_being_absent(admin, unborn):
    data = every_type().append_column("tenant", [[1, 2, 1]])
    unborn.append(data, create=True)
    columns = unborn.describe()["columns"]
    unborn.policy("tenant = attr('tenant')")
    reader = unborn.by(admin.principal(unborn.name, tenant=1))
    assert rows(reader.read()) == rows(data.take([0, 2]))
    unborn.do("delete", filter="b IS NULL")
    assert rows(reader.read()) == rows(data.take([0]))

    # The NULLs that stand for an absent column have the types that a worker gives the column.
    twin = admin.create(f"{unborn.name}_twin", columns)
    twin.append({"TENANT": [7, 8]})
    absent = twin.read()
    assert absent.schema == reader.read().schema
    assert rows(absent) == [dict.fromkeys(data.column_names) | {"tenant": n} for n in (7, 8)]


def test_a_patch_takes_the_shape_of_the_chunks_beside_it(admin, unborn):
    """These are required where a worker's would be optional, and of other physical types."""
    inner = pa.struct([pa.field("x", pa.int32(), False), ("y", pa.binary(2))])
    kinds = {
        "n": pa.int64(),
        "small": pa.decimal128(3, 1),
        "large": pa.decimal128(25, 0),
        "items": pa.list_(pa.field("element", inner, False)),
    }
    data = pa.Table.from_pylist(
        [
            {
                "n": n,
                "small": n - 4,
                "large": -(10**24) * n,
                "items": [{"x": n, "y": b"ab"}] * (n % 3),
            }
            for n in range(9)
        ],
        pa.schema([pa.field(name, kind, False) for name, kind in kinds.items()]),
    )
    unborn.append(parquet(data, row_group_size=3), create=True)
    unborn.do("delete", filter="n = 4")
    assert unborn.read().to_pylist() == data.filter(pa.compute.field("n") != 4).to_pylist()


def test_large_chunks_fill_their_dictionaries_and_go_on_without(admin, unborn):
    random, count = Random(1), 150_000
    data = pa.table(
        {
            "tenant": [n % 50 == 0 for n in range(count)],
            "few": [random.choice([None, "a", "b" * 100]) for _ in range(count)],
            "growing": [f"{random.randrange(1 + n * n // 20_000):040}" for n in range(count)],
            "runs": [n // 1000 for n in range(count)],
            "lists": [[n] * (n % 4) for n in range(count)],
        }
    )
    unborn.append(data, create=True)
    unborn.policy("NOT tenant")
    found = unborn.by(admin.principal(unborn.name)).read()
    assert found.to_pydict() == data.filter(~pa.compute.field("tenant")).to_pydict()


@pytest.mark.parametrize(
    "created_by", [b"parquet-mr version 1.2.8 (build x)", b"parquet-cpp version 1.5.1", b""]
)
def test_pages_that_readers_mend_by_their_writers_name_are_written_again(
    admin, numbers, created_by
):
    footer = footers.Footer(parquet({"N": [1, 2]}))
    footer.root[6] = [footers.BINARY, created_by]
    numbers.append(bytes(footer))
    with cost(admin) as spent:
        [file] = numbers.plan()["files"]
    found = pq.ParquetFile(io.BytesIO(admin.download(file)))
    assert (spent.pieces, found.read()["n"].to_pylist()) == (1, [1, 2])
    assert found.metadata.created_by.startswith("DuckDB")


@pytest.mark.parametrize(("created_by", "has_bounds"), [(None, True), (b"Polars", False)])
def test_a_footer_vouches_only_for_the_bounds_of_a_trusted_writer(
    admin, numbers, created_by, has_bounds
):
    footer = footers.Footer(parquet({"N": [1, 2]}))
    footer.root[6][1] = created_by or footer.root[6][1]
    numbers.append(bytes(footer))
    [file] = numbers.plan()["files"]
    chunk = pq.read_metadata(io.BytesIO(admin.download(file))).row_group(0).column(0)
    assert chunk.is_stats_set == has_bounds
