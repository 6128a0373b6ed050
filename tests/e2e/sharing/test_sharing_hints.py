"""Delta Sharing's hints may keep too many files, and never too few."""

import json
import math
import operator
import random
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import numpy as np
import pyarrow as pa
import pytest

from client import Client, unique
from shares import query
from tables import parquet

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MOMENTS = [
    datetime.fromisoformat(f"{text}Z")
    for text in [
        "1969-12-31T23:59:59.998500",
        "2024-03-01T00:00:00",
        "2024-03-04T10:00:00",
        "2024-03-05T12:00:00.000500",
        "2024-03-06T11:59:59.999999",
        "2024-03-09T00:00:00",
    ]
]
REALS = [-2.5, 0.1, 5.0, 5.5, 1e30, math.nan]
# A file for each row, and one more in which all are NULL.
COLUMNS = {
    "i": pa.array([-1, 0, 5, 6, 2**24 + 1, 2**31 - 1], pa.int32()),
    "n": pa.array([-1, 0, 5, 6, 2**32 + 5, 2**53 + 1], pa.int64()),
    "m": pa.array(map(Decimal, ["-0.5", "0.1", "5", "5.5", "9", "1e10"]), pa.decimal128(15, 2)),
    "f": pa.array(REALS, pa.float32()),
    "d": pa.array(REALS, pa.float64()),
    "b": pa.array([False, False, False, True, True, True]),
    "s": pa.array(["05", "10", "5", "a\\b", "a\\\\b", "null"]),
    "day": pa.array([moment.date() for moment in MOMENTS]),
    "ts": pa.array(MOMENTS, pa.timestamp("us", "UTC")),
    "local": pa.array(MOMENTS, pa.timestamp("us")),
    "ns": pa.array(MOMENTS, pa.timestamp("ns", "UTC")),
    "u": pa.array([UUID(int=n).bytes for n in range(6)], pa.uuid()),
}
ALL = [0, 1, 2, 3, 4, 5, 6]


@pytest.fixture(scope="module")
def kept(daemon):
    """The numbers of the files that a query gets."""
    admin = Client(daemon.url, daemon.token)
    space = admin.call("POST", "/v1/namespaces", {"name": unique("space")})["name"]
    table, rows = admin.table(f"{space}.t"), pa.table(COLUMNS)
    for number in [*ALL[:-1], None]:
        table.append(parquet(rows.take(pa.array([number], pa.int64()))), create=True)

    def ids(**body):
        return [line["file"]["id"] for line in query(table, **body)[0][2:]]

    every = ids()

    def numbers(hint, **body):
        if isinstance(hint, str):
            body["predicateHints"] = [hint]
        else:
            body["jsonPredicateHints"] = json.dumps(hint)
        return [every.index(each) for each in ids(**body)]

    return numbers


def node(op, *children):
    return {"op": op, "children": children}


def column(name, kind):
    return {"op": "column", "name": name, "valueType": kind}


def literal(value, kind):
    return {"op": "literal", "value": value, "valueType": kind}


def compare(name, op, value, kind):
    return node(op, column(name, kind), literal(value, kind))


def null_safe_equal(left, right):
    nulls = [node("isNull", leaf) for leaf in (left, right)]
    values = [node("not", test) for test in nulls]
    return node("or", node("and", *nulls), node("and", *values, node("equal", left, right)))


