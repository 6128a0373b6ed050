"""Meaning that writers keep in a footer's key-value metadata."""

import base64
import datetime as dt
import io
import random
from pathlib import Path

import delta_sharing
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import footers
from client import refused
from reader import ACCEPT
from tables import parquet

VERSION, ZONE = "org.apache.spark.version", "org.apache.spark.timeZone"
LEGACY = {VERSION: "3.5.1", "org.apache.spark.legacyDateTime": ""}
LEGACY_INT96 = {VERSION: "3.5.1", "org.apache.spark.legacyINT96": ""}


def noted(columns, pairs, **options):
    return footers.with_key_values(parquet(columns, **options), pairs)


def is_served_as_it_is(table, data, **options):
    return [table.client.download(file) for file in table.plan(**options)["files"]] == [data]


def test_sparks_legacy_dates_keep_their_year_month_and_day(unborn):
    """Spark 4 wrote the file, with datetimeRebaseModeInWrite set to LEGACY."""
    data = (Path(__file__).parents[1] / "inputs" / "spark-legacy-calendar.parquet").read_bytes()
    unborn.append(data, create=True)

    expected = [{"d": dt.date(1500, 3, 1), "sentinel": dt.date(1, 1, 1)}]
    assert unborn.rows() == unborn.rows(accept=ACCEPT) == expected
    assert unborn.do("delete", filter="d = '1500-03-01'")["rows_deleted"] == 1


