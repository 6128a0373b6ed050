"""Plans: filters, versions, times, pages, and the traps in pruning."""

import datetime as dt
import json
import struct

import pyarrow as pa
import pytest

import footers
from client import refused
from footers import MAX, MAX_IS_EXACT, MIN, NANS, NULLS, OLD_MAX, OLD_MIN, with_statistics
from tables import parquet

NAN = float("nan")


@pytest.fixture
def tens(numbers):
    """Five files: 0 to 9, 10 to 19, and so on."""
    for start in range(0, 50, 10):
        numbers.append({"n": list(range(start, start + 10))})
    return numbers


def on_n(op, **operands):
    return {"op": op, "column": "N", **operands}


@pytest.mark.parametrize(
    ("text", "tree", "files"),
    [
        ("n = 19", on_n("=", value=19), [1]),
        ("19.5 < N", on_n(">", value=19.5), [2, 3, 4]),
        ("n <= '10'", on_n("<=", value="10"), [0, 1]),
        ("n IN (5, 45, NULL)", on_n("in", values=[5, 45, None]), [0, 4]),
        ("n between 9 and 10", on_n("between", values=[9, 10]), [0, 1]),
        ("NOT n < 40", {"op": "not", "args": [on_n("<", value=40)]}, [4]),
        ('"n" IS NULL', on_n("is_null"), []),
        ("n <> NULL", on_n("<>", value=None), []),
        ("TRUE", {"op": "and", "args": []}, [0, 1, 2, 3, 4]),
        (
            "n < 3 OR n > 25 AND n < 31",
            {"op": "or", "args": [on_n("<", value=3), on_n("between", values=[26, 30])]},
            [0, 2, 3],
        ),
    ],
)
def test_text_and_json_filters_plan_just_the_files_that_can_match(tens, text, tree, files):
    for form in (text, tree):
        assert [file["n"][0].as_py() // 10 for file in tens.files(form)] == files


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("n >", "position 4: expected a column or a value, but the filter ends"),
        ("n = 1 AND é = 2", 'position 11: unknown column "é"'),
        ("'é' = 'é' AND n = 'x'", "position 19: 'x' does not fit the type int64"),
        ("n = attr('n')", "position 5: only a policy"),
        ("", "position 1"),
        ({"op": "or", "args": [on_n("=", value=1), on_n("~", value=1)]}, 'args[1]: unknown op "~"'),
        ({"op": "=", "column": "m", "value": 1}, 'unknown column "m"'),
        (on_n("="), '"value" is required'),
        (7, "JSON object"),
        ({"op": "xor", "args": []}, 'unknown op "xor" (known: and or not'),
        ({"args": []}, 'with an "op"'),
    ],
)
def test_a_bad_filter_is_refused_with_its_position(numbers, bad, cause):
    refused(numbers.send("plan", {"filter": bad}), 400, "invalid_filter", cause)


def test_a_filter_can_hold_a_hundred_thousand_values(tens):
    values = list(range(49, 200_049, 2))
    for form in (on_n("in", values=values), f"n IN ({', '.join(map(str, values))})"):
        assert len(tens.call("plan", json.dumps({"filter": form}).encode())["files"]) == 1
    response = tens.send("plan", {"filter": on_n("in", values=[*values, 0])})
    refused(response, 413, "too_large", "at most 100000 values")


def test_a_plan_at_a_version_or_a_time(admin, tens, make_table):
    created, *appends = tens.history()[::-1]
    for count, commit in enumerate([created, *appends]):
        for at in ({"version": commit["version"]}, {"as_of": commit["committed_at"]}):
            plan = tens.plan(**at)
            assert (plan["version"], len(plan["files"])) == (commit["version"], count)

    moment = dt.datetime.fromisoformat(appends[2]["committed_at"]) - dt.timedelta(microseconds=1)
    tokyo = moment.astimezone(dt.timezone(dt.timedelta(hours=9)))
    assert tens.plan(as_of=tokyo.isoformat())["version"] == appends[1]["version"]
    assert tens.plan(as_of="2999-01-01")["version"] == appends[4]["version"]

    make_table({"n": "int64"})
    pinned = tens.plan(version=admin.version())
    assert (pinned["version"], len(pinned["files"])) == (admin.version(), 5)


