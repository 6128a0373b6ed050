"""What all formats share: gzip, encodings, uploads for a new table, access and replays."""

import gzip
import json
import random

import pyarrow as pa
import pytest

from client import refused
from tables import parquet

CSV = {"Content-Type": "text/csv"}
GZIP = {"Content-Encoding": "gzip"}
MIB = 2**20


def sent(table, content, query="", parts=0):
    """The id of an upload of any bytes."""
    [upload] = table.call(f"uploads{query}", {"parts": parts} if parts else {})["uploads"]
    table.client.put(upload, content, 0 if parts else None)
    return upload["id"]


def convert(table, *ids, **members):
    sources = [{"upload": id, "name": f"{i}.csv"} for i, id in enumerate(ids)]
    return table.send("uploads/convert", {"sources": sources, "format": "csv"} | members)


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"n\n1\n2\n", CSV),
        (b'{"n": 1}\n{"n": 2}\n', {}),
        (b'{"rows": [{"n": 1}, {"n": 2}]}', {}),
        (parquet(pa.table({"n": [1, 2]})), {}),
    ],
    ids=["csv", "ndjson", "envelope", "parquet"],
)
def test_any_body_may_be_gzipped_with_or_without_its_header(numbers, body, headers):
    members = gzip.compress(body[:3]) + gzip.compress(body[3:])  # as `cat a.gz b.gz` gives
    numbers.call("append", gzip.compress(body), headers=headers | GZIP)
    numbers.call("append", members, headers=headers)
    assert sorted(numbers.values("n")) == [1, 1, 2, 2]


def test_a_small_gzipped_append_stays_inline_and_a_commit_takes_gzip(admin, numbers):
    numbers.call("append", gzip.compress(b'{"n": 1}'), headers=GZIP)
    assert numbers.describe()["inline_bytes"] > 0
    body = f'{{"operations": [{{"op": "delete", "table": "{numbers.name}", "filter": "true"}}]}}'
    reply = admin.call("POST", "/v1/commit", gzip.compress(body.encode()), headers=GZIP)
    assert reply["results"][0]["rows_deleted"] == 1
    bomb = gzip.compress(b" " * 40 * MIB + body.encode())
    refused(admin.send("POST", "/v1/commit", bomb, headers=GZIP), 413, "too_large", "16 MiB")


@pytest.mark.parametrize("lines", [10, 17 * 1024], ids=["small", "past what is parsed at once"])
def test_damaged_gzip_adds_no_row(make_table, lines):
    table = make_table({"s": "string"})
    whole = gzip.compress((b'{"s": "' + b"x" * 1024 + b'"}\n') * lines)
    for body, cause in (
        (whole[:-9], "cut short"),
        (whole[:-8] + b"\0" * 8, "damaged"),
        (whole + b"more rows", "damaged"),
    ):
        refused(table.send("append", body, headers=GZIP), 400, "invalid_request", cause)
    assert table.describe()["rows"] == 0
    assert table.call("append", whole, headers=GZIP)["rows"] == lines


@pytest.mark.parametrize(
    "kind",
    [
        "text/csv",
        "text/tab-separated-values",
        "application/vnd.apache.arrow.stream",
        "application/octet-stream; name=arrows.csv",
    ],
)
def test_parquet_and_json_are_known_whatever_their_type_says(numbers, kind):
    for body in (parquet({"n": [1]}), b'{"n": 1}', b'\xef\xbb\xbf[\n {"n": 1}]', b'{ "rows": []}'):
        numbers.call("append", body, headers={"Content-Type": kind})
    assert numbers.values("n") == [1, 1, 1]


@pytest.mark.parametrize("name", ["PAR1", "ARROW1", "[id]", "{id}"])
def test_csv_may_begin_as_another_format_does(unborn, name):
    unborn.call("append?create=true", f"{name},n\n1,2\n".encode(), headers=CSV)
    assert unborn.rows() == [{name: 1, "n": 2}]


def test_csv_without_a_header_may_begin_with_json(make_table):
    table = make_table({"doc": "json", "n": "int64"})
    table.call("append?header=false", b"[],1\n", headers=CSV)
    assert table.values("n") == [1]


def test_other_content_encodings_are_refused(numbers):
    response = numbers.send("append", b"x", headers={"Content-Encoding": "br"})
    refused(response, 400, "invalid_request", "gzip")