FIVE, UNKNOWN = compare("n", "equal", "5", "long"), {"op": "future"}
CUT = "2024-03-05T12:00:00Z"
CASES = {
    "a day in any zone": (compare("ts", "equal", "2024-03-05", "date"), [2, 3, 4]),
    "a day of a column without a zone": (
        compare("local", "equal", "2024-03-05", "date"),
        [2, 3, 4],
    ),
    "a date as a timestamp": (compare("day", "equal", "2024-03-05T08:00:00Z", "timestamp"), [3, 4]),
    "a cut literal": (compare("ts", "equal", CUT, "timestamp"), [3]),
    "up to a cut literal": (compare("ts", "lessThanOrEqual", CUT, "timestamp"), [0, 1, 2, 3]),
    "cut towards 1970": (compare("ts", "equal", "1969-12-31T23:59:59.999Z", "timestamp"), [0]),
    "nanoseconds are shared as a long": (compare("ns", "equal", CUT, "timestamp"), ALL),
    "a uuid is shared as bytes": (compare("u", "lessThan", str(UUID(int=1)), "string"), ALL),
    "no cast": (FIVE, [2]),
    "a wider type": (compare("i", "greaterThan", "5", "long"), [3, 4, 5]),
    "an int wraps around": (compare("n", "equal", "5", "int"), [2, 4, 5]),
    "a fraction is dropped": (compare("m", "equal", "5", "long"), [2, 3]),
    "a double rounds": (compare("n", "equal", "9.007199254740992E15", "double"), [5]),
    "a number as text": (compare("n", "lessThan", "5", "string"), ALL),
    "the literal first": (node("lessThan", literal("5", "long"), column("n", "long")), [3, 4, 5]),
    "a cast within another": (
        node("equal", column("ts", "date"), literal("2024-03-05T00:00:00Z", "timestamp")),
        ALL,
    ),
    "a cast that fails is NULL": (node("isNull", column("s", "int")), ALL),
    "a cast of NULL is NULL": (node("not", node("isNull", column("s", "int"))), ALL[:-1]),
    "NULL": (node("isNull", column("s", "string")), [6]),
    "<=>": (null_safe_equal(column("n", "long"), literal("5", "long")), [2]),
    "<=> NULL": (null_safe_equal(column("n", "long"), literal("null", "long")), ALL),
    "a boolean alone": (node("not", column("b", "bool")), [0, 1, 2]),
    "NOT of what is unknown": (node("not", node("and", UNKNOWN, FIVE)), ALL),
    "NOT of what is partly known": (node("not", node("or", UNKNOWN, FIVE)), [0, 1, 3, 4, 5]),
    "text that was not UTF-8": (compare("s", "greaterThan", "\ufffd", "string"), ALL),
    "too many terms": (node("or", *[FIVE] * 10_001), ALL),
    "SQL": ("`n` IN (5, 6) AND NOT (s = '5')", [3]),
    "SQL's escapes": (r"s = 'a\\b'", ALL),
    "SQL in the session's zone": ("ts = TIMESTAMP '2024-03-05 04:00:00.0005'", [3]),
    "SQL's doubles": ("n = 9.007199254740992E15", [5]),
    "SQL's text as a number": ("n = '5.5'", ALL),
    "SQL's decimals": ("m > 5.49", [3, 4, 5]),
}


@pytest.mark.parametrize("why", CASES)
def test_a_hint_keeps_the_files_that_it_may_be_true_of(kept, why):
    hint, expected = CASES[why]
    assert kept(hint) == expected


def test_a_limit_never_cuts_short_the_files_of_a_hint(kept):
    assert kept(node("not", UNKNOWN), limitHint=1) == kept("what?", limitHint=0) == ALL


def wrap(value, bits):
    """Java narrows an integer by dropping bits, and a real to the nearest that it has."""
    half = 2 ** (bits - 1)
    if isinstance(value, float):
        return 0 if math.isnan(value) else max(-half, min(half - 1, int(value)))
    return (int(value) + half) % (2 * half) - half


def cast(value, kind, zone):
    """As Spark does without ANSI mode."""
    if isinstance(value, datetime):
        value = value.replace(tzinfo=UTC)
        return value.astimezone(zone).date() if kind == "date" else value
    if isinstance(value, date):
        return value if kind == "date" else datetime.combine(value, time(), zone)
    if kind in ("int", "long"):
        return wrap(value, 32 if kind == "int" else 64)
    return {"float": np.float32, "double": float, "string": str}[kind](value)


def spell(value):
    """As the client's OpConverter does."""
    if not isinstance(value, datetime):
        return str(value)
    millis = math.trunc((value - EPOCH) / timedelta(milliseconds=1))
    return (EPOCH + timedelta(milliseconds=millis)).isoformat().replace("+00:00", "Z")


OPS = {
    "equal": operator.eq,
    "lessThan": operator.lt,
    "lessThanOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterThanOrEqual": operator.ge,
}


def any_hint(rng, zone, depth):
    """A hint, and its truth in each row that is not NULL."""
    if depth and rng.random() < 0.6:
        op = rng.choice(["not", "and", "or"])
        parts = [any_hint(rng, zone, depth - 1) for _ in range(1 if op == "not" else 2)]
        combine = {"not": lambda row: not row[0], "and": all, "or": any}[op]
        rows = zip(*(truths for _, truths in parts), strict=True)
        return node(op, *(hint for hint, _ in parts)), [combine(row) for row in rows]

    def rank(value):
        is_nan = isinstance(value, float | np.float32) and math.isnan(value)
        return (True, 0) if is_nan else (False, value)

    name, op = rng.choice([*"inmfd", "day", "ts", "local"]), rng.choice(list(OPS))
    kinds = (
        ["int", "long", "float", "double", "string"] if len(name) == 1 else ["date", "timestamp"]
    )
    kind = rng.choice(kinds)
    values = [cast(value, kind, zone) for value in COLUMNS[name].to_pylist()]
    wanted = rng.choice(values)
    truths = [OPS[op](rank(value), rank(wanted)) for value in values]
    return compare(name, op, spell(wanted), kind), truths


def test_no_hint_loses_a_row_under_any_cast_or_zone(kept):
    rng, pruned = random.Random(1), 0
    for _ in range(600):
        zone = timezone(timedelta(hours=rng.choice([-18, -12, 0, 14, 18])))
        hint, truths = any_hint(rng, zone, 2)
        found = kept(hint)
        assert {row for row, holds in enumerate(truths) if holds} <= set(found), (hint, zone)
        pruned += len(set(found) - {6}) < 6
    assert pruned > 200