def test_a_version_that_the_table_never_had_is_refused(admin, numbers):
    created = numbers.describe()["version"]
    refused(
        numbers.send("plan", {"version": admin.version() + 1}),
        404,
        "version_not_found",
        "not been committed",
    )
    refused(
        numbers.send("plan", {"version": created - 1}), 404, "version_not_found", "did not exist"
    )
    refused(
        numbers.send("plan", {"as_of": "2001-01-01"}), 404, "version_not_found", "did not exist"
    )
    refused(numbers.send("plan", {"as_of": "yesterday"}), 400, "invalid_request", "as_of")
    refused(
        numbers.send("plan", {"as_of": "2001-01-01", "version": 1}),
        400,
        "invalid_request",
        "only one of",
    )
    refused(numbers.send("plan", {"version": 2**53}), 400, "invalid_request", "version")


@pytest.mark.parametrize("repeats", [False, True], ids=["cursor alone", "whole request"])
def test_pages_continue_at_the_same_version(admin, second_daemon, tens, repeats):
    request = {"filter": on_n(">=", value=10.0), "page_size": 2}
    whole, first = tens.plan("n >= 10"), tens.call("plan", request)
    tens.append({"n": [99]})

    elsewhere = tens.by(admin.at(second_daemon))
    second = elsewhere.call("plan", (request if repeats else {}) | {"cursor": first["next"]})
    assert (second["version"], second["next"]) == (first["version"], None)
    assert [f["id"] for f in first["files"] + second["files"]] == [f["id"] for f in whole["files"]]


def test_a_cursor_serves_one_principal_table_and_request(admin, tens, make_table):
    body = {"cursor": tens.plan(page_size=1)["next"]}
    refused(
        tens.by(admin.principal(tens.name)).send("plan", body), 400, "invalid_request", "cursor"
    )
    refused(make_table({"n": "int64"}).send("plan", body), 400, "invalid_request", "cursor")
    refused(tens.send("plan", body | {"filter": "n = 1"}), 400, "invalid_request", '"filter"')
    assert len(tens.call("plan", body | {"page_size": 9})["files"]) == 4


def test_columns_narrow_the_description(make_table):
    table = make_table({"a": "int64", "B": "string"})
    assert [column["name"] for column in table.plan(columns=["b"])["columns"]] == ["B"]
    refused(table.send("plan", {"columns": ["c"]}), 400, "invalid_request", 'unknown column "c"')


def test_a_client_that_accepts_mappings_gets_the_originals(admin, numbers):
    files = [parquet({"n": [1]}), *[parquet({"N": pa.array([n], pa.int8())}) for n in (2, 3)]]
    for file in files:
        numbers.append(file)

    plan = numbers.plan(accept=["mappings", "deletes"])
    assert [admin.download(file) for file in plan["files"]] == files
    assert [file.get("mapping") for file in plan["files"]] == [None, 0, 0]
    assert plan["mappings"] == [[{"name": "N", "type": "int8", "id": 1}]]
    refused(numbers.send("plan", {"accept": ["magic"]}), 400, "invalid_request", "accept")


def doubles(low, high):
    return {MIN: struct.pack("<d", low), MAX: struct.pack("<d", high), NULLS: 0}


def without_orders(data):
    footer = footers.Footer(data)
    del footer.root[footers.COLUMN_ORDERS]
    return bytes(footer)


WITH_NAN, WORDS = parquet({"v": [1.0, NAN]}), parquet({"v": ["abc", "abd-long", "é"]})
TWO_GROUPS = parquet({"v": ["abz", "abc"]}, row_group_size=1)

