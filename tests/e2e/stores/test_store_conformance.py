"""Holds every kind of store to the promises of server/store/driver.h.

The driver's own calls are tested in tests/unit/test_store.c, which the first test here runs. The
others test what takes a client with a URL, or a look behind the daemon's back.
"""

import contextlib
import random
import re
import subprocess
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests

from aws import Front, error
from client import refused
from daemon import Daemon, Directory, clean_environment, wait_until
from maintenance import HASTY, Site, upload
from tables import parquet

# To add a store, name the fixture that runs its server. That has a `url` and a `port`, and its
# `store(folder)` gives an object like `Directory`.
SERVERS = [
    pytest.param(None, id="directory"),
    pytest.param("minio", id="s3", marks=pytest.mark.s3),
    pytest.param("azurite", id="azure", marks=[pytest.mark.s3, pytest.mark.once]),
    pytest.param("gcs", id="gcs"),
]

MIB, CLOSE = 2**20, {"Connection": "close"}
DATA = parquet({"n": list(range(1000))})
OTHER = parquet({"n": list(range(1, 1001))})
LARGE = parquet({"b": [random.Random(n).randbytes(MIB) for n in range(11)]})
PIECES = [LARGE[start : start + 5 * MIB] for start in range(0, len(LARGE), 5 * MIB)]


@pytest.fixture(scope="module", params=SERVERS)
def server(request):
    return request.param and request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def store_of(server):
    return server.store if server else Directory


