"""Random files and filters, and what SQL says that each filter means. Shares no code with Tarn."""

import datetime as dt
import math
import operator
import struct
import uuid
from decimal import Decimal
from fractions import Fraction

import pyarrow as pa

from tables import parquet

EPOCH = dt.datetime(1970, 1, 1)
LONG = "a-prefix-that-outlasts-any-bound-" * 3
COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def quote(text):
    return "'" + text.replace("'", "''") + "'"


class Column:
    """`values` go into files. Literals are drawn from them, and from `between`."""

    def __init__(self, kind, arrow, values, between=(), spell=str, quoted=False):
        self.kind, self.arrow, self.spell, self.quoted = kind, arrow, spell, quoted
        self.values = sorted(values, key=self.key)
        self.literals = [*values, *between]

    @staticmethod
    def key(value):
        if isinstance(value, float):
            return (1, 0) if math.isnan(value) else (0, value)
        return 0, Fraction(value) if isinstance(value, int | Decimal) else value

    def text(self, literal):
        if literal is None:
            return "NULL"
        if isinstance(literal, bytes) and self.kind == "binary":
            return f"X'{literal.hex()}'"
        special = isinstance(literal, float) and not math.isfinite(literal)
        return quote(self.spell(literal)) if self.quoted or special else self.spell(literal)

    def json(self, literal):
        if isinstance(literal, bytes) and self.kind == "binary":
            return {"hex": literal.hex()}
        return literal if literal is None or isinstance(literal, bool) else self.spell(literal)


def clock(nanos_per_unit, zone=""):
    def spell(ticks):
        seconds, nanos = divmod(int(Fraction(ticks) * nanos_per_unit), 10**9)
        shift = dt.timedelta(hours=5, minutes=30) if zone else dt.timedelta()
        return f"{(EPOCH + dt.timedelta(seconds=seconds) + shift).isoformat()}.{nanos:09}{zone}"

    return {"spell": spell, "quoted": True}


def day(days):
    return (EPOCH + dt.timedelta(days=float(days))).isoformat().removesuffix("T00:00:00")


HALVES = [Decimal("-0.5"), Decimal("0.5"), Decimal("1.5")]
FLOATS = [-math.inf, -1.5, -0.0, 0.0, 0.1, 1.0, 3e38, math.inf, math.nan]
COLUMNS = {
    "b": Column("boolean", pa.bool_(), [False, True]),
    "i8": Column("int8", pa.int8(), [-128, -1, 0, 1, 2, 127], [*HALVES, -129, 128, 10**40]),
    "i64": Column(
        "int64", pa.int64(), [-(2**63), -1, 0, 2**53, 2**53 + 1, 2**63 - 1], [*HALVES, 2**63]
    ),
    "u64": Column("uint64", pa.uint64(), [0, 1, 2**63 - 1, 2**63, 2**64 - 1], [-1, 2**64]),
    "f32": Column("float", pa.float32(), [single(x) for x in FLOATS], [0.1, 1e39, -1e-50]),
    "f64": Column("double", pa.float64(), [*FLOATS, 5e-324, 1.7976931348623157e308], [0.5, -2.0]),
    "d9": Column(
        "decimal(9,2)",
        pa.decimal128(9, 2),
        [Decimal(x) for x in ("-9999999.99", "-1.28", "-0.01", "0", "1.27", "1.28", "9999999.99")],
        [Decimal("1.275"), Decimal("-0.005"), Decimal("1E+9")],
    ),
    "d38": Column(
        "decimal(38,10)",
        pa.decimal128(38, 10),
        [
            Decimal(x)
            for x in (
                "-" + "9" * 28 + ".9999999999",
                "-1",
                "1E-10",
                "1" + "0" * 20,
                "1" + "0" * 20 + ".0000000001",
                "9" * 28 + ".9999999999",
            )
        ],
        [Decimal("5E-11"), 0],
    ),
    "frac": Column(
        "decimal(38,38)",
        pa.decimal128(38, 38),
        [Decimal(x) for x in ("-0." + "9" * 38, "0", "1E-38", "0.5")],
        [1],
    ),
    "whole": Column(
        "decimal(5,0)", pa.decimal128(5, 0), [Decimal(x) for x in (-99999, 0, 1, 99999)], HALVES
    ),
    "s": Column(
        "string",
        pa.string(),
        [
            "",
            "Z",
            "a",
            "a\0",
            "a%",
            "it's",
            "é",
            "\U0010ffff",
            LONG,
            LONG + "a",
            LONG + "b",
            "é" * 40,
        ],
        ["a-", "b", LONG[:64], LONG[:65]],
        quoted=True,
    ),
    "bin": Column(
        "binary",
        pa.binary(),
        [b"", b"\0", b"\x7f", b"\x80", b"\xff" * 70, b"\xff" * 70 + b"\0"],
        [b"\xff"],
    ),
    "id": Column(
        "uuid",
        pa.uuid(),
        [bytes([n]) * 16 for n in (0, 1, 127, 128, 255)],
        [b"\x80" + bytes(15)],
        spell=lambda b: str(uuid.UUID(bytes=b)),
        quoted=True,
    ),
    "day": Column(
        "date", pa.date32(), [-719162, -1, 0, 1, 19782, 2932896], HALVES, spell=day, quoted=True
    ),
    "t": Column(
        "time",
        pa.time64("us"),
        [0, 1, 43200 * 10**6, 86400 * 10**6 - 1],
        HALVES[1:],
        spell=lambda t: clock(1000)["spell"](t)[11:],
        quoted=True,
    ),
    "ts": Column(
        "timestamp",
        pa.timestamp("us"),
        [-(6 * 10**16), -1, 0, 1, 17 * 10**14, 25 * 10**16],
        HALVES,
        **clock(1000),
    ),
    "tz": Column(
        "timestamptz_ns",
        pa.timestamp("ns", "UTC"),
        [-(9 * 10**18), -1, 0, 1, 17 * 10**17 + 1],
        [-(10**19), 10**19],
        **clock(1, "+05:30"),
    ),
}