@pytest.mark.parametrize(
    ("name", "codec", "text"),
    [
        ("windows-1252", "cp1252", "Zoë €"),
        ("UTF-16", "utf-16", "Zoë 😀"),
        ("shift_jis", "shift_jis", "東京"),
        ("windows-1258", "cp1258", "ends in a letter that could take an accent: a"),
    ],
)
def test_text_is_read_in_the_encoding_that_is_named(make_table, name, codec, text):
    table, body = make_table({"s": "string"}), f"s\n{text}".encode(codec)
    table.call(f"append?encoding={name}", gzip.compress(body), headers=CSV)
    table.call("append", body, headers={"Content-Type": f'text/csv; charset="{name}"'})
    assert table.values("s") == [text, text]


def test_text_in_another_encoding_is_refused_with_its_line(make_table):
    table, chance = make_table({"s": "string"}), random.Random(1)
    lines = ["é😀x"[: chance.randint(1, 3)] * 20 for _ in range(3000)]  # some cross a block's end
    good = "\n".join(["s", *lines, ""]).encode()
    response = table.send("append", good + b"Zo\xeb\n", headers=CSV)
    refused(response, 400, "invalid_row", "line 3002", "UTF-8", "option encoding")
    response = table.send("append?encoding=ascii", b"s\na\n\xeb", headers=CSV)
    refused(response, 400, "invalid_row", "line 3", "ascii")
    for name, body in (
        ("utf-8", b"s\n\xf4\x90\x80\x80"),
        ("ucs-4be", b"\0\0\0s\0\0\0\n\0\x11\0\0"),
    ):
        response = table.send(f"append?encoding={name}", body, headers=CSV)  # U+110000
        refused(response, 400, "invalid_row", "line 2")
    for name in ("klingon", "", "utf-8//IGNORE"):
        response = table.send(f"append?encoding={name}", good, headers=CSV)
        refused(response, 400, "invalid_request", "is unknown")
    table.call("append", good, headers=CSV)
    assert table.values("s") == lines


def test_converted_uploads_suit_any_operation(make_table):
    table = make_table({"id": "int64", "s": "string"}, key=["id"])
    table.insert({"id": 1, "s": "old"})
    ids = sent(table, b"id,s\n1,new\n"), sent(table, gzip.compress(b"s;id\nb;2\n"), parts=1)
    reply = convert(table, *ids).json()
    assert (reply["rows"], table.describe()["rows"]) == (2, 1)
    table.do("upsert", uploads=reply["uploads"])
    assert sorted(table.values("s")) == ["b", "new"]


def test_a_source_in_parts_is_read_in_their_order_and_can_be_read_again(numbers):
    head = b"n\n1" + b"\n" * (5 * MIB) + b"2"  # a bucket takes no smaller part but the last
    [upload] = numbers.call("uploads", {"parts": 2})["uploads"]
    numbers.client.put(upload, head, 0)
    refused(convert(numbers, upload["id"]), 409, "upload_incomplete")
    numbers.client.put(upload, b"3\n4\n", 1)
    assert convert(numbers, upload["id"], dry_run=True).json()["rows"] == 3
    numbers.call("append", {"uploads": convert(numbers, upload["id"]).json()["uploads"]})
    assert numbers.values("n") == [1, 23, 4]


def test_a_table_appears_with_its_first_rows_or_not_at_all(admin, unborn):
    refused(unborn.send("uploads"), 404, "not_found")
    source = sent(unborn, b"zip,n\n007,1\n", "?create=true")
    dry = convert(unborn, source, create=True, dry_run=True).json()
    assert (dry["uploads"], [c["name"] for c in dry["columns"]]) == ([], ["zip", "n"])
    ids = convert(unborn, source, create=True).json()["uploads"]
    other = sent(unborn, parquet(pa.table({"zip": [[1]]})), "?create=true")
    refused(unborn.send("append?create=true", {"uploads": [*ids, other]}), 400, "schema_mismatch")
    refused(admin.send("GET", unborn.path), 404, "not_found")

    unborn.call("append?create=true&stream=s&from=0&to=1", {"uploads": ids})
    assert unborn.values("zip") == ["007"]


def test_writers_that_all_create_one_table_all_succeed(unborn, either, threads):
    def load(number):
        body = f"n\n{number}\n".encode()
        unborn.by(either(number)).call("append?create=true", body, headers=CSV)

    list(threads.map(load, range(6)))
    assert sorted(unborn.values("n")) == list(range(6))


