"""GET T/rows gives exactly the matching rows, as Parquet or as NDJSON."""

import io
from random import Random

import pyarrow.parquet as pq
import pytest
import requests

import model
from client import refused
from daemon import wait_until
from maintenance import Site
from row_reads import get, lines, read
from tables import every_type, parquet, rows
from usage import memory_cap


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


@pytest.fixture
def large(make_table):
    """Five files of 20 MiB. The last has a NULL, so a worker gives it another shape."""
    table = make_table({"n": "int64", "b": "binary"})
    for first in range(0, 100, 20):
        numbers = range(first, first + 20)
        table.append({"n": numbers, "b": [blob(n) for n in numbers]})
    return table


def blob(n):
    return None if n == 99 else Random(n).randbytes(2**20)


def stream(table, **query):
    headers = {"Authorization": f"Bearer {table.client.token}"}
    url = f"{table.client.url}{table.path}/rows"
    return table.client.session.get(url, params=query, headers=headers, stream=True)


def test_a_large_result_is_streamed_as_one_file(large):
    response = get(large)
    assert response.headers["Transfer-Encoding"] == "chunked"
    found = pq.read_table(io.BytesIO(response.content))
    assert found.to_pydict() == {"n": list(range(100)), "b": [blob(n) for n in range(100)]}
    assert read(large, limit=40)["n"].to_pylist() == list(range(40))
    assert "Content-Length" in get(large, limit=2).headers, "on the same connection"


def test_a_stream_to_a_client_of_http_1_0_ends_with_the_connection(daemon, connect, large):
    head = f"GET {large.path}/rows HTTP/1.0\r\nAuthorization: Bearer {daemon.token}\r\n\r\n"
    head, _, body = connect(daemon, head.encode()).makefile("rb").read().partition(b"\r\n\r\n")
    assert b"chunked" not in head
    assert pq.read_table(io.BytesIO(body), columns=["n"]).num_rows == 100


@pytest.mark.once
def test_text_far_larger_than_its_file_is_streamed_in_bounded_memory(program, tmp_path):
    with Site(program, tmp_path, maintains=False) as site:
        table = site.table({"n": "int64", "s": "string"})
        table.append({"n": range(300_000), "s": ["x" * 1000] * 300_000})
        assert read(table, limit=1).num_rows == 1
        with memory_cap(site.daemon, 100):
            lines = stream(table, format="ndjson").iter_lines(2**20)
            assert [int(line[5 : line.index(b",")]) for line in lines] == list(range(300_000))


def test_a_stream_waits_for_its_client_and_breaks_off_with_its_access(admin, large):
    reader = admin.principal(large.name)
    before = admin.metric("tarn_worker_input_bytes_total")
    response = stream(large.by(reader))
    wait_until(lambda: admin.requests(principal=reader.name, state="replying"), "the client's turn")
    assert admin.metric("tarn_worker_input_bytes_total") - before < 25 * 2**20

    admin.revoke(reader.name, large.name, "select")
    with pytest.raises(requests.RequestException):
        assert not response.content, "it must not look whole"


def test_a_worker_gets_only_the_columns_and_row_groups_that_it_needs(admin, make_table):
    table = make_table({"n": "int64", "b": "binary"})
    data = {"n": range(40), "b": [Random(n).randbytes(10_000) for n in range(40)]}
    table.append(parquet(data, row_group_size=4))

    def given(work):
        before = admin.metric("tarn_worker_input_bytes_total")
        return work(), admin.metric("tarn_worker_input_bytes_total") - before

    found, size = given(lambda: read(table, columns="n", filter="n > 37")["n"].to_pylist())
    assert (found, size < 5000) == ([38, 39], True)
    found, size = given(lambda: table.do("delete", filter="n < 8 OR n BETWEEN 12 AND 35"))
    assert (found["rows_deleted"], size < 5000) == (32, True)
    found, size = given(lambda: read(table, filter="n <> 9")["n"].to_pylist())
    assert (found, 80_000 < size < 90_000) == ([8, 10, 11, 36, 37, 38, 39], True)
