"""GET T/rows gives exactly the matching rows, as Parquet or as NDJSON."""

from random import Random

import pytest

import model
from client import refused
from row_reads import get, lines, read
from tables import every_type, parquet, rows


def test_a_filter_gives_just_the_rows_that_sql_says(make_table):
    random, written = Random(5), []
    table = make_table({"row": "int64"} | {name: c.kind for name, c in model.COLUMNS.items()})
    for _ in range(4):
        some, data = model.random_file(random, len(written))
        table.append(data)
        written += some
    for _ in range(40):
        text, _, matches = model.random_filter(random)
        found = read(table, filter=text, columns="row")["row"].to_pylist()
        assert sorted(found) == [row["row"] for row in written if matches(row)], text


def test_columns_limits_and_versions(admin, make_table):
    table = make_table({"n": "int64", "a,b": "string"})
    first = table.append({"N": [1, 2, 3], "a,b": list("xyz")})["version"]
    table.insert({"n": 4})
    table.do("delete", filter="n = 2")
    last = table.do("rename_column", column="n", to="m")["version"]

    assert sorted(row["m"] for row in lines(table)) == [1, 3, 4]
    assert lines(table, columns='["A,B", "m"]', filter="m = 3") == [{"a,b": "z", "m": 3}]
    assert lines(table, version=first, columns="n", limit=2) == [{"n": 1}, {"n": 2}]
    assert [len(lines(table, limit=n)) for n in (0, 1, 2, 9)] == [0, 1, 2, 3]
    assert read(table, filter="m = 7").schema.names == ["m", "a,b"]
    by_header = admin.send("GET", f"{table.path}/rows", headers={"Accept": "application/x-ndjson"})
    assert (by_header.content[:1], by_header.headers["Tarn-Version"]) == (b"{", str(last))
    [event, *_] = admin.call("GET", f"/v1/audit?action=getRows&table={table.name}")["events"]
    assert event["version"] == last

    for query, word in [("columns=m,m", "repeated"), ("columns=x", '"x"'), ("columns=[]", "empty")]:
        refused(admin.send("GET", f"{table.path}/rows?{query}"), 400, "invalid_request", word)
    refused(get(table, limit=-1), 400, "invalid_request", "limit")
    refused(get(table, format="csv"), 400, "invalid_request", "ndjson")
    refused(get(table, filter="m ="), 400, "invalid_filter")


def test_ndjson_of_every_type_can_be_appended_again(unborn, make_table):
    unborn.append(every_type(), create=True)
    copy = make_table(unborn.describe()["columns"])
    copy.call("append", get(unborn, format="ndjson").content)
    assert rows(read(copy)) == rows(read(unborn)) == rows(every_type())
    [first, *_] = lines(unborn)
    assert (first["i64"], first["i8"], first["tz"]) == (
        str(2**63 - 1),
        -128,
        "1970-01-01T00:00:01Z",
    )


def test_policies_go_by_real_values_and_the_filter_by_masked_ones(admin, make_table):
    table = make_table({"owner": "string", "card": "string", "secret": "string"})
    table.append({"owner": ["me", "me", "you"], "card": ["11112222", "33334444", "55552222"]})
    table.append({"owner": ["he", "you"], "card": ["11112222"] * 2})  # its bounds allow "me"
    table.policy("owner = 'me' AND card < '4'")
    table.mask("card", "last4")
    table.mask("secret", "hidden")
    mine = table.by(admin.principal(table.name))
    assert lines(mine, filter="card = '****2222'") == [{"owner": "me", "card": "****2222"}]
    assert len(lines(mine)) == 2
    assert lines(mine, filter="card = '11112222'") == []
    refused(get(mine, columns="secret"), 400, "invalid_request", "unknown")


@pytest.mark.once
def test_many_files_come_as_one(admin, numbers):
    admin.commit(numbers.operation(*({"n": [n]} for n in range(300))))
    assert read(numbers)["n"].to_pylist() == list(range(300))


@pytest.mark.once
def test_past_its_size_it_is_an_error_and_never_short(make_table):
    table = make_table({"b": "binary"})
    table.append(parquet({"b": [Random(n).randbytes(2**20) for n in range(70)]}))
    refused(get(table), 413, "too_large", "64 MiB", "limit")
    assert read(table, limit=40).num_rows == 40

    table = make_table({"s": "string"})
    table.append({"s": ["x" * 1000] * 70_000})
    assert read(table).num_rows == 70_000
    refused(get(table, format="ndjson"), 413, "too_large", "64 MiB")
