"""Scans: types, mappings, deleted rows, filters, versions and access."""

import datetime as dt
import re
from random import Random
from urllib.parse import urlsplit

import pyarrow as pa
import pytest

import model
from daemon import ROOT
from engine import Sql
from relay import Relay
from tables import every_type, parquet, rows

# A type, two values of it, and what it can be widened to.
TYPES = [
    ("BOOLEAN", "true", "false", None),
    ("TINYINT", "-128", "7", "SMALLINT"),
    ("SMALLINT", "-32768", "7", "INT"),
    ("INT", "-2147483648", "7", "BIGINT"),
    ("BIGINT", "-9223372036854775808", "7", "DECIMAL(20,0)"),
    ("FLOAT", "0.1", "'NaN'", "DOUBLE"),
    ("DOUBLE", "'-Infinity'", "4.9E-324", None),
    ("DECIMAL(5,2)", "-999.99", "0.01", "DECIMAL(12,2)"),
    ("DECIMAL(18,3)", "-999999999999999.999", "0.001", "DECIMAL(38,3)"),
    ("DECIMAL(38,10)", "-" + "9" * 28 + ".5", "0.0000000001", None),
    ("STRING", "'é'", "''", None),
    ("BINARY", "X'00ff'", "X''", None),
    ("DATE", "'0001-01-01'", "'9999-12-31'", None),
    ("TIMESTAMP", "'1500-01-01 00:00:00.000001'", "'2013-01-31 13:45:00'", None),
    ("TIMESTAMP_NTZ", "'1969-12-31 23:59:59.999999'", "'2013-01-31 13:45:00'", None),
    ("ARRAY<INT>", "array(1, NULL)", "array()", None),
    ("MAP<STRING, ARRAY<INT>>", "map('a', array(1), 'b', NULL)", "map()", None),
    ("STRUCT<x: INT, y: STRUCT<z: DATE>>", "struct(1, struct(NULL))", "struct(NULL, NULL)", None),
]


def as_text(sql, source):
    """Python's own dates and floats would blur what is compared."""
    frame = sql.frame(f"SELECT * FROM {source}")
    texts = frame.selectExpr(*(f"hex(string(`{name}`))" for name in frame.columns))
    return [field.dataType.simpleString() for field in frame.schema], sorted(
        texts.collect(), key=repr
    )


def test_every_type_after_a_name_swap_a_drop_and_re_add_and_a_widening(sql):
    def row(number, *values):
        cells = (
            f"CAST(CAST({value(kind)} AS {kind[0]}) AS {then(kind)}) AS {name}{i}"
            for name, value, then in values
            for i, kind in enumerate(TYPES)
        )
        return f"SELECT {number} AS n, {', '.join(cells)}"

    def rows_of(*values):
        nulls = [(name, lambda _: "NULL", then) for name, _, then in values]
        return f"({row(1, *values)} UNION ALL {row(2, *nulls)})"

    one, two, null = (lambda kind: kind[1]), (lambda kind: kind[2]), (lambda _: "NULL")
    same, wide = (lambda kind: kind[0]), (lambda kind: kind[3] or kind[0])
    written = [("a", one, same), ("b", two, same), ("c", one, same)]
    source = f"({row(0, *written)} UNION ALL {rows_of(*written)})"
    sql(f"CREATE TABLE t AS SELECT /*+ COALESCE(1) */ * FROM {source}")
    table = sql.table()
    table.do("delete", filter="n = 0")
    assert as_text(sql, "t") == as_text(sql, rows_of(*written))

    defined = {column["name"]: column for column in table.describe()["columns"]}
    operations = []
    for i in range(len(TYPES)):
        swap = [(f"a{i}", "spare"), (f"b{i}", f"a{i}"), ("spare", f"b{i}")]
        operations += [table.op("rename_column", column=old, to=new) for old, new in swap]
        operations.append(table.op("drop_column", column=f"c{i}"))
        operations.append(table.op("add_column", column=defined[f"c{i}"]))
    sql.client.commit(*operations)
    for i, kind in enumerate(TYPES):
        if kind[3]:
            sql(f"ALTER TABLE t ALTER COLUMN b{i} TYPE {kind[3]}")
    after = [("b", one, wide), ("a", two, same), ("c", null, same)]
    assert as_text(sql, "t") == as_text(sql, rows_of(*after))
    assert sql("SELECT n FROM t WHERE a3 = 7 AND b3 < 0 AND a10 = '' AND c3 IS NULL") == [(1,)]


