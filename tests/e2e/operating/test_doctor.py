"""`tarnd doctor`, on set-ups that are sound and on ones with a known fault."""

import json
import os
import time
from email.utils import formatdate
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from certificates import make_certificate
from client import unique
from daemon import wait_until
from doctors import cure_of, run_doctor
from pooler import Pooler
from postgres import Postgres
from relay import InBackground
from stores import BUCKET, Prefix, free_port


@pytest.fixture
def doctor(program, tmp_path):
    return partial(run_doctor, program, "--data-dir", tmp_path / "absent")


class Site(InBackground, ThreadingHTTPServer):
    """Answers everything with one status, by a clock that is `ahead` by so many seconds."""

    def __init__(self, status=200, ahead=0):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response_only(status)
                self.send_header("Date", formatdate(time.time() + ahead, usegmt=True))
                self.end_headers()

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"


def test_it_makes_nothing_before_the_first_start(doctor, tmp_path):
    assert doctor().endswith("0 problems, 0 warnings\n")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.local_store("the next tests have a bucket")
def test_a_running_daemon_is_sound_and_keeps_its_store(doctor, own_daemon):
    before = own_daemon.store.names()
    report = doctor("--data-dir", own_daemon.data_dir, "--public-url", own_daemon.url)
    for words in ("commits durable", "write once, read, list and delete", "/healthz answers"):
        assert words in report
    assert report.endswith("0 problems, 0 warnings\n")
    assert own_daemon.store.names() == before


