"""The cells of CSV: their spellings, what is ambiguous, what is inferred, and no rounding."""

import math
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest

from client import refused
from csv_loads import convert, load, rejects, send, types

DAY = date(2013, 1, 31)
NOON = datetime(2013, 1, 31, 13, 45)
ID = UUID("f81d4fae-7dec-11d0-a765-00a0c91e6bf6")


def column(cells):
    return "v\n" + "".join(f'"{cell}"\n' for cell in cells)


SPELLINGS = {
    "boolean": {"TRUE": True, "n": False, "1": True, "Yes": True, "FALSCH": False, "off": False},
    "int8": {"-128": -128, "+7": 7, "007": 7, "3.0": 3, "1e2": 100, "(5)": -5, "5-": -5},
    "int32": {"1,234,567": 1234567, "1\u202f234": 1234, "1'234": 1234, "12,34,567": 1234567},
    "uint64": {str(2**64 - 1): 2**64 - 1, "N/A": None},
    "decimal(4,2)": {"\u221299.99": Decimal("-99.99"), "1.5000": Decimal("1.5"), "0": 0},
    "decimal(38,1)": {"9" * 37 + ".9": Decimal("9" * 37 + ".9"), "1." + "0" * 50: 1},
    "float": {"0.1": 0.10000000149011612, "16777216": 2**24},
    "double": {"0.30000000000000004": 0.1 + 0.2, "5e-324": 5e-324, "-Inf": -math.inf}
    | {"1.000000000000000056e-01": 0.1, "5.684341886080802e-14": 2**-44, "1E+22": 1e22},
    "date": dict.fromkeys(
        ["2013/1/31", "31.01.2013", "31-Jan-2013", "Thu, January 31st, 2013", "20130131"], DAY
    )
    | {"2013-01-31T00:00:00.000Z": DAY, "29 feb 2000": date(2000, 2, 29), "1/1/0001": date.min},
    "time": {
        "1:45 PM": time(13, 45),
        "12:00 am": time(0),
        "13:45:01,5000000": time(13, 45, 1, 500000),
    },
    "timestamp": {"1/31/2013 1:45\u202fPM": NOON, "2013-01-31T13:45": NOON},
    "timestamptz": dict.fromkeys(
        ["2013-01-31 19:15:00 +0530", "Thu, 31 Jan 2013 13:45:00 GMT", "2013-01-31 13:45"],
        NOON.replace(tzinfo=UTC),
    ),
    "duration_s": {"PT1H30M": 5400, "26:00:01": 93601, "-5": -5},
    "json": {"[1, 2.50]": "[1, 2.50]"},
    "uuid": {str(ID): ID, f"{{{str(ID).upper()}}}": ID},
    "binary": {"\\x00ff": b"\0\xff", "é": "é".encode()},
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_spellings(make_table, kind):
    table = make_table({"v": kind})
    load(table, column(SPELLINGS[kind]))
    assert table.values("v") == list(SPELLINGS[kind].values())


@pytest.mark.parametrize(
    ("kind", "cells", "cause"),
    [
        ("int64", ["1.5", "1e-1", "0." + "0" * 50 + "1"], "would be rounded"),
        ("decimal(9,2)", ["0.0051", "1." + "0" * 40 + "1"], "would be rounded"),
        ("double", ["9007199254740993", "0.1234567890123456789", "1e-999"], "would be rounded"),
        ("float", ["16777217", "0.123456789123"], "would be rounded"),
        ("timestamp", ["2013-01-31 13:45:00.1234567"], "would be rounded"),
        ("time_ns", ["13:45:00.1234567891"], "would be rounded"),
        ("date", ["2013-01-31 13:45", "2013-01-31T00:00+01:00"], "would be rounded"),
        ("int64", ["4.00638E+12", "1E+11"], "a spreadsheet has dropped digits"),
        ("decimal(20,0)", ["1.23457E+17"], "a spreadsheet has dropped digits"),
        ("uint8", ["256", "-1", "1e999999999"], "out of range"),
        ("decimal(4,2)", ["100"], "out of range"),
        ("double", ["1e999"], "out of range"),
        ("timestamp_ns", ["2300-01-01"], "out of range"),
        ("timestamp", ["2013-01-31T13:45Z"], "time zone"),
        ("date", ["31/01/13"], "earliest_year"),
        ("date", ["2013-02-29", "41305", "13:45", "31/13/2013"], "does not fit"),
        ("int64", ["0x10", "1_000", "$5", "5%", "1,23,4", "NaN", "--1"], "does not fit"),
        ("duration_s", ["PT0.5S"], "would be rounded"),
        ("json", ["{"], "does not fit"),
    ],
)
def test_what_would_change_a_value_is_refused(make_table, kind, cells, cause):
    table = make_table({"v": kind})
    reply = load(table, column(cells), rejects=True)
    assert (reply["rows"], reply["rejected"]) == (0, len(cells))
    assert all(cause in row[3] for row in rejects(table, reply)[1:])


def test_naming_a_float_in_types_takes_the_nearest(make_table):
    table = make_table({"v": "double"})
    load(table, "v\n0.1234567890123456789\n", types="v:double")
    assert table.values("v") == [0.12345678901234568]
    refused(send(table, "v\n1\n", types="v:int64"), 400, "schema_mismatch", "cannot change")


def test_an_exponent_that_hides_no_digits_loads_and_so_does_any_in_types(make_table):
    table = make_table({"v": "int64"})
    load(table, "v\n1e+15\n1.0E12\n1.5E+3\n1.234567890123E+12\n")
    load(table, "v\n4.00638E+12\n", types="v:int64")
    assert sorted(table.values("v")) == [1500, 10**12, 1234567890123, 4006380000000, 10**15]


@pytest.mark.parametrize("kind", ["int64", "decimal(9,2)"])
def test_three_places_that_the_type_lacks_may_be_thousands(make_table, kind):
    table = make_table({"k": "string", "v": kind})
    text = "k\tv\na\t2.000\n"
    refused(send(table, text, rejects=True), 400, "invalid_row", "ambiguous", '"decimal"')
    load(table, text, decimal=",")
    assert table.values("v") == [2000]


INFERRED = [
    ("int64", ["1", "-2", "NA", str(2**63 - 1)]),
    ("double", ["1", "2.5", "nan", "0.30000000000000004"]),
    ("decimal(38,19)", ["0.1234567890123456789", "10"]),
    ("decimal(38,1)", ["9007199254740993", "0.5"]),
    ("boolean", ["true", "No"]),
    ("date", ["2013-01-31", "31 Jan 2013"]),
    ("time", ["13:45"]),
    ("time_ns", ["13:45:00.123456789"]),
    ("timestamp", ["2013-01-31", "2013-01-31 13:45:00.123456000"]),
    ("timestamp_ns", ["2013-01-31 13:45:00.1234567"]),
    ("timestamptz", ["2013-01-31T13:45Z"]),
    ("timestamptz_ns", ["2013-01-31T13:45:00.123456789+01:00"]),
]
TEXT = [
    ["10115", "01067"],
    ["1", str(2**63)],
    ["+4930123456"],
    ["12E3"],
    ["192.168.100.200"],
    ["NO", "NA"],
    ["0." + "1234567890" * 4],
    ["2013-01-31T13:45Z", "2013-01-31T13:45"],
    ["2013-01-31", "5"],
    ["1.2.30"],
]


def test_inferred_types(unborn):
    columns = [cells for _, cells in INFERRED] + TEXT
    lines = [[f"c{i}" for i in range(len(columns))]]
    lines += [["".join(cells[row : row + 1]) for cells in columns] for row in range(4)]
    load(unborn, "\n".join(",".join(line) for line in lines), create=True)
    kinds = [kind for kind, _ in INFERRED] + ["string"] * len(TEXT)
    assert list(types(unborn.describe()).values()) == kinds
    read = unborn.read()
    assert [read[len(INFERRED) + i].drop_null().to_pylist() for i in range(len(TEXT))] == TEXT
    assert read["c11"].cast(pa.int64())[0].as_py() == 1359636300123456789
    assert read["c7"].cast(pa.int64())[0].as_py() == 49500123456789


@pytest.mark.parametrize(
    ("text", "option", "value"),
    [
        ("k,v\na,03/04/2024\n", {"date_order": "mdy"}, date(2024, 3, 4)),
        ("k,v\na,03/04/24\n", {"date_order": "ymd", "earliest_year": 1950}, date(2003, 4, 24)),
        ("k,v\na,13-Apr-50\n", {"earliest_year": 1950}, date(1950, 4, 13)),
        ('k,v\na,"1,234"\n', {"decimal": "."}, 1234),
        ("k;v\na;1,234\n", {"decimal": ","}, 1.234),
        ("k;v\na;1.234\n", {"decimal": ","}, 1234),
        ("k,v\na,12.500\nb,950\n", {"decimal": ","}, 12500),
        ('k,v\n"1,2",1.234\n', {"decimal": ".", "types": "k:string"}, 1.234),
    ],
)
def test_what_is_ambiguous_is_refused_until_an_option_settles_it(unborn, text, option, value):
    words = ['line 2, column "v"', "ambiguous", next(iter(option))]
    refused(send(unborn, text, create=True), 400, "invalid_row", *words)
    load(unborn, text, create=True, **option)
    assert unborn.values("v")[0] == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("k,v\na,03/04/2024\nb,04/13/2024\n", date(2024, 3, 4)),
        ("k,v\n13/04/2024,03/04/2024\n", date(2024, 4, 3)),
        ("k,v\na,03.04.2024\n", date(2024, 4, 3)),
        ("k,v\na,04/04/2024\n", date(2024, 4, 4)),
        ("k,v\na,1.234\n", 1.234),
        ("k,v\na,12.500\nb,950.000\nc,0\n", 12.5),
        ("k,v\na,1.234\nb,950\n", 1.234),
        ('k,v\n2.5,"1,234"\n', 1234),
        ("k;v\n2,5;1.234\n", 1234),
        ("k;v\na;1,234\nb;0,125\n", 1.234),
        ("v\n1,5\n2\n", 1.5),
    ],
)
def test_other_cells_settle_what_one_does_not(unborn, text, value):
    load(unborn, text, create=True)
    assert unborn.values("v")[0] == value


