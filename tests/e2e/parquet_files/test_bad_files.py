"""What is not Parquet, or not Parquet that the worker can read, never enters a table."""

import base64
import io
import itertools
import random
import struct
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as pe
import pytest

import footers
from client import refused, unique
from footers import BINARY, I32, I64, LIST, Footer
from tables import parquet, rows

GOOD = parquet({"n": list(range(100))})


class PlainKeys(pe.KmsClient):
    def wrap_key(self, key, _):
        return base64.b64encode(key)

    def unwrap_key(self, wrapped, _):
        return base64.b64decode(wrapped)


def encrypted(**options):
    config = pe.EncryptionConfiguration(footer_key="f", column_keys={"c": ["n"]}, **options)
    factory = pe.CryptoFactory(lambda _: PlainKeys())
    keys = factory.file_encryption_properties(pe.KmsConnectionConfig(), config)
    return parquet({"n": [1]}, encryption_properties=keys)


def altered(part, number, kind, value):
    footer = Footer(GOOD)
    part(footer)[number] = [kind, value]
    return bytes(footer)


def split_in_old_lz4():
    footer = Footer(
        parquet({"n": [Decimal(1)]}, column_encoding="BYTE_STREAM_SPLIT", use_dictionary=False)
    )
    footer.metadata()[footers.CODEC] = [I32, 5]
    return bytes(footer)


INVALID = {
    "a zip archive": (b"PK\3\4" + bytes(20), "not a Parquet file"),
    "only the magic": (b"PAR1", "cut short"),
    "the first half": (GOOD[: len(GOOD) // 2], "cut short"),
    "a hole in the middle": (GOOD[:100] + GOOD[600:], "part of the file is missing"),
    "a footer longer than the file": (GOOD[:-8] + b"\xff\xff\xff\x7fPAR1", "longer than the file"),
    "a footer of noise": (b"PAR1" + b"\xff" * 40 + struct.pack("<I", 40) + b"PAR1", "damaged"),
    "more rows than its groups": (
        altered(lambda f: f.root, footers.NUM_ROWS, I64, 101),
        "count of rows",
    ),
    "more rows than values": (
        altered(Footer.metadata, footers.NUM_VALUES, I64, 5),
        "count of rows",
    ),
}

UNSUPPORTED = {
    "an encrypted footer": (encrypted(), "encrypted"),
    "encrypted columns": (encrypted(plaintext_footer=True), "encrypted"),
    "LZO": (altered(Footer.metadata, footers.CODEC, I32, 3), 'column "n": the LZO codec'),
    "a codec yet to come": (altered(Footer.metadata, footers.CODEC, I32, 99), "codec"),
    "ALP": (altered(Footer.metadata, footers.ENCODINGS, LIST, (I32, [10])), "ALP"),
    "split values in the old LZ4": (
        split_in_old_lz4(),
        "BYTE_STREAM_SPLIT on fixed-length values in the old LZ4 codec",
    ),
    "a column in another file": (
        altered(Footer.chunk, 1, BINARY, b"other.parquet"),
        "another file",
    ),
    "a huge decimal": (parquet({"n": pa.array([Decimal(1)], pa.decimal256(39, 0))}), "38 digits"),
    "INTERVAL": (altered(lambda f: f.element(1), 6, I32, 21), "INTERVAL"),
    "a name that is not text": (altered(lambda f: f.element(1), 4, BINARY, b"\xff"), "UTF-8"),
}


@pytest.mark.parametrize("case", [*INVALID, *UNSUPPORTED])
def test_a_bad_file_is_refused_with_its_cause(admin, numbers, unborn, case):
    data, cause = (INVALID | UNSUPPORTED)[case]
    code = "invalid_parquet" if case in INVALID else "unsupported_parquet"

    refused(numbers.send("append", data), 400, code, cause)
    refused(unborn.send("append?create=true", data), 400, code, cause)
    uploads = [numbers.upload(GOOD), numbers.upload(data)]
    refused(numbers.send("append", {"uploads": uploads}), 400, code, "uploads[1]", cause)
    assert numbers.describe()["rows"] == 0
    refused(admin.send("GET", unborn.path), 404, "not_found")


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "zstd", "lz4"])
def test_the_worker_reads_every_codec_that_is_let_in(make_table, codec):
    table = make_table({"n": "int64"}, verify="full")
    assert table.append(parquet({"n": list(range(1000))}, compression=codec))["rows"] == 1000


