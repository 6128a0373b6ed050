"""A namespace with a store of its own: choosing it, and keeping all its files there."""

import pyarrow as pa
import pytest

import tarn
from client import refused, unique
from clones import clone_of
from daemon import Directory, wait_until
from iceberg.drivers.python import catalog_of
from iceberg.protocol import Snapshot, gateway, load, place
from maintenance import EAGER, HASTY, Site, upload, values
from named_stores import (
    namespace_in,
    objects,
    paused_table_in,
    site_with_stores,
    stores_option,
    write_in_every_way,
)
from tables import parquet
from tool import Tool


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    with site_with_stores(program, tmp_path_factory.mktemp("named"), *HASTY) as running:
        yield running


def test_all_that_has_its_rows_is_in_its_store(site):
    before = site.store.names(), site.us.names()
    table = paused_table_in(site.admin, "eu")
    write_in_every_way(table)
    assert values(table) == [1, 2, 4, 5, 6, 7]
    for kind in "files", "extracts":
        assert set() < objects(site, site.eu, table, kind) <= site.eu.names()
    assert site.store.names() <= before[0]
    assert site.us.names() <= before[1]
    assert site.query(
        "SELECT count(*) FROM files WHERE content IS NOT NULL AND file_set_id = %s",
        site.ids_of(table).file_set_id,
    ) == [(0,)]


@pytest.mark.once
def test_rows_by_key_and_first_appends_go_there_too(site):
    keyed = paused_table_in(site.admin, "us", {"n": "int64!", "owner": "string"}, key=["n"])
    keyed.do("upsert", rows=[{"n": 1, "owner": "a"}, {"n": 2, "owner": "a"}])
    keyed.do("upsert", rows=[{"n": 2, "owner": "b"}])
    assert values(keyed, "owner") == ["a", "b"]
    assert site.query(
        "SELECT count(*) FROM files WHERE content IS NOT NULL AND file_set_id = %s",
        site.ids_of(keyed).file_set_id,
    ) == [(0,)]
    for body in parquet({"n": [1]}), {"rows": [{"n": 1}]}:
        table = site.admin.table(f"{namespace_in(site.admin, 'us')}.new")
        table.call("append?create=true", body)
        assert values(table) == [1]
        assert set() < objects(site, site.us, table) <= site.us.names()


@pytest.mark.once
@pytest.mark.parametrize("server", [pytest.param("azurite", marks=pytest.mark.s3), "gcs"])
def test_a_namespace_can_be_in_another_cloud(program, tmp_path, request, server):
    cloud = request.getfixturevalue(server).store(tmp_path)
    env = dict(cloud.env)
    settings = {"location": env.pop("TARN_STORE"), "endpoint": env.pop("TARN_STORE_ENDPOINT")}
    options = *EAGER, *stores_option(tmp_path, cloud=settings)
    with Site(program, tmp_path, *options, env=env, store=Directory(tmp_path)) as site:
        table = paused_table_in(site.admin, "cloud")
        table.insert({"n": 1})
        table.do("append", uploads=[upload(table, parquet({"n": [2]}))])
        assert values(table) == [1, 2]
        assert set() < objects(site, cloud, table) <= cloud.names()
        assert site.store.names() == set()


def test_one_commit_spans_stores_and_each_is_collected(site):
    tables = [paused_table_in(site.admin, name, retention=0) for name in ("eu", "us", None)]
    stores = site.eu, site.us, site.store
    for n in range(2):
        site.admin.commit(
            *(t.op("append", uploads=[upload(t, parquet({"n": [n]}))]) for t in tables)
        )
    old = [objects(site, store, table) for store, table in zip(stores, tables, strict=True)]
    assert [len(names) for names in old] == [2, 2, 2]
    for table in tables:
        table.do("overwrite", rows=[{"n": 9}])
        table.call("maintenance/resume")
    for store, names in zip(stores, old, strict=True):
        wait_until(lambda s=store, n=names: not s.names() & n, "objects to be deleted")
    assert [values(table) for table in tables] == [[9]] * 3


