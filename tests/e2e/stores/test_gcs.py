"""What only a store in Google Cloud Storage does, against the stand-in of support/gcs.py."""

import datetime as dt
import subprocess
import threading
from urllib.parse import parse_qsl, urlsplit

import pytest
from google.cloud.storage._signing import generate_signed_url_v4
from google.oauth2.service_account import Credentials

from aws import Reply, error, in_turn
from client import refused
from daemon import clean_environment, wait_until
from gcs import BUCKET, CONDITION
from gcs_access import HMAC_SECRET
from identity_services import IdentityServices
from maintenance import HASTY, Site, upload, values
from shares import path_of
from stores import free_port
from tables import parquet

DATA = parquet({"n": list(range(1000))})
KMS_KEY = "projects/p/locations/eu/keyRings/r/cryptoKeys/k"
NO_HMAC_KEY = {"GS_ACCESS_KEY_ID": "", "GS_SECRET_ACCESS_KEY": ""}
IAM = "CLOUDSDK_API_ENDPOINT_OVERRIDES_IAMCREDENTIALS"
DENIED = error(403, "AccessDenied", "tarn@project.iam.example does not have access")


@pytest.fixture(scope="module")
def site(program, gcs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gcs")
    with Site(program, folder, store=gcs.store(folder), maintains=False) as running:
        yield running


@pytest.fixture(scope="module")
def identity(gcs, tmp_path_factory):
    with IdentityServices(tmp_path_factory.mktemp("identity")) as services:
        gcs.access.tokens = services.tokens
        yield services


@pytest.fixture
def key_file(gcs, identity):
    """The variables of a daemon that has a new key of the service account."""
    env = identity.service_account_env()
    gcs.access.keys = [identity.key]
    return NO_HMAC_KEY | {IAM: gcs.url} | env


@pytest.fixture
def only_tokens(key_file, identity):
    """The variables of a daemon on Google's own machines, where only IAM has the key."""
    return key_file | {"GOOGLE_APPLICATION_CREDENTIALS": ""} | identity.metadata_server_env()


def append_in_parts(table):
    [reserved] = table.call("uploads", {"parts": 1})["uploads"]
    table.client.put(reserved, DATA, 0)
    return {"uploads": [reserved["id"]]}


def erasure_state(table):
    return table.get("erasures")["erasures"][0]["state"]


def failure_to_start(site, *options, **env):
    daemon = site.daemon.twin(*options, env=env)
    assert daemon.process.wait(60) == 1
    assert HMAC_SECRET not in daemon.log
    return daemon.events("failed")[0]["cause"]


@pytest.mark.parametrize("credentials", [None, "key_file", "only_tokens"])
def test_each_kind_of_credentials_writes_and_reads_under_a_kms_key(site, gcs, request, credentials):
    env = credentials and request.getfixturevalue(credentials)
    with (
        site.daemon.twin("--store-key", KMS_KEY, env=env) as daemon,
        gcs.rule("sign_blob") as asked,
    ):
        table = site.table().by(site.admin.at(daemon))
        table.append(DATA)
        table.call("append", {"uploads": [table.upload(DATA)]})
        table.call("append", append_in_parts(table))
        assert [site.admin.download(file) for file in table.plan()["files"]] == [DATA] * 3

        [reserved] = table.call("uploads")["uploads"]
        assert sorted(reserved["headers"].values()) == ["0", "no-transform", KMS_KEY]
        for left_out in reserved["headers"]:
            headers = {k: v for k, v in reserved["headers"].items() if k != left_out}
            assert not site.admin.try_put(reserved | {"headers": headers}, DATA).ok
    stored = site.store.generations()
    assert [found.kms_key for name in site.objects(table) for found in stored[name]] == [
        KMS_KEY
    ] * 3
    assert bool(asked) == (credentials == "only_tokens")


def test_urls_are_those_that_googles_own_library_signs(site, key_file):
    origin = "https://storage.example"  # nothing is sent there
    account = Credentials.from_service_account_file(key_file["GOOGLE_APPLICATION_CREDENTIALS"])
    table = site.table()
    table.append(DATA)
    options = ["--store-public-endpoint", origin, "--store-key", KMS_KEY]
    with site.daemon.twin(*options, env=key_file) as daemon:
        table = table.by(site.admin.at(daemon))
        [file], [whole] = table.plan()["files"], table.call("uploads")["uploads"]
        [part] = table.call("uploads", {"parts": 1})["uploads"][0]["parts"]

    for method, signed in [("GET", file), ("PUT", whole), ("PUT", part)]:
        url = urlsplit(signed["url"])
        query = dict(parse_qsl(url.query))
        assert signed["url"] == generate_signed_url_v4(
            account,
            url.path,
            int(query["X-Goog-Expires"]),
            origin,
            method,
            headers=signed.get("headers"),
            query_parameters={k: v for k, v in query.items() if not k.startswith("X-Goog-")},
            _request_timestamp=query["X-Goog-Date"],
        )


@pytest.mark.once
def test_a_new_key_file_signs_without_a_restart(site, gcs, identity, key_file, monkeypatch):
    monkeypatch.setattr(identity, "life", 4)
    table = site.table()
    table.append(DATA)

    def can_be_read():
        plan = table.send("plan")
        return plan.ok and site.admin.send("GET", plan.json()["files"][0]["url"]).ok

    with site.daemon.twin(env=key_file) as daemon:
        table = table.by(site.admin.at(daemon))
        wait_until(can_be_read, "a URL under the first key")
        identity.service_account_env()
        gcs.access.keys = [identity.key]
        wait_until(can_be_read, "a URL under the second key")


@pytest.mark.concurrent
def test_iam_signs_a_plan_side_by_side_and_each_url_once(site, gcs, only_tokens):
    table, meeting = site.table(), threading.Barrier(5, timeout=30)
    table.call("append", {"uploads": [table.upload(DATA) for _ in range(5)]})

    def meet(_):
        meeting.wait()

    with site.daemon.twin(env=only_tokens) as daemon:
        table = table.by(site.admin.at(daemon))
        with gcs.rule("sign_blob", meet) as asked:
            files = table.plan()["files"]
            fresh = table.call("sign", {"files": [file["id"] for file in files]})["files"]
    assert len({call.body for call in asked[:5]}) == len({call.body for call in asked[5:]}) == 5
    assert [site.admin.download(file) for file in files + fresh] == [DATA] * 10


def test_no_url_is_given_out_while_iam_refuses(site, gcs, only_tokens):
    table = site.table()
    table.append(DATA)
    files, uploads = {"files": [table.plan()["files"][0]["id"]]}, {"uploads": [table.upload(DATA)]}
    calls = [("plan", {}), ("sign", files), ("uploads", {}), ("uploads/read", uploads)]
    with site.daemon.twin(env=only_tokens) as daemon:
        table = table.by(site.admin.at(daemon))
        with gcs.rule("sign_blob", lambda _: DENIED):
            for verb, body in calls:
                refused(table.send(verb, body), 503, "unavailable", "iam.serviceAccounts.signBlob")
            shared = table.client.send("POST", f"{path_of(table)}/query", {})
            refused(shared, 503, "unavailable", "iam.serviceAccounts.signBlob")
            assert "signBlob" in failure_to_start(site, **only_tokens)
        with gcs.rule("sign_blob", lambda _: Reply(200, b"{}")):
            refused(table.send("plan"), 503, "unavailable", "no signature")
        with gcs.rule("sign_blob", in_turn(Reply(429), Reply(503))):
            assert site.admin.download(table.plan()["files"][0]) == DATA
    assert "iam.example" not in daemon.log


@pytest.mark.once
def test_a_url_outlasts_a_token_but_not_the_key_of_iam(site, only_tokens):
    table = site.table()
    table.append(DATA)
    with site.daemon.twin("--url-ttl", 86400, env=only_tokens) as daemon:
        plan = table.by(site.admin.at(daemon)).plan()
    life = dt.datetime.fromisoformat(plan["expires_at"]) - dt.datetime.now(dt.UTC)
    assert dt.timedelta(hours=11) < life <= dt.timedelta(hours=12)
    assert "X-Goog-Expires=43200&" in plan["files"][0]["url"]


@pytest.mark.parametrize("step", ["complete", "list_generations", "compose", "delete"])
def test_a_join_that_fails_at_any_step_can_be_repeated(site, gcs, step):
    table = site.table()
    body = append_in_parts(table)
    with gcs.rule(step, lambda _: DENIED):
        refused(
            table.send("append", body), 503, "unavailable", "grant the daemon's account storage."
        )
    table.call("append", body)
    [name] = site.objects(table)
    assert [found for found in site.store.names() if name in found] == [name]
    assert site.store.read(name) == DATA


def test_a_join_cannot_replace_an_object(site):
    table = site.table()
    body = append_in_parts(table)
    name = site.store.unfinished()[-1].name.removeprefix(site.store.prefix).removesuffix(".0")
    site.store.write(name, first := parquet({"n": [7]}))
    assert table.call("append", body)["rows"] == 1
    assert site.store.read(name) == first


def test_erasure_and_collection_leave_no_generation(program, gcs, tmp_path, monkeypatch):
    monkeypatch.setattr(gcs, "is_versioned", True)
    monkeypatch.setattr(gcs, "page_size", 2)
    with Site(program, tmp_path, *HASTY, store=gcs.store(tmp_path)) as site:
        table = site.table()
        table.call("append", {"uploads": [upload(table, parquet({"n": [1, 2]}))]})
        [name] = site.objects(table)
        for _ in range(4):
            site.store.write(name, site.store.read(name))
        site.store.write(f"{name}.txt", b"a stranger's")
        with site.daemon.twin() as patient, gcs.rule("compose", lambda _: DENIED):
            other = table.by(site.admin.at(patient))
            assert not other.send("append", append_in_parts(other)).ok
        [staged] = [found for found in site.store.names() if found.endswith(".0")]

        with gcs.rule("delete", lambda _: error(403, "ObjectUnderActiveHold")):
            table.do("erase", filter="n = 1")
            site.collect_until(lambda: "a hold keeps the object" in site.daemon.log)
            assert erasure_state(table) == "deleting"
        site.collect_until(
            lambda: erasure_state(table) == "complete" and staged not in site.store.names()
        )
        assert [found for found in site.store.names() if name in found] == [f"{name}.txt"]
        assert values(table) == [2]


@pytest.mark.once
def test_an_erasure_waits_for_soft_delete(program, gcs, key_file, tmp_path, monkeypatch):
    monkeypatch.setattr(gcs, "soft_delete", 604800)
    with Site(program, tmp_path, *HASTY, store=gcs.store(tmp_path), env=key_file) as site:
        table = site.table()
        table.call("append", {"uploads": [upload(table, parquet({"n": [1, 2]}))]})
        [name] = site.objects(table)
        table.do("erase", filter="n = 1")
        site.collect_until(lambda: "soft delete keeps" in site.daemon.log)
        assert (erasure_state(table), name in site.store.names()) == ("deleting", False)
        gcs.soft_deleted = [f"{site.store.prefix}{name}.txt"]
        site.collect_until(lambda: erasure_state(table) == "complete")


@pytest.mark.parametrize(
    ("credentials", "settings", "finding"),
    [
        (None, {}, "does not say whether it keeps"),
        ("key_file", {}, "keeps no old versions"),
        ("key_file", {"is_versioned": True}, "keeps old versions"),
        ("only_tokens", {"is_versioned": True, "soft_delete": 604800}, "soft delete keeps"),
    ],
)
@pytest.mark.once
def test_the_doctor_says_what_a_bucket_keeps(
    program, gcs, tmp_path, request, monkeypatch, credentials, settings, finding
):
    for name, value in settings.items():
        monkeypatch.setattr(gcs, name, value)
    store = gcs.store(tmp_path)
    env = store.env | (request.getfixturevalue(credentials) if credentials else {})
    command = [program, "doctor", "--data-dir", tmp_path / "absent"]
    result = subprocess.run(command, env=clean_environment(**env), capture_output=True, text=True)
    assert (result.returncode, finding in result.stdout) == (0, True), result.stdout
    assert "a presigned URL works" in result.stdout
    assert (store.names(), store.unfinished()) == (set(), [])


@pytest.mark.parametrize(
    ("options", "env", "cause"),
    [
        (["--store", "gs://other"], {}, "NoSuchBucket: create the bucket"),
        (["--store", f"gs://{BUCKET}/a//b"], {}, "cannot hold //"),
        (["--store-endpoint", "127.0.0.1:9"], {}, "--store-endpoint takes a URL"),
        (["--store-key", "alias/tarn"], {}, "--store-key takes projects/"),
        (["--store-key", f"{KMS_KEY}\r\nx:y"], {}, "--store-key takes projects/"),
        ([], {"GS_SECRET_ACCESS_KEY": "wrong"}, "check GS_SECRET_ACCESS_KEY"),
        ([], {"GS_ACCESS_KEY_ID": "wrong"}, "check GS_ACCESS_KEY_ID"),
        ([], {"GS_SECRET_ACCESS_KEY": ""}, "GS_SECRET_ACCESS_KEY"),
        ([], NO_HMAC_KEY, "GOOGLE_APPLICATION_CREDENTIALS"),
        ([], NO_HMAC_KEY | {IAM: "http://iam.example"}, "need https"),
    ],
)
@pytest.mark.once
def test_a_start_that_cannot_use_the_store_says_why(site, options, env, cause):
    assert cause in failure_to_start(site, *options, **env)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(200), f"ignores {CONDITION}"),
        (DENIED, "storage.objects.create"),
        (error(403, "AccessDenied", "Permission denied on Cloud KMS key."), "service agent"),
        (error(400, "CloudKmsDisabledKey"), "names an enabled key"),
    ],
)
def test_a_start_that_the_store_fails_names_the_cure(site, gcs, reply, cause):
    with gcs.rule("put", lambda call: call.name == "tarn-write-once" and reply):
        assert cause in failure_to_start(site)


def test_an_identity_that_is_no_service_account_is_refused(site, gcs, identity, key_file):
    env = key_file | identity.external_account_env(service_account_impersonation_url=None)
    identity.issue(identity.federated)
    assert "impersonate" in failure_to_start(site, **env)


def test_a_token_for_loopback_is_not_sent_to_a_proxy(site, only_tokens):
    """Nothing listens at the proxy's address, so any call that went there would fail."""
    proxy = {"http_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": ""}
    with site.daemon.twin(env=only_tokens | proxy) as daemon:
        table = site.table().by(site.admin.at(daemon))
        table.append(DATA)
        assert [site.admin.download(file) for file in table.plan()["files"]] == [DATA]