def test_types_that_spark_lacks_go_through_it_unchanged(sql):
    data = every_type()
    sql.table().append(data, create=True)
    copy = sql.create(sql.table().describe()["columns"], "copy")
    sql("INSERT INTO copy SELECT * FROM t")
    assert rows(copy.read()) == rows(data)
    assert "mapping" not in copy.plan(accept=["mappings"])["files"][0]
    assert sql("SELECT id, t, ns, string(u64) FROM t WHERE u16 = 65535") == [
        ("ffffffff-ffff-ffff-ffff-ffffffffffff", 86_399_999_999, 17 * 10**17 + 1, str(2**64 - 1))
    ]
    for column, value in [
        ("u16", "-1"),
        ("id", "'1-1-1-1-1'"),
        ("t", "-1"),
        ("s", "string(X'ff')"),
    ]:
        cells = (value if name == column else "NULL" for name in data.column_names)
        with pytest.raises(Exception, match=f"the column {column} .* cannot hold"):
            sql(f"INSERT INTO copy VALUES ({', '.join(cells)})")


def test_defaults_of_every_type_are_read_and_written(sql):
    table = sql.create({"n": "int32"})
    table.append({"n": pa.array([1], pa.int32())})
    for name, column in model.COLUMNS.items():
        value = column.json(column.values[-2])
        table.do("add_column", column={"name": name, "type": column.kind, "default": value})
    sql(
        "CREATE TABLE read AS SELECT * FROM t",
        f"INSERT INTO t VALUES (1{', DEFAULT' * len(model.COLUMNS)})",
        "INSERT INTO t SELECT * FROM read",
    )
    first, second, third = rows(table.read())
    assert first == second == third


def test_a_column_of_nothing_but_null_does_not_get_its_default(sql):
    table = sql.create([{"name": n, "type": "int64", "default": 7} for n in ("a", "b")])
    table.append({"a": [None]})
    assert sql("SELECT * FROM t") == [(None, 7)]


def test_files_as_other_writers_save_them(sql):
    table = sql.create(
        {
            "at": "timestamp",
            "fine": "timestamp_ns",
            "t": "time",
            "x": "double",
            "l": "list<int64>",
            "d": "decimal(12,2)",
        }
    )
    built = sql.client.metric("tarn_extracts_built_total")
    moment = dt.datetime(2013, 1, 31, 13, 45, 0, 5000)
    for unit in ("ms", "ns"):
        table.append(
            {
                "AT": pa.array([moment], pa.timestamp(unit)),
                "t": pa.array([moment.time()], pa.time32("ms")),
                "x": [None],
                "d": pa.array([5], pa.int8()),
            }
        )
    table.append(parquet({"at": [moment]}, use_deprecated_int96_timestamps=True))
    table.append({"fine": [moment], "l": pa.array([[1]], pa.large_list(pa.int8()))})
    assert sql("SELECT DISTINCT at FROM t WHERE at > '2013-01-31 13:45:00'") == [(moment,)]
    assert sql("SELECT DISTINCT t, x, d FROM t WHERE t > 0") == [(49_500_005_000, None, 5)]
    assert sql("SELECT fine, l FROM t WHERE fine > 0") == [(1_359_639_900_005_000_000, [1])]
    assert sql.client.metric("tarn_extracts_built_total") == built

    table.append({"x": pa.array([1.5], pa.float16()), "l": pa.array([[None]])})
    assert sql("SELECT x, l FROM t WHERE x > 0") == [(1.5, [None])]
    assert sql.client.metric("tarn_extracts_built_total") > built


