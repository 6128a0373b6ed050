"""What is collected or erased leaves a bucket altogether, or the operator hears why not."""

import time
from contextlib import ExitStack, suppress

import pytest
import requests

from aws import Front, error
from client import unique
from daemon import wait_until
from maintenance import HASTY, Site, upload, values
from stores import Prefix
from tables import parquet

pytestmark = pytest.mark.concurrent

DENIED = error(403, "AccessDenied", "Access Denied")


@pytest.fixture
def front(minio):
    with Front(minio) as running:
        yield running


@pytest.fixture
def site(program, minio, front, tmp_path, request):
    """On a bucket of its own, in which a test may turn versioning on."""
    bucket = unique("own").replace("_", "-")
    minio.client().create_bucket(Bucket=bucket, **getattr(request, "param", {}))
    store = Prefix(minio, f"a b&c/{bucket}/", bucket)
    with Site(program, tmp_path, *HASTY, *front.options, store=store) as running:
        yield running


def set_versioning(site, status):
    configuration = {"Status": status}
    site.store.s3.put_bucket_versioning(
        Bucket=site.store.bucket, VersioningConfiguration=configuration
    )


def versions(site, name):
    found = site.store.s3.list_object_versions(
        Bucket=site.store.bucket, Prefix=site.store.prefix + name
    )
    return found.get("Versions", []) + found.get("DeleteMarkers", [])


def table_with_file(site):
    table = site.table()
    table.call("append", {"uploads": [upload(table, parquet({"n": [1, 2]}))]})
    return table, site.objects(table)[0]


def erasure_state(table):
    return table.get("erasures")["erasures"][0]["state"]


def expire_pending_objects(site):
    site.query("UPDATE pending_objects SET expires_at = now() RETURNING 1")


def await_collection(site):
    """Does not sit out the life of URLs, or the pause after a failure."""

    def is_done():
        return not site.query("UPDATE garbage SET readable_until = now() RETURNING 1")

    wait_until(lambda: time.sleep(0.2) or is_done(), "the garbage to go")


@pytest.mark.parametrize(
    ("status", "deletes_many"), [("Enabled", True), ("Suspended", True), ("Enabled", False)]
)
def test_an_erased_file_leaves_no_version(site, front, status, deletes_many):
    set_versioning(site, "Enabled")
    table, name = table_with_file(site)
    set_versioning(site, status)
    assert len(versions(site, name)) == 1
    with front.rule("DeleteObjects", lambda _: not deletes_many and error(501, "NotImplemented")):
        table.do("erase", filter="n = 1")
        wait_until(lambda: erasure_state(table) == "complete", "the erasure")
    assert versions(site, name) == []
    assert values(table) == [2]
    assert len(site.daemon.events("bucket_versioned")) == 1


def test_an_erasure_is_not_complete_while_a_version_stays(site, front):
    set_versioning(site, "Enabled")
    table, name = table_with_file(site)
    with front.rule("DeleteObjectVersion", lambda _: DENIED):
        table.do("erase", filter="n = 1")
        wait_until(lambda: "s3:DeleteObjectVersion" in site.daemon.log, "the cure", 20)
        assert "still keeps the object's data" in site.daemon.log
        assert erasure_state(table) == "deleting"
    await_collection(site)
    assert (erasure_state(table), versions(site, name)) == ("complete", [])


@pytest.mark.parametrize("site", [{"ObjectLockEnabledForBucket": True}], indirect=True)
def test_a_legal_hold_keeps_its_own_object_alone(site):
    (held, held_name), (free, free_name) = table_with_file(site), table_with_file(site)
    site.store.s3.put_object_legal_hold(
        Bucket=site.store.bucket, Key=site.store.prefix + held_name, LegalHold={"Status": "ON"}
    )
    site.admin.commit(held.op("erase", filter="n = 1"), free.op("erase", filter="n = 1"))
    wait_until(lambda: erasure_state(free) == "complete", "the erasure")
    wait_until(lambda: "Object Lock" in site.daemon.log, "the cause", 20)
    assert (erasure_state(held), versions(site, free_name)) == ("deleting", [])
    assert held_name not in site.store.names()


def test_a_bucket_without_versions_needs_no_permission_for_them(site, front):
    table, name = table_with_file(site)
    with front.rule("ListObjectVersions") as listings, front.rule("DeleteObject") as singles:
        table.do("erase", filter="n = 1")
        site.await_deletion([name])
        await_collection(site)
    assert listings + singles == []


@pytest.mark.parametrize(
    ("operations", "permission"),
    [
        (["DeleteObjects", "DeleteObject"], "s3:DeleteObject on"),
        (["ListObjectVersions"], "s3:ListBucketVersions"),
        (["ListMultipartUploads"], "s3:ListBucketMultipartUploads"),
        (["AbortMultipartUpload"], "s3:AbortMultipartUpload"),
    ],
)
def test_collection_that_lacks_a_permission_names_it(site, front, operations, permission):
    set_versioning(site, "Enabled")
    table = site.table()
    table.call("uploads", {"parts": 2})
    upload(table, b"never committed")
    with ExitStack() as rules:
        for operation in operations:
            rules.enter_context(front.rule(operation, lambda _: DENIED))
        expire_pending_objects(site)
        wait_until(lambda: permission in site.daemon.log, "the cure", 20)


def test_the_parts_that_a_killed_daemon_left_are_collected(site, front):
    table = site.table({"b": "binary"})
    data = parquet({"b": [bytes(2**20)] * 33}, compression="none", use_dictionary=False)
    with site.daemon.twin(*HASTY, *front.options) as doomed:

        def kill(_):
            doomed.kill()
            return DENIED

        with front.rule("CompleteMultipartUpload", kill), suppress(requests.ConnectionError):
            table.by(site.admin.at(doomed)).append(data)
        doomed.process.wait(10)
    assert len(site.store.unfinished()) == 1
    expire_pending_objects(site)
    wait_until(lambda: not site.store.unfinished(), "the parts to go")