def test_dates_in_both_orders_settle_nothing_even_with_rejects(make_table):
    text = "v\n13/04/2024\n14/04/2024\n04/15/2024\n03/04/2024\n"
    response = send(make_table({"v": "date"}), text, rejects=True)
    refused(response, 400, "invalid_row", "line 5", '"04/15/2024" (line 4)', "date_order")


def test_sources_of_different_makes_are_no_evidence_for_each_other(unborn):
    response = convert(unborn, "k,v\na,1.5\n", "k;v\nb;1.234\n", create=True)
    refused(response, 400, "invalid_row", "1.csv: line 2", "ambiguous")


@pytest.mark.parametrize("rejects", [False, True])
def test_the_last_row_of_the_last_source_counts_as_much_as_the_first(unborn, rejects):
    count = 50_000  # well past the sample
    early = "zip,n,day,late,at\n" + "10115,1,03/04/2024,,2024-01-01 00:00\n" * count
    last = "late,zip,n,day,at\n7,01067,0.5,04/13/2024,2024-01-01 00:00:00.000000001\n"
    reply = convert(unborn, early, last, create=True, rejects=rejects).json()
    assert (reply["rows"], reply["rejected"]) == (count + 1, 0)
    unborn.call("append?create=true", {"uploads": reply["uploads"]})
    kinds = ["string", "double", "date", "int64", "timestamp_ns"]
    assert list(types(unborn.describe()).values()) == kinds
    rows = unborn.read().group_by(["zip", "n", "day", "late"]).aggregate([([], "count_all")])
    assert {tuple(row.values()) for row in rows.to_pylist()} == {
        ("10115", 1, date(2024, 3, 4), None, count),
        ("01067", 0.5, date(2024, 4, 13), 7, 1),
    }