ENCODED = {
    "bool": pa.array([True, None, False]),
    "uint8": pa.array([255, None, 0], pa.uint8()),
    "int64": pa.array([-(2**63), None, 2**63 - 1]),
    "float16": pa.array([1.5, None, -2.0], pa.float32()).cast(pa.float16()),
    "double": pa.array([0.1, None, -0.0]),
    "decimal": pa.array([Decimal("-1.5"), None, Decimal("2.5")]),
    "timestamp": pa.array([-1, None, 1], pa.timestamp("ms")),
    "string": pa.array(["ab", None, "abc"]),
    "uuid": pa.array([b"a" * 16, None, b"b" * 16], pa.uuid()),
    "list": pa.array([[1, None], None, []]),
}


@pytest.mark.parametrize(
    "encoding",
    [
        "PLAIN",
        "RLE",
        "DELTA_BINARY_PACKED",
        "DELTA_LENGTH_BYTE_ARRAY",
        "DELTA_BYTE_ARRAY",
        "BYTE_STREAM_SPLIT",
    ],
)
def test_the_worker_reads_every_encoding_that_is_let_in(admin, space, encoding):
    read = 0
    for (name, values), page, as_integer in itertools.product(
        ENCODED.items(), ("1.0", "2.0"), (False, True)
    ):
        if as_integer and name != "decimal":
            continue
        options = {"column_encoding": encoding, "use_dictionary": False, "data_page_version": page}
        try:
            data = parquet({"v": values}, store_decimal_as_integer=as_integer, **options)
        except (OSError, pa.ArrowException):
            continue  # Parquet has no such encoding of this type
        table = admin.table(f"{space}.{unique(name)}")
        table.append(data, create=True)
        twin = admin.create(f"{table.name}2", [table.describe()["columns"][0] | {"name": "V"}])
        twin.append(data)
        assert rows(twin.read()) == rows(pa.table({"V": values})), (name, page)
        read += 1
    assert read > 0


@pytest.mark.parametrize(
    "values", [list(range(100)), [[n] for n in range(100)]], ids=["flat", "list"]
)
def test_full_verification_finds_damaged_pages(make_table, values):
    table = make_table({"n": "int64" if values[0] == 0 else "list<int64>"}, verify="full")
    damaged = footers.with_damaged_pages(parquet({"n": values}))
    refused(table.send("append", damaged), 400, "invalid_parquet", "a page is damaged")
    assert table.append({"n": values})["rows"] == 100


def test_milliseconds_too_many_to_read_as_microseconds_are_refused(make_table):
    data = parquet({"t": pa.array([2**62], pa.timestamp("ms"))})
    refused(
        make_table({"t": "timestamp"}).send("append", data),
        400,
        "invalid_parquet",
        "not valid for its type",
    )


def test_a_failed_scan_makes_no_table(admin, unborn):
    data = parquet({"t": pa.array([1], pa.timestamp("ns"))}, use_deprecated_int96_timestamps=True)
    refused(unborn.send("append?create=true", data), 400, "schema_mismatch", "nanoseconds")
    refused(admin.send("GET", unborn.path), 404, "not_found")


def test_a_footer_too_long_for_one_read_is_read_whole(numbers):
    data = parquet({"n": list(range(1000))}, row_group_size=1)
    assert len(data) - len(Footer(data).pages) > 64 * 1024
    assert numbers.call("append", {"uploads": [numbers.upload(data)]})["rows"] == 1000
    assert [len(numbers.plan(f"n = {n}")["files"]) for n in (-1, 0, 999, 1000)] == [0, 1, 1, 0]


def test_no_damage_to_a_footer_draws_a_server_error(unborn):
    data = parquet(
        {"n": [1, None], "s": [{"l": ["a"], "d": Decimal("1.5")}] * 2}, store_schema=False
    )
    unborn.append(data, create=True)
    start, generator, taken = len(Footer(data).pages), random.Random(1), 2
    for _ in range(400):
        damaged = bytearray(data)
        for _ in range(generator.randint(1, 3)):
            damaged[generator.randrange(start, len(data))] = generator.randrange(256)
        response = unborn.send("append", bytes(damaged))
        assert response.status_code in (200, 400), response.text
        taken += response.json().get("rows", 0)
    assert 2 < taken < 800
    assert unborn.describe()["rows"] == taken


def test_a_file_without_rows_is_committed_and_never_planned(numbers):
    sink = io.BytesIO()
    pq.ParquetWriter(sink, pa.schema([("n", pa.int64())])).close()
    assert numbers.append(sink.getvalue())["rows"] == 0
    assert numbers.plan()["files"] == []