@pytest.fixture(scope="module")
def site(program, store_of, tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    with Site(program, folder, store=store_of(folder), maintains=False) as running:
        yield running


def urls_of(reserved):
    return [part["url"] for part in reserved.get("parts") or [reserved]]


def try_to_swap(admin, url, headers):
    """Does with a URL all that a careless client might. Any of it may be answered with success."""
    fewer = [{k: v for k, v in headers.items() if k != left_out} for left_out in headers]
    tries = [("PUT", sent) for sent in [headers, {}, *fewer]] + [("DELETE", {}), ("PUT", headers)]
    for method, sent in tries:
        with contextlib.suppress(requests.ConnectionError):  # MinIO may refuse by hanging up
            admin.session.request(method, url, data=OTHER, headers=sent | CLOSE, timeout=60)
        admin.session.close()  # the reply need not say that the connection ends


def test_the_calls_of_the_driver(program, store_of, tmp_path):
    env = store_of(tmp_path).env
    location = env.get("TARN_STORE", str(tmp_path)).rstrip("/")
    env = clean_environment(**env, TARN_TEST_STORE=location, CK_RUN_CASE="store")
    result = subprocess.run([program.with_name("unit-tests")], env=env, capture_output=True)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
    assert re.search(rb"100%: Checks: [1-9]", result.stdout)


def test_a_url_writes_once(site):
    table, admin = site.table(), site.admin
    [reserved] = table.call("uploads")["uploads"]
    body = {"uploads": [reserved["id"]]}
    refused(table.send("append", body), 409, "upload_incomplete")
    admin.put(reserved, DATA)
    assert admin.try_put(reserved, OTHER).status_code in (403, 409, 412)
    assert table.call("append", body)["rows"] == 1000
    refused(table.send("uploads/sign", body), 409, "upload_gone")
    assert [site.store.read(name) for name in site.objects(table)] == [DATA]


def test_of_clients_that_race_with_one_url_one_wins(site, threads):
    table, contents = site.table(), [parquet({"n": [n] * 1000}) for n in range(8)]
    [reserved] = table.call("uploads")["uploads"]
    replies = threads.map(lambda data: site.admin.at(site.daemon).try_put(reserved, data), contents)
    winners = [data for data, reply in zip(contents, replies, strict=True) if reply.ok]
    [file] = table.call("uploads/read", {"uploads": [reserved["id"]]})["files"]
    assert winners == [site.admin.download(file)]


@pytest.mark.parametrize("part", [None, 0], ids=["whole", "in parts"])
def test_no_url_that_was_handed_out_can_swap_a_checked_file(site, part):
    table, admin = site.table(), site.admin
    [first] = table.call("uploads", {} if part is None else {"parts": 1})["uploads"]
    body = {"uploads": [first["id"]]}
    [again] = table.call("uploads/sign", body)["uploads"]
    admin.put(first, DATA, part)
    [read_back] = table.call("uploads/read", body)["files"]
    urls = [*urls_of(first), *urls_of(again), read_back["url"]]

    for url in urls:
        try_to_swap(admin, url, first["headers"])
    table.call("append", body)
    [file] = table.plan()["files"]
    for url in [*urls, file["url"]]:
        try_to_swap(admin, url, first["headers"])
    assert admin.download(file) == DATA


def test_no_file_is_committed_that_readers_would_decode(site, server):
    """HTTP clients undo a Content-Encoding, and so would not get the bytes that were checked."""
    table, admin = site.table(), site.admin

    def put(encoding):
        [reserved] = table.call("uploads")["uploads"]
        names = "Content-Encoding", "x-ms-blob-content-encoding"  # Azurite keeps only the second
        reserved["headers"] |= dict.fromkeys(names, encoding)
        return admin.try_put(reserved, DATA), {"uploads": [reserved["id"]]}

    reply, body = put("gzip")
    replies = [reply]
    if server:
        replies = [table.send("append", body), table.attempt("overwrite", **body)]
        assert reply.ok
    for each in replies:
        refused(each, 400, "invalid_request", "Content-Encoding")
    table.call("append", put("identity")[1])
    assert [admin.download(file) for file in table.plan()["files"]] == [DATA]


def test_a_url_reaches_one_object_in_one_way(site):
    table, admin = site.table(), site.admin
    table.append(DATA)
    table.append(OTHER)
    [reserved] = table.call("uploads")["uploads"]
    admin.put(reserved, DATA)
    assert admin.send("GET", reserved["url"]).status_code in (400, 403)

    one, other = (urlsplit(file["url"]) for file in table.plan()["files"])
    if one.query:
        assert admin.send("GET", one._replace(path=other.path).geturl()).status_code == 403
        assert admin.session.get(one._replace(query="").geturl()).status_code in (401, 403, 404)
    assert table.name[2:] not in one.geturl()


@pytest.mark.once
def test_a_url_expires(site):
    table, admin = site.table(), site.admin
    table.append(DATA)
    with site.daemon.twin("--url-ttl", "1") as hasty:
        [reserved] = table.by(admin.at(hasty)).call("uploads")["uploads"]
        [file] = table.by(admin.at(hasty)).plan()["files"]
        wait_until(lambda: admin.send("GET", file["url"]).status_code in (400, 403), "the expiry")
        assert admin.try_put(reserved, DATA).status_code in (400, 403)
    assert admin.download(table.call("sign", {"files": [file["id"]]})["files"][0]) == DATA


def test_clients_read_ranges(site):
    table = site.table()
    table.append(DATA)
    [file] = table.plan()["files"]
    for first, last in [(0, 3), (5000, ""), (7, 99999999)]:
        reply = site.admin.send("GET", file["url"], headers={"Range": f"bytes={first}-{last}"})
        expected = DATA[first : last + 1 if last else None]
        assert (reply.status_code, reply.content) == (206, expected)
        assert reply.headers["Content-Range"].endswith(f"{first + len(expected) - 1}/{len(DATA)}")


def test_parts_come_in_any_order_and_are_joined_once(site, threads):
    table, admin = site.table({"b": "binary"}), site.admin
    [reserved] = table.call("uploads", {"parts": 3})["uploads"]
    body = {"uploads": [reserved["id"]]}
    refused(table.send("append", body), 409, "upload_incomplete", "part 1 of 3")
    for part in (0, 2):
        admin.put(reserved, PIECES[part], part)
        refused(table.send("append", body), 409, "upload_incomplete", "part 2 of 3")
    admin.put(reserved, PIECES[1], 1)

    def join(_):
        return table.by(admin.at(site.daemon)).call("uploads/read", body)["files"][0]["size"]

    assert list(threads.map(join, range(3))) == [len(LARGE)] * 3
    assert table.call("append", body)["rows"] == 11
    assert [admin.download(file) for file in table.plan()["files"]] == [LARGE]
    [name] = site.objects(table)
    assert [found for found in site.store.names() if name in found] == [name]


@pytest.mark.once
def test_collection_leaves_nothing_of_an_upload_and_spares_a_stranger(program, store_of, tmp_path):
    with Site(program, tmp_path, *HASTY, store=store_of(tmp_path)) as site:
        table, stranger = site.table(), site.store.name_of(bytes(16))
        site.store.write(stranger, b"not the daemon's")
        upload(table, DATA)
        with site.daemon.twin() as patient:
            [reserved] = table.by(site.admin.at(patient)).call("uploads", {"parts": 2})["uploads"]
            site.admin.put(reserved, DATA, 0)
        assert site.store.unfinished()
        site.collect_until(lambda: site.store.names() == {stranger} and not site.store.unfinished())


@pytest.mark.once
def test_check_reads_a_listing_of_several_pages(program, store_of, tmp_path, threads):
    with Daemon(program, tmp_path, store=store_of(tmp_path)) as daemon:
        names = [daemon.store.name_of(n.to_bytes(16)) for n in range(1010)]
        list(threads.map(lambda name: daemon.store.write(name, b"x"), [*names, "00/notes.txt"]))
        status, [*findings, summary] = daemon.command("check")
    assert (status, summary["strangers"], [f["object"] for f in findings]) == (0, 1, names)


@contextlib.contextmanager
def store_failing(site, server, words):
    """Gives a daemon whose reads fail. A store with a server refuses them with these words."""
    if not server:
        away = site.store.root.rename(site.store.root.with_name("away"))
        yield site.daemon
        away.rename(site.store.root)
        return
    with Front(server) as front:
        env = {name: value.replace(server.url, front.url) for name, value in site.store.env.items()}
        with site.daemon.twin(env=env) as daemon:
            front.answer = lambda _: error(403, "AccessDenied", words)
            yield daemon


def test_a_store_that_fails_is_not_taken_for_empty_and_its_errors_leak_nothing(site, server):
    table = site.table()
    [reserved] = table.call("uploads")["uploads"]
    site.admin.put(reserved, DATA)
    body = {"uploads": [reserved["id"]]}
    signed = [value for _, value in parse_qsl(urlsplit(reserved["url"]).query) if len(value) > 30]
    keys = [value for name, value in site.store.env.items() if re.search("SECRET|KEY", name)]
    secrets = [*signed, *keys, "account-1234"]

    with store_failing(site, server, " ".join(secrets)) as daemon:
        reply = table.by(site.admin.at(daemon)).send("append", body)
    refused(reply, 503, "unavailable", "store")
    assert [secret for secret in secrets if secret in reply.text + daemon.log] == []
    assert str(site.daemon.data_dir) not in reply.text
    assert table.call("append", body)["rows"] == 1000
