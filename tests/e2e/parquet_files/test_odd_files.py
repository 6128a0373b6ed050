"""Parquet that is unusual but sound goes in. What cannot is refused with its real cause."""

import io
import random
import struct
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import footers
from client import refused
from footers import I32, I64, Footer
from reader import ACCEPT
from tables import parquet, rows

NAMES = ["", "C0", "f1", "c1", "two\nlines", "\t", "売上" * 60, "file_row_number"]


def test_any_name_is_kept_through_the_worker(unborn):
    inner = {name: place for place, name in enumerate(NAMES)}
    columns = {name: [place, -1] for place, name in enumerate(NAMES)}
    data = pa.table(columns | {"s": [inner, None], "l": [[{"": "x"}], []]})
    unborn.append(data, create=True)
    unborn.do("update", filter='"" = -1', set={"two\nlines": 9})

    first, second = data.to_pylist()
    assert unborn.rows() == [first, second | {"two\nlines": 9}]
    assert (
        pq.read_table(
            io.BytesIO(unborn.client.send("GET", f"{unborn.path}/rows").content)
        ).to_pylist()
        == unborn.rows()
    )


EMPTY = {
    "no columns": pd.DataFrame().to_parquet(),
    "types that pandas guessed": pd.DataFrame({"id": [], "at": []}).to_parquet(),
    "a required column missing": parquet({"at": pa.array([], pa.timestamp("ns"))}),
    "durations": parquet({"id": pa.array([], pa.duration("s"))}),
}


@pytest.mark.parametrize("case", EMPTY)
def test_an_empty_batch_is_taken_and_moves_its_stream(make_table, case):
    table = make_table({"id": "int64!", "at": "timestamp"}, verify="full")
    table.insert({"id": 1})

    assert table.call("append?stream=s&from=0&to=1", EMPTY[case])["rows"] == 0
    assert table.get("streams/s")["position"] == 1
    table.do("upsert", key=["id"], uploads=[table.upload(EMPTY[case])])
    assert table.describe()["rows"] == 1


def test_an_empty_batch_still_names_only_the_tables_columns(numbers, unborn):
    data = parquet({"m": pa.array([], pa.int64())})
    refused(numbers.send("append", data), 400, "schema_mismatch", 'no column "m"')
    response = unborn.send("append?create=true", EMPTY["no columns"])
    refused(response, 400, "unsupported_parquet", "no columns")


def test_the_old_null_type_is_a_column_of_nulls(make_table):
    footer = Footer(parquet({"unset": [None, None], "n": [1, 2]}, store_schema=False))
    del footer.element(1)[footers.LOGICAL_TYPE]
    footer.element(1)[footers.CONVERTED_TYPE] = [I32, 24]
    table = make_table({"unset": "date", "n": "int64"}, verify="full")
    table.append(bytes(footer))

    expected = [{"unset": None, "n": 1}, {"unset": None, "n": 2}]
    assert table.rows() == table.rows(accept=ACCEPT) == expected


def test_a_total_of_no_rows_gives_way_to_the_row_groups(admin, numbers):
    footer = Footer(parquet({"n": [1, 2, 3]}, row_group_size=2))
    footer.root[footers.NUM_ROWS] = [I64, 0]
    assert numbers.append(bytes(footer))["rows"] == 3

    # Polars believes the total, so it must not be given the file itself.
    [file] = numbers.plan()["files"]
    assert pl.read_parquet(admin.download(file))["n"].to_list() == [1, 2, 3]
    assert numbers.do("delete", filter="n = 3")["rows_deleted"] == 1


def int96(day, nanos=0):
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    epoch = pa.array([0], pa.timestamp("us"))
    data = parquet({"t": epoch}, use_deprecated_int96_timestamps=True, **options)
    return data.replace(struct.pack("<qi", 0, 2_440_588), struct.pack("<qi", nanos, day))


@pytest.mark.parametrize(
    ("day", "nanos"),
    [(2**31 - 1, 0), (-5, 0), (-105_862_232, -32_509_551_616_000)],
    ids=["five million AD", "before day 0", "Spark's overflow"],
)
def test_int96_out_of_range_is_called_that(make_table, day, nanos):
    response = make_table({"t": "timestamp"}).send("append", int96(day, nanos))
    refused(response, 400, "schema_mismatch", '"t"', "INT96 timestamp that is out of range")


def test_damaged_pages_of_int96_are_still_called_damaged(make_table):
    response = make_table({"t": "timestamp"}).send("append", footers.with_damaged_pages(int96(1)))
    refused(response, 400, "invalid_parquet", "a page is damaged")


def test_a_time_beyond_its_day_is_called_that(make_table):
    data = parquet({"t": pa.array([10**12], pa.time64("us"))})
    response = make_table({"t": "time"}, verify="full").send("append", data)
    refused(response, 400, "invalid_parquet", "time of day")


def fixed_values(count):
    generator = random.Random(1)

    def some(make):
        return [make() if generator.random() < 0.9 else None for _ in range(count)]

    def cents():
        return Decimal(generator.randrange(-(10**20), 10**20)) / 100

    columns = {
        "d": pa.array(some(cents), pa.decimal128(23, 2)),
        "half": pa.array(some(generator.random), pa.float32()).cast(pa.float16()),
        "id": pa.array(some(lambda: generator.randbytes(16)), pa.uuid()),
        "l": pa.array(some(lambda: [generator.randbytes(3), None]), pa.list_(pa.binary(3))),
        "s": pa.array(some(lambda: {"b": generator.randbytes(5)}), pa.struct({"b": pa.binary(5)})),
        "unset": pa.nulls(count, pa.binary(2)),
        "needed": pa.array([generator.randbytes(7) for _ in range(count)], pa.binary(7)),
    }
    schema = [pa.field(name, v.type, nullable=name != "needed") for name, v in columns.items()]
    return pa.table(columns, pa.schema(schema))


def split(table, **options):
    return parquet(table, column_encoding="BYTE_STREAM_SPLIT", use_dictionary=False, **options)


@pytest.mark.parametrize("page_version", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "zstd", "lz4"])
def test_fixed_length_values_in_split_streams_read_back_equal(unborn, codec, page_version):
    values = fixed_values(500)
    small_pages = {"row_group_size": 300, "data_page_size": 500, "write_batch_size": 50}
    options = {"compression": codec, "data_page_version": page_version, "write_page_checksum": True}
    unborn.append(split(values, **options, **small_pages), create=True)
    assert rows(unborn.read()) == rows(unborn.read(accept=ACCEPT)) == rows(values)


def test_no_damage_to_split_pages_draws_a_server_error(unborn):
    data = split(fixed_values(20).select(["l", "d"]), compression="snappy")
    unborn.append(data, create=True)
    response = unborn.send("append", footers.with_damaged_pages(data))
    refused(response, 400, "invalid_parquet", "a page is damaged")

    generator = random.Random(1)
    for _ in range(25):
        damaged = bytearray(data)
        damaged[generator.randrange(4, len(Footer(data).pages))] = generator.randrange(256)
        assert unborn.send("append", bytes(damaged)).status_code in (200, 400)


@pytest.mark.parametrize("text", [b"n\r\n1\r\n2\r\n", b"n=1", "é;ü".encode("latin-1"), b"null"])
def test_text_that_is_not_json_is_called_that(numbers, text):
    refused(numbers.send("append", text), 400, "invalid_json", "not JSON rows", "CSV")
