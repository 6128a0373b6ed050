"""One table in Spark, Trino and Python."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa

import tarn
from spark import engine
from tables import rows

# Its type in Spark and in Arrow, and two values as Spark's SQL, as Trino's and as Python's.
TYPES = [
    ("BOOLEAN", pa.bool_(), ("true", "true", True), ("false", "false", False)),
    ("TINYINT", pa.int8(), ("-128", "-128", -128), ("127", "127", 127)),
    ("SMALLINT", pa.int16(), ("-32768", "-32768", -32768), ("7", "7", 7)),
    ("INT", pa.int32(), ("-2147483647", "-2147483647", -2147483647), ("7", "7", 7)),
    ("BIGINT", pa.int64(), (str(2**63 - 1), str(2**63 - 1), 2**63 - 1), ("-7", "-7", -7)),
    ("FLOAT", pa.float32(), ("0.1", "0.1", 0.1), ("'NaN'", "nan()", float("nan"))),
    ("DOUBLE", pa.float64(), ("4.9E-324", "4.9E-324", 5e-324), ("'inf'", "infinity()", 1e999)),
    *(
        (f"DECIMAL({p},2)", pa.decimal128(p, 2), *((x, x, Decimal(x)) for x in (low, "0.01")))
        for p in (5, 18, 38)
        for low in ["-" + "9" * (p - 2) + ".99"]
    ),
    ("STRING", pa.string(), ("'é😀'", "'é😀'", "é😀"), ("''", "''", "")),
    ("BINARY", pa.binary(), ("X'00ff'", "X'00ff'", b"\0\xff"), ("X''", "X''", b"")),
    (
        "DATE",
        pa.date32(),
        *((f"'{day}'", f"DATE '{day}'", day) for day in (dt.date(1, 1, 1), dt.date(1582, 10, 10))),
    ),
    *(
        (kind, pa.timestamp("us", zone), *((f"'{at}'", f"TIMESTAMP '{at}'", at) for at in times))
        for kind, zone in [("TIMESTAMP", "UTC"), ("TIMESTAMP_NTZ", None)]
        for times in [(dt.datetime(1500, 1, 1, 0, 0, 0, 1), dt.datetime(1969, 12, 31, 23, 59, 59))]
    ),
    (
        "ARRAY<INT>",
        pa.list_(pa.int32()),
        ("array(1, NULL)", "ARRAY[1, NULL]", [1, None]),
        ("array()", "ARRAY[]", []),
    ),
    (
        "MAP<STRING, ARRAY<INT>>",
        pa.map_(pa.string(), pa.list_(pa.int32())),
        ("map('a', array(1))", "MAP(ARRAY['a'], ARRAY[ARRAY[1]])", [("a", [1])]),
        ("map()", "MAP()", []),
    ),
    (
        "STRUCT<x: INT, y: STRUCT<z: STRING>>",
        pa.struct({"x": pa.int32(), "y": pa.struct({"z": pa.string()})}),
        ("struct(1, struct('z'))", "ROW(1, ROW('z'))", {"x": 1, "y": {"z": "z"}}),
        ("struct(NULL, NULL)", "ROW(NULL, NULL)", {"x": None, "y": None}),
    ),
]
NAMES = [f"c{i}" for i in range(len(TYPES))]
FIRST, SECOND = ([kind[place] for kind in TYPES] for place in (2, 3))
NULLS = [("NULL", "NULL", None)] * len(TYPES)


def in_spark(*numbered):
    def row(n, values):
        cells = (
            f"CAST({value[0]} AS {kind[0]}) AS {name}"
            for name, kind, value in zip(NAMES, TYPES, values, strict=True)
        )
        return f"SELECT {n} AS n, {', '.join(cells)}"

    return " UNION ALL ".join(row(*each) for each in numbered)


def test_written_by_spark_changed_by_trino_and_equal_in_all_three(sql, admin, tmp_path):
    with engine.session(tmp_path, "local[1]", engine.QUICK) as session:
        spark = engine.Sql(session, admin, sql.space)
        spark(f"CREATE TABLE t AS {in_spark((0, FIRST), (1, FIRST), (2, NULLS), (3, SECOND))}")

        kinds = {name: kind for name, kind, *_ in sql("DESCRIBE t")}

        def cells(values):
            return [f"CAST({v[1]} AS {kinds[name]})" for name, v in zip(NAMES, values, strict=True)]

        changes = (f"{name} = {cell}" for name, cell in zip(NAMES, cells(SECOND), strict=True))
        sql(
            "INSERT INTO t SELECT n + 4, " + ", ".join(NAMES) + " FROM t WHERE n IN (1, 2)",
            f"UPDATE t SET {', '.join(changes)} WHERE n = 2",
            "DELETE FROM t WHERE n = 0",
        )
        expected = [(1, FIRST), (2, SECOND), (3, SECOND), (5, FIRST), (6, NULLS)]

        values = (f"({n}, {', '.join(cells(values))})" for n, values in expected)
        assert sql("TABLE t") == sql(f"VALUES {', '.join(values)}")
        as_text = f"SELECT n, {', '.join(f'hex(string({name}))' for name in NAMES)} FROM "
        assert spark(as_text + "t") == spark(f"{as_text} ({in_spark(*expected)})")

    found = tarn.Client(admin.url, admin.token).table(f"{sql.space}.t").scan().to_arrow()
    columns = {"n": pa.array([n for n, _ in expected], pa.int32())}
    for i, (name, kind) in enumerate(zip(NAMES, TYPES, strict=True)):
        columns[name] = pa.array([values[i][2] for _, values in expected], kind[1])
    assert rows(found.sort_by("n")) == rows(pa.table(columns))