def test_a_header_alone_makes_an_empty_table(unborn):
    assert unborn.call("append?create=true", b"a,b\n", headers=CSV)["rows"] == 0
    assert [column["name"] for column in unborn.describe()["columns"]] == ["a", "b"]


def test_a_conversion_needs_what_its_commit_would(admin, space, numbers, unborn):
    writer = admin.principal(space, ["append"])
    refused(unborn.by(writer).send("uploads?create=true"), 403, "forbidden", "create")
    mine, theirs = numbers.by(writer), sent(numbers, b"n\n1\n")
    refused(convert(mine, theirs), 404, "not_found", "sources[0]")
    refused(convert(mine, sent(mine, b"n\n1\n"), evolve=True), 403, "forbidden", "alter")
    numbers.policy("n < 5")
    refused(mine.send("append", b"n\n1\n7\n", headers=CSV), 403, "policy_violation")


def test_a_committed_file_cannot_be_read_back_through_a_conversion(numbers):
    committed = numbers.upload(pa.table({"n": [1]}))
    numbers.call("append", {"uploads": [committed]})
    refused(convert(numbers, committed, format="parquet"), 409, "upload_gone", "0.csv")
    [unwritten] = numbers.call("uploads")["uploads"]
    refused(convert(numbers, unwritten["id"]), 409, "upload_incomplete", "0.csv")


def test_a_dry_run_does_not_show_a_hidden_column(admin, make_table):
    table = make_table({"n": "int64", "secret": "string"})
    table.mask("secret", "hidden")
    writer = table.by(admin.principal(table.name, ["append"]))
    assert "secret" not in writer.send("append?dry_run=true", b"n\n1\n", headers=CSV).text
    errors = [
        writer.send("append", b"n,%s\n1,x\n" % n, headers=CSV) for n in (b"secret", b"absent")
    ]
    assert errors[0].text.replace("secret", "absent") == errors[1].text
    assert table.describe()["rows"] == 0


@pytest.mark.parametrize(
    ("format", "bodies"),
    [("json", [b'{"n": 1}\n{"n": 2, "pay": "own"}']), ("csv", [b"n\n1\n", b"n,pay\n2,own\n"])],
)
def test_a_conversion_applies_a_masked_default_and_does_not_show_it(admin, numbers, format, bodies):
    numbers.do("add_column", column={"name": "pay", "type": "string", "default": "s3cret"})
    numbers.mask("pay", "null")
    mine = numbers.by(admin.principal(numbers.name, ["append", "select"]))
    reply = convert(mine, *(sent(mine, body) for body in bodies), format=format).json()
    assert "s3cret" not in json.dumps(reply)

    ids = reply["uploads"]
    refused(mine.send("uploads/read", {"uploads": ids}), 403, "forbidden", "masked")
    refused(convert(mine, *ids, encoding="latin1", rejects=True), 403, "forbidden", "masked")
    mine.call("append", {"uploads": ids})
    assert sorted(numbers.values("pay")) == ["own", "s3cret"]


@pytest.mark.parametrize(("format", "body"), [("json", b'{"n": 1}'), ("csv", b"n\n1\n")])
def test_rows_are_converted_for_the_schema_that_they_name(numbers, format, body):
    numbers.do("rename_column", column="n", to="renamed")
    numbers.do("add_column", column={"name": "n", "type": "date"})
    reply = numbers.call(f"append?format={format}&rejects=true&schema_version=1", body)
    assert (reply["rejected"], numbers.rows()) == (0, [{"renamed": 1, "n": None}])


@pytest.mark.parametrize(
    ("query", "body"), [("", b"n\n1\nx\n"), ("&evolve=true", b"n,more\n1,a\nx,b\n")]
)
def test_a_replay_has_the_rejected_rows_too(numbers, query, body):
    def send():
        return numbers.call(f"append?rejects=true{query}", body, key=numbers.name, headers=CSV)

    first, again = send(), send()
    for reply in (first, again):
        assert (reply["version"], reply["rows"], reply["rejected"]) == (first["version"], 1, 1)
        assert ",x" in numbers.client.download({"url": reply["rejects_url"]}).decode()
    assert numbers.values("n") == [1]


def test_a_dry_run_does_not_take_an_envelope_for_a_row(numbers):
    response = numbers.send("append?dry_run=true", {"rows": [{"n": 1}]})
    refused(response, 400, "invalid_request", "array")
    assert numbers.call("append?dry_run=true", [{"n": 1}])["rows"] == 1
    assert numbers.describe()["rows"] == 0