@pytest.mark.concurrent
def test_a_long_file_becomes_many_and_its_lines_are_counted_across_them(make_table):
    table = make_table({"n": "int32", "s": "string"}, file_size=16 * 1024)
    text = "n,s\n" + "".join(f'{n},"line\n{n}"\n\n' for n in range(30_000))
    refused(send(table, text + "x,\n"), 400, "invalid_row", "line 90002,")
    load(table, text)
    assert len(table.plan()["files"]) > 3
    assert sorted(table.values("n")) == list(range(30_000))


@pytest.mark.once
def test_long_rows_after_short_ones_are_each_loaded_once(make_table):
    """DuckDB runs out of its usual memory there, so it splits the file again."""
    table = make_table({"n": "int32", "s": "string"})
    lengths = [1] * 5000 + [50_000] * 2000 + [1] * 100
    text = "n,s\n" + "".join(f"{n},{'x' * length}\n" for n, length in enumerate(lengths))
    load(table, text)
    assert sorted(table.values("n")) == list(range(len(lengths)))


def test_evolve_adds_columns_and_widens_only_as_needed(make_table):
    before = {"a": "int8", "b": "int8", "c": "decimal(4,2)", "d": "float", "e": "int64"}
    table = make_table(before)
    text = f"a,b,c,d,e,zip\n127,40000,123.45,0.123456789123,{2**70},007\n"
    load(table, text, evolve=True)
    wider = {"b": "int32", "c": "decimal(5,2)", "d": "double", "e": "decimal(38,0)"}
    assert types(table.describe()) == before | wider | {"zip": "string"}
    [row] = table.read().to_pylist()
    assert list(row.values()) == [127, 40000, Decimal("123.45"), 0.123456789123, 2**70, "007"]
    refused(send(table, "a\n1.5\n", evolve=True), 400, "invalid_row", "would be rounded")


def test_a_source_has_its_values_unless_the_file_has_the_column(unborn):
    values = [{"month": "2", "city": "x'y"}, {"month": None, "city": "unused"}]
    reply = convert(unborn, "n\n1\n", "n,city\n2,Bonn\n", values=values, create=True).json()
    unborn.call("append?create=true", {"uploads": reply["uploads"]})
    assert sorted(unborn.read().to_pylist(), key=lambda row: row["n"]) == [
        {"n": 1, "city": "x'y", "month": 2},
        {"n": 2, "city": "Bonn", "month": None},
    ]