# The file, a filter that one of its rows matches, and one that its statistics still rule out.
TRAPS = {
    "NaN beyond the bounds": (with_statistics(WITH_NAN, doubles(1, 1)), "v <> 1.0", "v < 1"),
    "NaN above every number": (with_statistics(WITH_NAN, doubles(1, 1)), "v > 1e308", "v = 2"),
    "NaN that is counted": (
        with_statistics(WITH_NAN, doubles(1, 1) | {NANS: 1}),
        "v = 'NaN'",
        "v = 2",
    ),
    "no NaN": (with_statistics(parquet({"v": [1.0]}), doubles(1, 1) | {NANS: 0}), "v = 1", "v > 1"),
    "bounds that are NaN": (with_statistics(WITH_NAN, doubles(NAN, NAN)), "v = 1", "v IS NULL"),
    "the other zero": (
        with_statistics(parquet({"v": [-0.0]}), doubles(0.0, 0.0)),
        "v <= -0.0",
        "v < 0",
    ),
    "no statistics": (
        parquet({"v": [1, None]}, write_statistics=False),
        "v = 1 OR v IS NULL",
        "FALSE",
    ),
    "bounds the wrong way round": (with_statistics(WITH_NAN, doubles(5, 2)), "v = 1", "v IS NULL"),
    "only signed-order bounds": (
        with_statistics(WORDS, {OLD_MIN: "é".encode(), OLD_MAX: b"abd-long", NULLS: 0}),
        "v = 'abc'",
        "v IS NULL",
    ),
    "bounds in no stated order": (
        without_orders(with_statistics(WORDS, {MIN: b"abc", MAX: b"abd", NULLS: 0})),
        "v = 'é'",
        "v IS NULL",
    ),
    "a maximum cut short": (
        with_statistics(
            parquet({"v": ["abd-long"]}), {MIN: b"ab", MAX: b"abd", MAX_IS_EXACT: False}
        ),
        "v = 'abd-long'",
        "v >= 'abe'",
    ),
    "a cut maximum below another group's": (
        with_statistics(TWO_GROUPS, {MIN: b"ab", MAX: b"ab"}),
        "v = 'abz'",
        "v >= 'ac'",
    ),
    "a long string": (parquet({"v": ["x" * 99 + "z"]}), f"v > '{'x' * 99}y'", "v > 'xy'"),
    "bytewise order": (parquet({"v": ["Z", "a"]}), "v < 'a'", "v < 'Z' OR v > 'a'"),
    "a NUL in a bound": (parquet({"v": ["a\0b"]}), "v > 'a'", "v <= 'a'"),
    "unsigned order": (
        parquet({"v": pa.array([2**63 + 1], pa.uint64())}),
        f"v > {2**63}",
        f"v <= {2**63}",
    ),
    "an integer beyond a double": (parquet({"v": [2**53 + 1]}), f"v > {2**53}.0", f"v = {2**53}"),
    "a float read as a double": (
        parquet({"v": pa.array([0.1], pa.float32())}),
        "v > 0.1 AND v < 1",
        "v < 0.09",
    ),
    "a float read as a float": (
        parquet({"v": pa.array([0.1], pa.float32())}),
        "v = 0.1",
        "v = 0.11",
    ),
    "a field of a null struct": (parquet({"v": [{"x": 1}, None]}), "v.x IS NULL", "v.x = 2"),
}


@pytest.mark.parametrize("case", TRAPS)
def test_pruning_keeps_a_file_that_can_match(unborn, case):
    data, matching, missing = TRAPS[case]
    unborn.append(data, create=True)
    assert len(unborn.plan(matching)["files"]) == 1
    assert unborn.plan(missing)["files"] == []


def test_a_float_in_a_double_column_keeps_its_own_value(make_table):
    table = make_table({"v": "double"})
    table.append({"v": pa.array([0.1], pa.float32())})
    assert table.values("v", "v > 0.1 AND v < 0.11") == [0.10000000149011612]