def test_a_struct_is_null_only_where_it_was_even_if_only_a_new_field_is_read(sql):
    sql.table().append({"id": [0, 1], "p": [{"${user.name}": 1}, None]}, create=True)
    assert sql("SELECT p.* FROM t") == [(1,), (None,)]
    sql("ALTER TABLE t ADD COLUMN p.b INT")
    assert sql("SELECT id, p.b FROM t WHERE p IS NOT NULL") == [(0, None)]


def test_filters_that_are_pushed_lose_no_row_and_delete_no_other(sql):
    random, written = Random(7), []
    table = sql.create({"row": "int64"} | {name: c.kind for name, c in model.COLUMNS.items()})
    for _ in range(6):
        some, data = model.random_file(random, len(written))
        table.append(data)
        written += some
    frame = sql.frame("SELECT * FROM t").localCheckpoint()
    frame.createOrReplaceTempView("unpushed")
    literals = frame.selectExpr(
        *(f"hex(string({name})) AS {name}" for name in model.COLUMNS)
    ).collect()
    kinds = dict(frame.dtypes)

    def test(depth):
        if depth and random.random() < 0.6:
            prefix, joint = random.choice(["", "NOT"]), random.choice(["AND", "OR"])
            return f"{prefix} ({test(depth - 1)} {joint} {test(depth - 1)})"
        name = random.choice(list(model.COLUMNS))
        texts = (random.choice(literals)[name] for _ in "ab")
        a, b = (
            f"CAST({'NULL' if text is None else f'string(X{text!r})'} AS {kinds[name]})"
            for text in texts
        )
        comparisons = [f"{symbol} {a}" for symbol in (*model.COMPARISONS, "<=>")]
        return f"{name} {random.choice([*comparisons, f'IN ({a}, {b})', 'IS NULL'])}"

    filters, version = [test(2) for _ in range(40)], sql.client.version()
    for some in (filters[:20], filters[20:]):
        queries = [f"SELECT {i} AS i, row FROM SOURCE WHERE {text}" for i, text in enumerate(some)]
        union = " UNION ALL ".join(queries)
        expected = sql(union.replace("SOURCE", "unpushed"))
        assert sql(union.replace("SOURCE", "t")) == expected
        for i, text in enumerate(some):
            sql(f"DELETE FROM t WHERE {text}")
            kept = {row["row"] for row in written} - {row for of, row in expected if of == i}
            assert set(table.values("row")) == kept, text
            table.do("restore", version=version)


def test_no_row_group_is_skipped_by_bounds_that_may_be_wrong(sql):
    """This footer's maximum is 'sean'."""
    data = (ROOT / "tests/e2e/inputs/pyarrow-10-dictionary.parquet").read_bytes()
    sql.table().append(data, create=True)
    assert sql("SELECT a FROM t WHERE a = 'zzz'") == [("zzz",)]


def test_only_the_needed_files_columns_and_row_groups_are_fetched(sql, daemon):
    random = Random(1)
    for start in (0, 100_000):
        data = {f"c{i}": [random.random() for _ in range(100_000)] for i in range(9)}
        sql.table().append(
            parquet({"n": range(start, start + 100_000)} | data, row_group_size=10_000), create=True
        )
    sql.table().do("delete", filter="n = 70000")
    sql("ALTER TABLE t RENAME COLUMN n TO m")
    size = sql.table().describe()["bytes"]

    with Relay(urlsplit(daemon.url).port) as link:
        far = Sql(sql.spark, sql.client, sql.space, link.url)
        link.drop_reply(b"/plan HTTP")
        for query, expected in [
            ("SELECT count(c3) FROM t", [(199_999,)]),
            (
                "SELECT m FROM t WHERE m BETWEEN 69999 AND 70001 AND c1 + c2 + c3 + c4 >= 0",
                [(69_999,), (70_001,)],
            ),
        ]:
            link.sent = 0
            assert far(query) == expected
            assert 0 < link.sent < 0.2 * size, query
        assert link.faults == []
        for _ in range(9):
            link.answer(b"GET /files/", 404, "NoSuchKey")
        with pytest.raises(Exception, match="answered 404") as failure:
            far("SELECT sum(m) FROM t")
        assert "/files/" not in str(failure.value)
    with sql.setting("spark.sql.files.maxPartitionBytes", "2m"):
        frame = sql.frame("SELECT m FROM t WHERE m < 100000")
        assert 4 <= frame.rdd.getNumPartitions() <= 6
        assert tuple(frame.selectExpr("count(m)", "sum(m)").first()) == (
            99_999,
            sum(range(100_000)) - 70_000,
        )