def random_file(generator, first_row):
    """Rows, and their bytes. Each column keeps to a few neighbouring values, so bounds matter."""
    count = generator.randint(1, 6)
    columns = {"row": list(range(first_row, first_row + count))}
    for name, column in COLUMNS.items():
        start = generator.randrange(len(column.values))
        choices = column.values[start : start + generator.randint(1, 3)]
        choices = generator.choice([choices] * 5 + [[*choices, None]] * 2 + [[None]])
        columns[name] = [generator.choice(choices) for _ in range(count)]

    arrays = {"row": pa.array(columns["row"])}
    for name, column in COLUMNS.items():
        if any(value is not None for value in columns[name]) or generator.random() < 0.5:
            arrays[name] = pa.array(columns[name], column.arrow)
    data = parquet(
        arrays,
        row_group_size=generator.choice([2, 100]),
        write_statistics=generator.random() < 0.9,
        store_decimal_as_integer=generator.random() < 0.5,
    )
    return [
        dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
    ], data


def _any(truths):
    truths = list(truths)
    return True if True in truths else None if None in truths else False


def _not(truth):
    return None if truth is None else not truth


def _all(truths):
    return _not(_any(map(_not, truths)))


def _compare(symbol, value, literal):
    if value is None or literal is None:
        return None
    return COMPARISONS[symbol](Column.key(value), Column.key(literal))


def _random_test(generator):
    name, column = generator.choice(list(COLUMNS.items()))

    def literal():
        usable = [x for x in column.literals if not (isinstance(x, str) and "\0" in x)]
        return None if generator.random() < 0.04 else generator.choice(usable)

    def tree(op, **operands):
        return {"op": op, "column": name, **operands}

    kind = generator.choice(
        [*COMPARISONS, "in", "between", "is_null"] + ["like"] * 4 * (name == "s")
    )
    if kind == "is_null":
        return f"{name} IS NULL", tree(kind), lambda row: row[name] is None
    if kind == "like":
        prefix = (literal() or "")[: generator.choice([1, 64, 200])]
        pattern = prefix.replace("%", "\\%") + "%"
        return (
            f"s LIKE {quote(pattern)}",
            tree(kind, value=pattern),
            lambda row: None if row["s"] is None else row["s"].startswith(prefix),
        )

    literals = [
        literal() for _ in range({"in": generator.randint(1, 9), "between": 2}.get(kind, 1))
    ]
    texts, values = [column.text(x) for x in literals], [column.json(x) for x in literals]
    if kind == "in":
        return (
            f"{name} IN ({', '.join(texts)})",
            tree(kind, values=values),
            lambda row: _any(_compare("=", row[name], x) for x in literals),
        )
    if kind == "between":
        return (
            f"{name} BETWEEN {texts[0]} AND {texts[1]}",
            tree(kind, values=values),
            lambda row: _all(map(_compare, (">=", "<="), [row[name]] * 2, literals)),
        )
    return (
        f"{name} {kind} {texts[0]}",
        tree(kind, value=values[0]),
        lambda row: _compare(kind, row[name], literals[0]),
    )


def random_filter(generator, depth=2):
    """Its text, its JSON, and a function that gives True, False or None for a row."""
    op = generator.choice(["and", "or", "not", None, None]) if depth else None
    if not op:
        return _random_test(generator)
    count = 1 if op == "not" else generator.randint(2, 3)
    texts, trees, tests = zip(
        *(random_filter(generator, depth - 1) for _ in range(count)), strict=True
    )
    combine = {"and": _all, "or": _any, "not": lambda truths: _not(*truths)}[op]
    text = f"NOT {texts[0]}" if op == "not" else f"({f' {op} '.join(texts)})"
    return text, {"op": op, "args": list(trees)}, lambda row: combine([test(row) for test in tests])
