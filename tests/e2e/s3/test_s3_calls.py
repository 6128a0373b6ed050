"""The daemon's calls to a store that limits, delays and refuses them as AWS documents."""

import json
import random
import socket
import threading
import time
from contextlib import closing
from urllib.parse import urlsplit

import pyarrow as pa
import pytest

from aws import DECLARATION, Crowd, Front, Reply, error, in_turn
from client import refused
from daemon import wait_until
from maintenance import Site
from tables import parquet

pytestmark = pytest.mark.concurrent

MIB = 2**20
DATA = parquet({"n": [1, 2, 3]})
BLOBS = {"n": "int64", "b": "binary"}
SLOW_DOWN = error(503, "SlowDown")


@pytest.fixture(scope="module")
def front(minio):
    with Front(minio) as running:
        yield running


@pytest.fixture(scope="module")
def site(program, minio, front, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    with Site(program, folder, *front.options, store=minio.store(folder), maintains=False) as it:
        yield it


@pytest.fixture(scope="module")
def blobs():
    return [random.Random(n).randbytes(MIB) for n in range(36)]


@pytest.fixture
def large(site, blobs):
    """A table with one file, any copy of which is too large for one PUT."""
    table = site.table(BLOBS)
    data = parquet({"n": list(range(len(blobs))), "b": blobs})
    table.call("append", {"uploads": [table.upload(data)]})
    return table


def limit_put(call):
    """S3's limit, with 33 MiB standing for 5 GiB."""
    return len(call.body) > 33 * MIB and error(400, "EntityTooLarge")


def upload_in_parts(table, count=1):
    uploads = table.call("uploads", {"count": count, "parts": 1})["uploads"]
    for upload in uploads:
        table.client.put(upload, DATA, 0)
    return [upload["id"] for upload in uploads]


def upload_many(table, files):
    uploads = table.call("uploads", {"count": len(files)})["uploads"]
    for upload, data in zip(uploads, files, strict=True):
        table.client.put(upload, data)
    return [upload["id"] for upload in uploads]


def test_a_result_too_large_for_one_put_goes_in_parts(site, front, large, blobs):
    def lose_reply(call):
        call.forward()
        return Reply(200, b"  ")

    with (
        front.rule("PutObject", limit_put),
        front.rule("UploadPart", in_turn(error(500, "InternalError"))) as parts,
        front.rule("CompleteMultipartUpload", in_turn(lose_reply)) as joins,
    ):
        large.do("delete", filter="n = 0")
        assert large.values("b") == blobs[1:]
    assert sorted({call.query["partNumber"][0] for call in parts}) == ["1", "2", "3"]
    assert {call.headers["If-None-Match"] for call in joins} == {"*"}
    assert site.store.unfinished() == []


def test_a_write_that_fails_midway_leaves_no_parts(site, front, large):
    large.do("delete", filter="n = 0")
    with (
        front.rule("UploadPart", in_turn(None, error(403, "AccessDenied"))),
        front.rule("AbortMultipartUpload") as aborts,
    ):
        refused(large.send("plan"), 503, "unavailable", "s3:PutObject")
    assert (len(aborts), site.store.unfinished()) == (1, [])


@pytest.mark.parametrize("shape", ["one append", "many appends", "a transaction"])
def test_a_commit_reads_its_uploads_together(site, front, shape):
    tables = [site.table(), site.table()]
    ids = [upload_many(table, [parquet({"n": [n]}) for n in range(70)]) for table in tables]
    operations = [
        table.op("append", uploads=[id])
        for pair in zip(*ids, strict=True)
        for table, id in zip(tables, pair, strict=True)
    ]
    if shape == "one append":
        operations = [tables[0].op("append", uploads=ids[0])]
    if shape == "a transaction":
        operations.append(tables[1].op("tag", name="loaded"))
    with front.rule("GetObject", crowd := Crowd(16)) as reads:
        site.admin.commit(*operations)
    assert 16 <= crowd.peak <= 32
    assert len({call.name for call in reads}) == (70 if shape == "one append" else 140)
    assert tables[0].values("n") == list(range(70))


def test_uploads_in_parts_are_begun_joined_and_read_back_together(site, front):
    table = site.table()
    with front.rule("CreateMultipartUpload", begun := Crowd(8)):
        ids = upload_in_parts(table, 16)
    with front.rule("GetObject", read := Crowd(8)):
        files = table.call("uploads/read", {"uploads": ids[:8]})["files"]
    with front.rule("CompleteMultipartUpload", joined := Crowd(8)):
        assert table.call("append", {"uploads": ids})["rows"] == 48
    assert [file["size"] for file in files] == [len(DATA)] * 8
    assert min(begun.peak, read.peak, joined.peak) >= 8


def test_long_footers_are_read_together_but_not_all_at_once(site, front):
    table = site.table()
    data = parquet(pa.table({"n": [1]}, metadata={"pad": "x" * MIB}))
    ids, crowd = upload_many(table, [data] * 12), Crowd(12, seconds=1)

    def hold_long_reads(call):
        return crowd(call) if int(call.headers["Range"].removeprefix("bytes=-")) > MIB else None

    with front.rule("GetObject", hold_long_reads):
        assert table.call("append", {"uploads": ids})["rows"] == 12
    assert 2 <= crowd.peak <= 16 * MIB // len(data) < 12


def test_the_first_bad_upload_is_the_one_named_and_the_others_stay_usable(site):
    table = site.table()
    good = upload_many(table, [DATA] * 3)
    [other, junk] = upload_many(table, [parquet({"x": [1]}), b"junk"])
    [unwritten] = [upload["id"] for upload in table.call("uploads")["uploads"]]
    for bad, status, code in [
        ([other, junk, unwritten], 400, "schema_mismatch"),
        ([junk, unwritten], 400, "invalid_parquet"),
        ([unwritten, junk], 409, "upload_incomplete"),
        ([good[0], junk], 400, "invalid_request"),
        (["forged", junk], 404, "not_found"),
    ]:
        refused(table.send("append", {"uploads": good + bad}), status, code, "uploads[3]")
    assert table.call("append", {"uploads": good})["rows"] == 9


def test_a_call_outlasts_throttling(site, front):
    table = site.table()
    with front.rule("PutObject", in_turn(*[SLOW_DOWN] * 7)) as calls:
        table.append(DATA)
    assert len(calls) >= 8
    assert table.values("n") == [1, 2, 3]


@pytest.mark.parametrize("operation", ["GetObject", "PutObject"])
def test_a_small_call_that_hangs_is_made_again(site, front, operation):
    table, is_over = site.table(), threading.Event()
    body = DATA if operation == "PutObject" else {"uploads": [table.upload(DATA)]}

    def hang(_):
        is_over.wait(60)
        return SLOW_DOWN

    with front.rule(operation, in_turn(hang)):
        try:
            assert table.call("append", body)["rows"] == 3
        finally:
            is_over.set()


@pytest.mark.once
def test_joining_may_send_only_spaces_for_longer_than_any_other_call_may_stall(site, front):
    table = site.table()
    ids = upload_in_parts(table)

    def keep_alive(call):
        def body():
            yield DECLARATION
            for _ in range(7):
                time.sleep(4)
                yield b" "
            yield call.forward().body.removeprefix(DECLARATION)

        return Reply(200, body())

    with front.rule("CompleteMultipartUpload", keep_alive) as calls:
        assert table.call("append", {"uploads": ids})["rows"] == 3
    assert len(calls) == 1


def test_a_join_that_answers_200_is_judged_by_its_body(site, front):
    def spaces_first(call):
        return Reply(200, b" \n " + call.forward().body)

    def inside_200(code):
        return Reply(200, b"  " + error(200, code).body)

    table = site.table()
    with front.rule("CompleteMultipartUpload", spaces_first) as calls:
        assert table.call("append", {"uploads": upload_in_parts(table)})["rows"] == 3
    assert len(calls) == 1

    body = {"uploads": upload_in_parts(table)}
    with front.rule("CompleteMultipartUpload", lambda _: inside_200("AccessDenied")) as calls:
        refused(table.send("append", body), 503, "unavailable", "s3:PutObject")
    assert len(calls) == 1
    with front.rule("CompleteMultipartUpload", in_turn(inside_200("InternalError"))) as calls:
        assert table.call("append", body)["rows"] == 3
    assert len(calls) == 2


def test_a_client_that_leaves_ends_the_calls_made_for_it(site, front):
    table, address = site.table(), urlsplit(site.daemon.url)
    ids, is_over = upload_many(table, [DATA] * 3), threading.Event()
    body = json.dumps({"uploads": ids})

    def hang(_):
        is_over.wait(60)

    def is_answered():
        return any(
            table.name in line and "cancelled" in line for line in site.daemon.log.split("\n")
        )

    with front.rule("GetObject", in_turn(hang, *[SLOW_DOWN] * 1000)) as calls:
        with closing(socket.create_connection((address.hostname, address.port))) as client:
            client.sendall(
                f"POST {table.path}/append HTTP/1.1\r\nHost: {address.netloc}\r\n"
                f"Authorization: Bearer {site.admin.token}\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            wait_until(lambda: len(calls) >= 3, "the reads to begin")
        try:
            wait_until(is_answered, "the request to end", 15)
        finally:
            is_over.set()
    assert table.describe()["rows"] == 0
    assert table.call("append", {"uploads": ids})["rows"] == 9


KMS = "User: arn:aws:iam::123456789012:user/u is not authorized to perform: kms:Decrypt on it"
IN_PARIS = "the bucket is in eu-west-3, not us-east-1; set --s3-region or AWS_REGION to eu-west-3"


@pytest.mark.parametrize(
    ("reply", "cure"),
    [
        (error(301, "PermanentRedirect", **{"x-amz-bucket-region": "eu-west-3"}), IN_PARIS),
        (
            error(400, "AuthorizationQueryParametersError", "", "<Region>eu-west-3</Region>"),
            IN_PARIS,
        ),
        (error(400, "IllegalLocationConstraintException"), "--s3-region"),
        (error(403, "AccessDenied", "Access Denied"), "s3:PutObject"),
        (error(403, "AccessDenied", KMS), "kms:Decrypt on the bucket's KMS key"),
        (error(403, "AccessDenied", "Request has expired"), "clock"),
        (error(400, "ExpiredToken"), "renew the credentials"),
    ],
    ids=["redirect", "signed region", "opt-in region", "put", "kms", "clock", "token"],
)
def test_a_start_that_the_store_refuses_names_the_cure(site, front, reply, cure):
    with front.rule("PutObject", lambda _: reply) as calls:
        daemon = site.daemon.twin(*front.options)
        assert daemon.process.wait(60) == 1
    assert cure in daemon.events("failed")[0]["cause"]
    assert "123456789012" not in daemon.log
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("operation", "permissions"),
    [
        ("GetObject", ["s3:GetObject", "s3:ListBucket"]),
        ("ListParts", ["s3:ListMultipartUploadParts"]),
        ("CompleteMultipartUpload", ["s3:PutObject"]),
    ],
)
def test_a_commit_that_lacks_a_permission_names_it(site, front, operation, permissions):
    table = site.table()
    body = {"uploads": upload_in_parts(table)}
    with front.rule(operation, lambda _: error(403, "AccessDenied")):
        refused(table.send("append", body), 503, "unavailable", *permissions)
    assert table.call("append", body)["rows"] == 3


def test_a_check_that_may_not_list_says_so(site, front):
    with front.rule("ListObjectsV2", lambda _: error(403, "AccessDenied")):
        database = ["--database", site.daemon.database_uri()]
        status, lines = site.daemon.command("check", *database, *front.options)
    assert (status, "s3:ListBucket on the bucket" in lines[-1]["cause"]) == (1, True)