@pytest.mark.once
def test_an_iceberg_client_leaves_no_part_in_the_database(program, tmp_path):
    with site_with_stores(program, tmp_path, maintains=False) as site:
        ours = paused_table_in(site.admin, "eu", {"n": "int64"})
        snapshot = Snapshot(site.admin, catalog_of(site.admin).load_table(ours.name))
        s3, path = gateway(load(site.admin, ours.name)), snapshot.new_path("parquet")
        data = parquet({"n": [1, 2]})
        begun = place(path) | {"UploadId": s3.create_multipart_upload(**place(path))["UploadId"]}
        parts = [
            {"PartNumber": n, "ETag": s3.upload_part(**begun, PartNumber=n, Body=part)["ETag"]}
            for n, part in ((1, data[:10]), (2, data[10:]))
        ]
        s3.complete_multipart_upload(**begun, MultipartUpload={"Parts": parts})
        snapshot.entry(path).commit()
        assert values(ours) == [1, 2]

        name, rows = f"{namespace_in(site.admin, 'us')}.staged", pa.table({"n": [3]})
        with catalog_of(site.admin).create_table_transaction(name, rows.schema) as creation:
            creation.append(rows)
        staged = site.admin.table(name)
        assert values(staged) == [3]
        assert set() < objects(site, site.us, staged) <= site.us.names()
        assert site.query("SELECT count(*) FROM named_uploads WHERE content IS NOT NULL") == [(0,)]
        assert site.store.names() == set()


def test_a_namespace_shows_its_store_which_only_an_admin_chooses(site, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    tool = Tool(site.daemon, tmp_path)
    tool.text("namespace create by_tool --store eu")
    with tarn.Client(site.daemon.url, site.daemon.token) as client:
        client.create_namespace("by_python", store="us")
    listed = site.admin.call("GET", "/v1/namespaces")["namespaces"]
    stores = {space["name"]: space.get("store") for space in listed}
    assert {"by_tool": "eu", "by_python": "us", "s": None}.items() <= stores.items()
    [line] = [line for line in tool.text("namespace list").splitlines() if "by_tool" in line]
    assert line.split()[-1] == "eu"

    def create(client, store):
        return client.send("POST", "/v1/namespaces", {"name": unique("n"), "store": store})

    for store in "asia", "", str(site.eu.root):
        refused(create(site.admin, store), 400, "invalid_request", "there is no store")
    creator = site.admin.principal("*", ["create"])
    refused(create(creator, "eu"), 403, "forbidden", "choosing a store", "admin")
    assert namespace_in(creator, None)


@pytest.mark.parametrize(("home", "away"), [("eu", "us"), ("eu", None), (None, "eu")])
def test_a_table_does_not_leave_its_store(site, home, away):
    table = paused_table_in(site.admin, home)
    table.append({"n": [1]})
    near, far = (namespace_in(site.admin, store) for store in (home, away))
    space = table.name.partition(".")[0]
    words = 400, "invalid_request", "another store"
    refused(table.attempt("clone", to=f"{far}.t"), *words)
    refused(site.admin.send("POST", f"/v1/namespaces/{space}/clone", {"to": far}), *words)
    refused(table.send("rename", {"to": f"{far}.t"}), *words)

    copy = site.admin.call("POST", f"/v1/namespaces/{space}/clone", {"to": unique("copy")})["name"]
    assert site.admin.call("GET", f"/v1/namespaces/{copy}").get("store") == home
    clone = clone_of(table, near)
    clone.append({"n": [2]})
    store = site.eu if home else site.store
    assert set() < objects(site, store, clone) <= store.names()
    assert values(clone) == [1, 2]

    site.admin.call("DELETE", table.path)
    refused(table.attempt("undrop", to=f"{far}.t"), *words)
    table.do("undrop")
    table.call("rename", {"to": f"{near}.t"})
    assert values(site.admin.table(f"{near}.t")) == [1]


def test_an_upload_for_a_table_to_come_stays_in_its_store(site):
    table = paused_table_in(site.admin, "eu")
    [reserved] = site.admin.table("s.unborn").call("uploads?create=true")["uploads"]
    ids = {"uploads": [reserved["id"]]}
    refused(table.attempt("append", **ids), 400, "invalid_request", "another store")
    refused(table.send("uploads/read", ids), 400, "invalid_request", "another store")
    site.admin.put(reserved, b"n\n1\n")
    body = {"sources": [{"upload": reserved["id"]}], "format": "csv"}
    refused(table.send("uploads/convert", body), 400, "invalid_request", "another store")