@pytest.mark.once
def test_each_fault_of_a_database_has_its_cure(doctor):
    settings = ["fsync=off", "full_page_writes=off", "autovacuum=off", "max_connections=20"]
    with Postgres(*settings) as server:
        server.execute('CREATE ROLE "a guest" LOGIN')
        server.execute("CREATE DATABASE old ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
        report = doctor("--database", server.uri())
        assert "fsync = on" in cure_of(report, "problem", "fsync is off")
        assert "autovacuum = on" in cure_of(report, "problem", "autovacuum is off")
        assert "full_page_writes = on" in cure_of(report, "warning", "full_page_writes")
        assert "max_connections" in cure_of(report, "warning", "may open 17 connections")
        assert "max_locks_per_transaction" in cure_of(report, "warning", "1280 locks")
        assert "the role tarn has the privileges" in report
        assert server.execute("SELECT to_regnamespace('tarn')", "tarn") == [(None,)]

        as_guest = server.uri(user="a%20guest")
        cure = cure_of(doctor("--database", as_guest), "problem", "cannot create the schema")
        server.execute(cure.partition("cure:")[2])
        assert '"a guest" has the privileges' in doctor("--database", as_guest)
        server.execute("CREATE SCHEMA tarn AUTHORIZATION tarn", "tarn")
        assert "owner" in cure_of(doctor("--database", as_guest), "problem", "does not own")

        report = doctor("--database", server.uri("old", "postgres"))
        assert "UTF8" in cure_of(report, "problem", "LATIN1")
        assert "ordinary role" in cure_of(report, "warning", "superuser")


@pytest.mark.once
def test_a_standby_must_be_synchronous_and_there(doctor):
    def report_with(words):
        return wait_until(lambda: words in (text := doctor(*options)) and text, words)

    with Postgres() as primary:
        options = ["--database", primary.uri()]
        with Postgres(copy_of=primary, is_standby=True):
            report = report_with("no replica is synchronous")
            assert "synchronous_standby_names" in cure_of(report, "warning", "no replica")
            primary.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
            primary.execute("SELECT pg_reload_conf()")
            report_with("0 problems, 0 warnings")
        report = report_with("none is connected")
        assert "start the standby" in cure_of(report, "problem", "synchronous standby")


@pytest.mark.once
def test_a_pooler_must_carry_transactions_to_the_primary(doctor):
    with Postgres() as server:
        with Pooler(server) as pooler:
            report = doctor("--database", pooler.uri())
            assert "a pooler is in between" in report
            assert report.endswith("0 problems, 0 warnings\n")
        with Pooler(server, "default_pool_size = 1", "query_wait_timeout = 1") as pooler:
            report = doctor("--database", pooler.uri())
            assert "size the pool" in cure_of(report, "problem", "two transactions")
        with Pooler(server, "pool_mode = statement") as pooler:
            assert "mode" in cure_of(doctor("--database", pooler.uri()), "problem", "database:")
        with Postgres(copy_of=server, is_standby=True) as standby, Pooler(standby) as pooler:
            assert "primary" in cure_of(doctor("--database", pooler.uri()), "problem", "standby")


def test_a_database_that_is_away_is_named_without_its_password(doctor):
    report = doctor("--database", f"postgresql://tarn:hunter2@127.0.0.1:{free_port()}/tarn")
    assert "--database" in cure_of(report, "problem", "Connection refused")
    assert "hunter2" not in report
    assert "address:" in report


def test_a_store_that_is_no_directory_is_a_problem(doctor, tmp_path):
    (tmp_path / "file").touch()
    assert "directory" in cure_of(doctor("--store", tmp_path / "file"), "problem", "store:")


def test_a_directory_that_the_daemon_could_not_make_is_a_problem(doctor, tmp_path):
    (tmp_path / "shut").mkdir(0o500)
    mortal = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    report = doctor("--store", tmp_path / "shut/new/store", under=mortal)
    assert "directory" in cure_of(report, "problem", "Permission denied")
    report = doctor("--store", tmp_path / "new", "--store-key", "k")
    assert cure_of(report, "problem", "cannot be encrypted")
    assert not (tmp_path / "new").exists()


def test_each_named_store_is_checked(doctor, tmp_path):
    (tmp_path / "eu").mkdir()
    (tmp_path / "us").touch()
    stores = {name: {"location": str(tmp_path / name)} for name in ("eu", "us")}
    (tmp_path / "stores.json").write_text(json.dumps(stores))
    report = doctor("--stores", tmp_path / "stores.json")
    assert "store eu: the daemon can write once" in report
    assert "store eu: its marker can be checked only while" in report
    assert "directory" in cure_of(report, "problem", "store us:")


@pytest.mark.s3
@pytest.mark.parametrize("server", ["azurite", "gcs"])
def test_the_other_clouds_are_checked_alike(doctor, request, tmp_path, server):
    store = request.getfixturevalue(server).store(tmp_path)
    report = doctor(env=store.env)
    for words in ("presigned URL works", "without a signature is refused", "0 problems"):
        assert words in report
    assert (store.names(), store.unfinished()) == (set(), [])


def test_versioning_that_cannot_be_seen_is_a_warning(doctor, gcs, tmp_path):
    report = doctor(env=gcs.store(tmp_path).env)
    assert "the bucket's settings" in cure_of(report, "warning", "does not say")


def test_a_sound_bucket_is_left_as_it_was(doctor, minio, tmp_path):
    store = minio.store(tmp_path)
    report = doctor(env=store.env)
    for words in ("presigned URL works", "without a signature is refused", "CORS", "clock agrees"):
        assert words in report
    assert report.endswith("0 problems, 0 warnings\n")
    assert (store.names(), store.unfinished()) == (set(), [])


@pytest.mark.parametrize(
    ("denied", "action"),
    [
        ("s3:PutObject", "open it"),
        ("s3:GetObject", "read"),
        ("s3:ListBucket", "list"),
        ("s3:DeleteObject", "delete"),
    ],
)
def test_a_missing_permission_is_named(doctor, minio, tmp_path, denied, action):
    rules = [
        {"Effect": effect, "Action": [name], "Resource": ["arn:aws:s3:::*"]}
        for effect, name in (("Allow", "s3:*"), ("Deny", denied))
    ]
    keys = minio.client("sts").assume_role(
        RoleArn="arn:aws:iam::1:role/tarn",
        RoleSessionName="doctor",
        Policy=json.dumps({"Version": "2012-10-17", "Statement": rules}),
    )["Credentials"]
    env = minio.store(tmp_path).env | {
        "AWS_ACCESS_KEY_ID": keys["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"],
        "AWS_SESSION_TOKEN": keys["SessionToken"],
    }
    report = doctor(env=env)
    assert "permissions" in cure_of(report, "problem", f"cannot {action}:")
    assert denied in report
    assert keys["SessionToken"] not in report


def test_a_public_bucket_is_a_problem_and_versioning_is_noted(doctor, minio):
    s3, bucket = minio.client(), unique(BUCKET).replace("_", "-")
    s3.create_bucket(Bucket=bucket)
    env = Prefix(minio, "p/", bucket).env
    assert "keeps no old versions" in doctor(env=env)

    rule = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
    rules = [rule | {"Resource": f"arn:aws:s3:::{bucket}/*"}]
    s3.put_bucket_policy(
        Bucket=bucket, Policy=json.dumps({"Version": "2012-10-17", "Statement": rules})
    )
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    report = doctor(env=env)
    assert "block public access" in cure_of(report, "problem", "anyone can read")
    assert "keeps old versions" in report


def test_a_public_endpoint_is_tried_as_a_client_would(doctor, minio, tmp_path):
    def report_at(url):
        options = ["--store-public-endpoint", url, "--public-url", "https://127.0.0.1:1/tarn"]
        report = doctor(*options, env=minio.store(tmp_path).env)
        assert "Signature" not in report
        return report

    away = f"http://127.0.0.1:{free_port()}"
    assert "--store-public-endpoint" in cure_of(report_at(away), "warning", away)
    with Site(403) as site:
        assert "Host header" in cure_of(report_at(site.url), "problem", "gets 403")
    with Site(ahead=-600) as site:
        report = report_at(site.url)
    assert "NTP" in cure_of(report, "problem", "seconds behind")
    assert "CORS rule" in cure_of(report, "warning", "pages at https://127.0.0.1:1 from")


def test_each_fault_of_an_address_has_its_cure(doctor, tmp_path):
    report = doctor("--behind-proxy")
    assert "--public-url" in cure_of(report, "warning", "guess its address")
    assert "--trusted-proxies" in cure_of(report, "warning", "audit log")
    assert "https" in cure_of(doctor("--public-url", "http://lake.test"), "problem", "plain text")
    assert "--files-url" in cure_of(doctor("--files-url", "http://f.test"), "problem", "plain text")
    with Site(404) as site:
        assert "proxy" in cure_of(doctor("--public-url", site.url), "problem", "answers 404")
    with Site(ahead=45) as site:
        assert "NTP" in cure_of(doctor("--public-url", site.url), "warning", "seconds ahead")

    (certificate, key), (_, other) = (make_certificate(tmp_path, name) for name in "ab")
    report = doctor("--tls-cert", certificate, "--tls-key", key)
    assert "no restart" in cure_of(report, "warning", "expires within")
    assert "its key" in cure_of(
        doctor("--tls-cert", certificate, "--tls-key", other), "problem", ""
    )