def julian_day(year, month, day):
    """Days since 1970, by counting the Julian calendar's own days from its 1 January 1."""
    months = [31, 28 + (year % 4 == 0), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
    return -719164 + 365 * (year - 1) + (year - 1) // 4 + sum(months[: month - 1]) + day - 1


@pytest.mark.parametrize(
    "pairs",
    [
        LEGACY,
        {VERSION: "2.4.8"},
        {"org.apache.spark.sql.parquet.row.metadata": "{}"},
        {"writer.date.proleptic": "false"},
    ],
    ids=["flagged", "Spark 2", "Spark without a version", "Hive"],
)
def test_every_century_of_the_hybrid_calendar_is_converted_at_any_depth(unborn, pairs):
    old = [(y, *day) for y in (1, *range(100, 1600, 100)) for day in ((2, 28), (3, 1))]
    old.append((1582, 10, 4))
    new = [dt.date(1582, 10, 15), dt.date(2024, 2, 29), None]
    days = pa.array([julian_day(*day) for day in old], pa.date32())
    stored = pa.concat_arrays([days, pa.array(new)])
    unborn.append(noted({"d": pa.ListArray.from_arrays([0, len(stored)], stored)}, pairs), True)
    assert unborn.values("d") == [[dt.date(*day) for day in old] + new]


def instant(year, zone="UTC"):
    return {"v": pa.array([dt.datetime(year, 1, 1)], pa.timestamp("us", zone))}


INT96 = {"use_deprecated_int96_timestamps": True}

UNAFFECTED = {
    "modern dates": noted({"v": [dt.date(1582, 10, 15)]}, LEGACY),
    "old dates in the new calendar": noted({"v": [dt.date(1, 1, 1)]}, {VERSION: "3.0.0"}),
    "modern instants": noted(instant(1900), LEGACY | {ZONE: "Europe/Paris"}),
    "1800 in UTC": noted(instant(1800), LEGACY | {ZONE: "UTC"}),
    "1800 at a fixed offset": noted(instant(1800), LEGACY | {ZONE: "GMT+08:00"}),
    "a timestamp without a zone": noted(instant(1000, None), LEGACY),
    "only INT96 is legacy": noted(instant(1000), LEGACY_INT96),
    "all but INT96 is legacy": noted(instant(1000), LEGACY, **INT96),
    "modern INT96": noted(instant(1950), LEGACY_INT96, **INT96),
}

AFFECTED = {
    "1500 in UTC": noted(instant(1500), LEGACY | {ZONE: "UTC"}),
    "1500 at a fixed offset": noted(instant(1500), LEGACY | {ZONE: "+01:00"}),
    "1899 in Paris": noted(instant(1899), LEGACY | {ZONE: "Europe/Paris"}),
    "no statistics": noted(instant(1500), LEGACY, write_statistics=False),
    "INT96": noted(instant(1500), LEGACY_INT96, **INT96),
    "INT96 of Spark 3.0": noted(instant(1500), {VERSION: "3.0.3"}, **INT96),
}


@pytest.mark.parametrize("case", UNAFFECTED)
def test_a_legacy_calendar_that_changes_no_value_costs_nothing(unborn, case):
    unborn.append(UNAFFECTED[case], create=True)
    assert is_served_as_it_is(unborn, UNAFFECTED[case], accept=ACCEPT)


@pytest.mark.parametrize("case", AFFECTED)
def test_old_timestamps_in_the_legacy_calendar_are_refused_with_the_cure(make_table, case):
    response = make_table({"v": "timestamptz"}).send("append", AFFECTED[case])
    refused(response, 400, "schema_mismatch", '"v"', "legacy calendar", "CORRECTED")


def indexed(ids):
    return pd.DataFrame({"v": [f"row {n}" for n in ids]}, pd.RangeIndex.from_range(ids, "id"))


@pytest.mark.parametrize(
    "ids", [range(3), range(10, 40, 10), range(5, -4, -3), range(2**62 + 1, 2**62 + 4)], ids=str
)
def test_an_index_of_evenly_spaced_ids_becomes_its_column(make_table, unborn, ids):
    data = indexed(ids).to_parquet(row_group_size=2)
    assert pq.ParquetFile(io.BytesIO(data)).schema.names == ["v"]
    expected = [{"id": n, "v": f"row {n}"} for n in ids]
    table = make_table({"id": "int64!", "v": "string"})

    table.append(data)
    unborn.append(data, create=True)
    assert table.rows() == table.rows(accept=ACCEPT) == unborn.rows() == expected
    assert table.plan(f"id > {max(ids)}")["files"] == []

    upload = table.upload(indexed(ids[1:2]).assign(v="new").to_parquet())
    table.do("upsert", key=["id"], uploads=[upload])
    assert table.rows() == [expected[0], expected[2], {"id": ids[1], "v": "new"}]


@pytest.mark.parametrize("ids", [range(2), range(7, 20, 3)], ids=str)
def test_an_index_that_the_table_lacks_is_left_out(make_table, ids):
    table = make_table({"v": "string"})
    data = indexed(ids).to_parquet()
    table.append(data)
    assert is_served_as_it_is(table, data)


def test_an_index_that_is_not_these_rows_is_refused(make_table):
    part = pa.Table.from_pandas(indexed(range(10, 15))).slice(2)
    response = make_table({"id": "int64", "v": "string"}).send("append", parquet(part))
    refused(response, 400, "unsupported_parquet", '"id"', "reset_index()")


FRAMES = {
    "an index": pd.DataFrame({"id": [3, 1, 7], "v": list("abc")}).set_index("id"),
    "two levels": pd.DataFrame({"a": [1, 2], "b": list("xy"), "v": [5, 6]}).set_index(["a", "b"]),
    "a range": indexed(range(10, 40, 10)),
    "numbers for labels": pd.DataFrame([[1, 2]]),
}


@pytest.mark.parametrize("case", FRAMES)
def test_delta_sharing_gives_every_column_of_a_frame(admin, unborn, tmp_path, monkeypatch, case):
    monkeypatch.setenv("no_proxy", "*")
    frame = FRAMES[case]
    unborn.append(frame.to_parquet(), create=True)
    profile = tmp_path / "admin.share"
    profile.write_text(admin.send("GET", "/v1/sharing-profile").text)

    found = delta_sharing.load_as_pandas(f"{profile}#tarn.{unborn.name}")
    expected = frame.reset_index(drop=frame.index.names == [None]).rename(columns=str)
    assert found.to_dict("list") == expected.to_dict("list")


def test_an_ordinary_frame_is_served_as_it_is(unborn):
    at = pd.to_datetime(["2024-01-01"], utc=True).as_unit("us")
    data = pd.DataFrame({"kind": pd.Categorical(["a"]), "at": at, "n": [1]}).to_parquet()
    unborn.append(data, create=True)
    assert is_served_as_it_is(unborn, data)


def test_files_in_several_zones_or_extension_types_read_as_one_table(make_table):
    table = make_table({"at": "timestamptz", "flag": "int8"})
    flag = pa.array([1], pa.int8())
    table.append({"at": pa.array([1], pa.timestamp("us", "Asia/Tokyo")), "flag": flag})
    table.append({"at": pa.array([2], pa.timestamp("us", "UTC")), "flag": flag.cast(pa.bool8())})

    found = pa.concat_tables(table.files())
    assert found["at"].cast(pa.int64()).to_pylist() == [1, 2]
    assert found["flag"].type == pa.int8()


def test_int96_with_a_zone_in_arrows_schema_makes_a_column_of_instants(unborn):
    unborn.append(parquet(instant(2024, "Asia/Tokyo"), **INT96), create=True)
    assert unborn.describe()["columns"][0]["type"] == "timestamptz"


def test_no_damage_to_the_notes_draws_a_server_error(make_table):
    frame = indexed(range(10, 12)).assign(at=pd.Timestamp(0, tz="Asia/Tokyo").as_unit("us"))
    data = frame.to_parquet()
    notes = pq.ParquetFile(io.BytesIO(data)).metadata.metadata
    table = make_table({"id": "int64", "v": "string", "at": "timestamptz"})
    generator, statuses = random.Random(1), set()
    for _ in range(150):
        arrow, text = bytearray(base64.b64decode(notes[b"ARROW:schema"])), list(notes[b"pandas"])
        for _ in range(20):
            arrow[generator.randrange(len(arrow))] = generator.randrange(256)
        text[generator.randrange(100)] = generator.choice(b'0123456789-"[]{}x')
        pairs = {"ARROW:schema": base64.b64encode(arrow).decode(), "pandas": bytes(text).decode()}
        statuses.add(table.send("append", footers.with_key_values(data, pairs)).status_code)
    assert statuses == {200, 400}