def test_explain_has_the_filter_and_the_size_but_no_url_or_token(sql):
    sql("CREATE TABLE t AS SELECT id FROM range(1000)")
    [(plan,)] = sql("EXPLAIN COST SELECT * FROM t a JOIN t b USING (id) WHERE id > 5")
    assert re.search(r"sizeInBytes=4\.\d KiB.*BroadcastHashJoin.*filters \[.*id > 5", plan, re.S), (
        plan
    )
    assert not re.search(f"http|{sql.client.token}", plan)


def test_versions_tags_and_times(sql):
    table = sql.create({"n": "int64"})
    first = table.insert({"n": 1})
    table.do("tag", name="old")
    [commit] = table.history(operation="append")
    sql("ALTER TABLE t RENAME COLUMN n TO m", "INSERT OVERWRITE t VALUES (2)")
    for point in (
        f"VERSION AS OF {first}",
        "VERSION AS OF 'old'",
        f"TIMESTAMP AS OF '{commit['committed_at']}'",
    ):
        assert sql(f"SELECT n, m FROM t {point} AS old, t") == [(1, 2)]
    with pytest.raises(Exception, match="version_not_found"):
        sql(f"SELECT * FROM t VERSION AS OF {2**50}")

    stale = sql.frame("SELECT * FROM t")
    sql("ALTER TABLE t RENAME COLUMN m TO k", "ALTER TABLE t ADD COLUMN m BIGINT")
    with pytest.raises(Exception, match="have changed"):
        stale.filter("m = 2").count()


def test_all_tables_of_a_query_are_read_at_one_version(sql, daemon, threads):
    a, b = (sql.create({"n": "int64"}, name) for name in "ab")
    goes_on = [True]

    def write():
        client = sql.client.at(daemon)
        while goes_on:
            client.commit(*(table.op("append", rows=[{"n": 1}]) for table in (a, b)))

    writer = threads.submit(write)
    try:
        counts = [sql("SELECT count(*), (SELECT count(*) FROM b) FROM a")[0] for _ in range(6)]
    finally:
        goes_on.clear()
    writer.result()
    assert len(set(counts)) > 1
    assert all(of_a == of_b for of_a, of_b in counts), counts


def test_an_airline_sees_its_rows_masked_and_deletes_only_those(sql, admin):
    table = sql.create({"carrier": "string", "n": "int64", "card": "string", "pay": "int64"})
    table.append(
        {"carrier": ["UA", "DL"] * 4, "n": range(8), "card": ["12345678"] * 8, "pay": [9] * 8}
    )
    table.policy("carrier = attr('carrier')")
    table.mask("card", "last4")
    table.mask("pay", "hidden")
    airline = sql.by(admin.principal(table.name, ("select", "delete", "append"), carrier="UA"))

    assert airline("SELECT * FROM t") == [("UA", n, "****5678") for n in (0, 2, 4, 6)]
    airline(
        "DELETE FROM t WHERE n < 2",
        "DELETE FROM t WHERE n % 5 = 2",
        "DELETE FROM t WHERE card = '****5678' AND n > 4",
    )
    assert sorted(table.values("n")) == [1, 3, 4, 5, 7]
    with pytest.raises(Exception, match="masked"):
        airline("UPDATE t SET n = n + 10")
    with pytest.raises(Exception, match="policy_violation"):
        airline("INSERT INTO t VALUES ('DL', 9, '')")
    assert set(table.values("card")) == {"12345678"}
    airline("DELETE FROM t")
    assert sorted(table.values("n")) == [1, 3, 5, 7]
