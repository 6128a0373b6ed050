"""The worker reads a file as the daemon bound it, whatever DuckDB would make of its footer."""

import datetime as dt
import io
import json
import re
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import footers
from footers import I32, Footer
from maintenance import HASTY, Site, await_idle, compact, fetch
from tables import every_type, parquet, rows


def sample():
    """Three rows, numbered by `k`."""
    more = {
        "u8": pa.array([255, 0, None], pa.uint8()),
        "u32": pa.array([2**32 - 1, 1, None], pa.uint32()),
        "cents": pa.array([Decimal("-1.50"), Decimal("2.25"), None], pa.decimal128(9, 2)),
        "wide": pa.array([Decimal("-1.5"), Decimal("2"), None], pa.decimal128(18, 1)),
        "tns": pa.array([1, 2, None], pa.time64("ns")),
        "k": pa.array([0, 1, 2]),
    }
    table = every_type()
    for name, values in more.items():
        table = table.append_column(name, values)
    return table


def logical_only(table):
    data = parquet(table, store_schema=False, store_decimal_as_integer=True)
    return footers.with_only_logical_types(data)


def in_order(*tables):
    return sorted((row for table in tables for row in rows(table)), key=lambda row: row["k"])


def served(table, **options):
    files = table.plan(**options)["files"]
    return in_order(*(pq.read_table(io.BytesIO(fetch(table, file))) for file in files))


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    with Site(program, tmp_path_factory.mktemp("binding"), *HASTY) as running:
        yield running


def paused(site, data):
    table = site.admin.table(site.table().name + "_made")
    table.append(data, create=True)
    table.call("maintenance/pause")
    return table


@pytest.mark.parametrize("writing", ["extract", "update", "compaction", "erasure", "rows"])
def test_logical_types_alone_survive_whatever_the_worker_writes(site, writing):
    table, expected = paused(site, logical_only(sample())), in_order(sample())
    if writing == "extract":
        table.do("delete", filter="k = 2")
        assert served(table) == expected[:2]
    elif writing == "update":
        table.do("update", filter="cents = -1.5 AND u32 > 5", set={"k": -1})
        assert served(table) == [expected[0] | {"k": -1}, *expected[1:]]
    elif writing == "compaction":
        table.append(logical_only(sample()))
        compact(table)
        assert len(table.plan()["files"]) == 1
        assert served(table) == [row for row in expected for _ in range(2)]
    elif writing == "erasure":
        originals = site.objects(table)
        table.do("erase", filter="cents = 2.25")
        table.call("maintenance/resume")
        site.await_deletion(originals)
        assert served(table) == [expected[0], expected[2]]
    else:
        usual = paused(site, parquet(sample(), store_schema=False))
        assert (
            table.client.send("GET", f"{table.path}/rows?format=ndjson").text
            == usual.client.send("GET", f"{usual.path}/rows?format=ndjson").text
        )
        assert table.client.send("GET", f"{table.path}/rows?format=ndjson").text.count("\n") == 3
        assert (
            in_order(
                pq.read_table(io.BytesIO(table.client.send("GET", f"{table.path}/rows").content))
            )
            == expected
        )


def test_a_decimal_with_only_a_logical_type_keeps_its_scale_when_widened(make_table):
    table = make_table({"cents": "decimal(20,4)"})
    table.append(logical_only(sample().select(["cents"])))
    assert table.values("cents") == [Decimal("-1.5"), Decimal("2.25"), None]


def test_a_file_that_duckdb_would_misread_is_not_served_to_it(admin, unborn, tmp_path):
    data = logical_only(sample().select(["s", "day", "u32"]))
    unborn.append(data, create=True)
    (tmp_path / "f").write_bytes(admin.download(unborn.plan()["files"][0]))

    [found, *_] = duckdb.read_parquet(str(tmp_path / "f")).fetchall()
    assert found == (sample()["s"][0].as_py(), dt.date(1, 1, 1), 2**32 - 1)
    assert admin.download(unborn.plan(accept=["mappings"])["files"][0]) == data


def annotated(values, converted, logical=None):
    footer = Footer(parquet({"v": values}, store_schema=False))
    footer.element(1)[footers.CONVERTED_TYPE] = [I32, converted]
    if logical:
        footer.element(1)[footers.LOGICAL_TYPE] = [footers.STRUCT, {logical: [footers.STRUCT, {}]}]
    return bytes(footer)


UINT_32, INT_32, BSON = 13, 17, 20

ODD = {
    "BSON": (annotated([b"\5\0\0\0\0"], BSON), pa.array([b"\5\0\0\0\0"])),
    "annotations that differ in sign": (
        annotated(pa.array([2**32 - 1], pa.uint32()), INT_32),
        pa.array([2**32 - 1], pa.uint32()),
    ),
    "annotations that differ in kind": (
        annotated([dt.date(2024, 3, 5)], UINT_32),
        pa.array([dt.date(2024, 3, 5)]),
    ),
    "JSON that is not": (annotated([b"{oops"], 19, logical=12), pa.array(["{oops"])),
    "nanoseconds of a day in UTC": (
        parquet({"v": pa.array([1], pa.time64("ns"))}, write_time_adjusted_to_utc=True),
        pa.array([1], pa.time64("ns")),
    ),
}


@pytest.mark.parametrize("case", ODD)
def test_odd_annotations_are_read_as_they_were_bound(unborn, case):
    data, expected = ODD[case]
    unborn.append(data, create=True)
    unborn.do("rename_column", column="v", to="w")
    assert unborn.read()["w"].combine_chunks() == expected


def store_as_released(site, table):
    """Its one file then has no forms in its mapping, and awaits measuring, as after the upgrade."""
    [(fields,)] = site.query(
        "SELECT fields FROM mappings m, files WHERE m.id = mapping_id AND file_set_id = %s",
        site.ids_of(table).file_set_id,
    )
    site.query(
        "UPDATE files SET mapping_id = intern_mapping(sha256(convert_to(%s, 'UTF8')), %s),"
        " stats = '', measured = NULL WHERE file_set_id = %s RETURNING 1",
        *[re.sub(r',"form":"(other|julian)"', "", fields)] * 2,
        site.ids_of(table).file_set_id,
    )


def test_files_that_the_release_stored_are_read_rightly_and_no_longer_served_as_they_are(site):
    data = logical_only(sample())
    table = paused(site, data)
    store_as_released(site, table)
    assert fetch(table, table.plan()["files"][0]) == data

    table.call("maintenance/resume")
    table.call("maintenance/run")
    await_idle(table)
    assert fetch(table, table.plan()["files"][0]) != data
    assert served(table, filter="cents = 2.25 AND u32 = 1") == in_order(sample())


def test_old_dates_that_the_release_stored_are_corrected(site):
    days = parquet({"d": [dt.date(1500, 3, 11)]})
    table = paused(site, footers.with_key_values(days, {"org.apache.spark.version": "2.4.8"}))
    store_as_released(site, table)

    assert json.loads(table.client.send("GET", f"{table.path}/rows?format=ndjson").text) == {
        "d": "1500-03-01"
    }
    [file] = table.plan(accept=["mappings"])["files"]
    assert pq.read_table(io.BytesIO(fetch(table, file)))["d"].to_pylist() == [dt.date(1500, 3, 1)]
