"""Named stores that are missing, moved, retired or another database's."""

import json
import shutil

import pytest

from client import refused
from daemon import Daemon, wait_until
from maintenance import HASTY, values
from named_stores import (
    namespace_in,
    objects,
    paused_table_in,
    site_with_stores,
    stores_option,
)
from released import make_released_catalog
from tables import parquet


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    with site_with_stores(program, tmp_path_factory.mktemp("named"), *HASTY) as running:
        yield running


def failure_of(daemon):
    assert daemon.process.wait(60) == 1, daemon.log
    return daemon.events("failed")[0]["cause"]


@pytest.mark.once
def test_a_daemon_without_the_settings_writes_nowhere(site):
    table = paused_table_in(site.admin, "eu")
    table.append({"n": [1]})
    before = site.store.names()
    with site.daemon.twin(*HASTY) as lacking:
        assert "eu" in [event["store"] for event in lacking.events("store_not_configured")]
        there = table.by(site.admin.at(lacking))
        for call, body in [
            ("append", parquet({"n": [2]})),
            ("append", {"rows": [{"n": 2}]}),
            ("uploads", None),
            ("plan", {}),
        ]:
            refused(there.send(call, body), 503, "unavailable", "--stores lacks")
        assert site.store.names() <= before
        site.table().by(there.client).append({"n": [1]})
    assert values(table) == [1]
    for command in "check", "new-epoch":
        status, lines = site.daemon.command(command)
        assert (status, "is in use; give it in --stores" in lines[-1]["cause"]) == (1, True)


@pytest.mark.once
def test_no_namespace_is_made_in_a_store_that_has_been_retired(program, tmp_path):
    with site_with_stores(program, tmp_path, maintains=False) as site:
        only_us = stores_option(tmp_path, us={"location": str(site.us.root)})
        with site.daemon.twin(*only_us) as later:
            admin = site.admin.at(later)
            reply = admin.send("POST", "/v1/namespaces", {"name": "late", "store": "eu"})
            refused(reply, 400, "invalid_request", '"eu"', "retired")
            assert namespace_in(admin, "us")
        assert site.daemon.command("check", *only_us)[0] == 0


def test_a_store_is_not_taken_for_another(site, tmp_path):
    moved = stores_option(tmp_path, eu={"location": str(tmp_path / "elsewhere")})
    assert f"the catalog has it at {site.eu.root}" in failure_of(site.daemon.twin(*moved))
    twice = stores_option(tmp_path, asia={"location": str(site.eu.root)})
    assert "holds another store" in failure_of(site.daemon.twin(*twice))
    keyed = stores_option(tmp_path, asia={"location": str(tmp_path / "asia"), "key": "k"})
    assert "a directory cannot be encrypted" in failure_of(site.daemon.twin(*keyed))
    assert site.query("SELECT name FROM stores ORDER BY id") == [("eu",), ("us",)]


def test_a_key_that_never_worked_is_not_remembered(site, tmp_path):
    eu, us = ({"location": str(store.root)} for store in (site.eu, site.us))
    keyed = stores_option(tmp_path, eu=eu | {"key": "k"}, us=us)
    with site.daemon.twin(*keyed, *HASTY) as twin:
        assert "cannot be encrypted" in twin.events("store_failed")[0]["cause"]
    assert site.daemon.command("check", *keyed)[0] == 1
    assert site.query("SELECT name FROM stores WHERE encryption_key IS NOT NULL") == []


def test_a_store_that_is_not_there_stops_only_its_own_until_it_is_back(site):
    table, other = (paused_table_in(site.admin, name) for name in ("eu", "us"))
    away = site.eu.root.rename(site.eu.root.with_name("away"))
    try:
        with site.daemon.twin(*site.option, *HASTY) as twin:
            there = table.by(site.admin.at(twin))
            assert "it has no marker" in twin.events("store_failed")[0]["cause"]
            refused(there.send("append", parquet({"n": [1]})), 503, "unavailable", '"eu"')
            other.by(there.client).append({"n": [1]})
            assert not site.eu.root.exists()
            shutil.copytree(away, site.eu.root, dirs_exist_ok=True)
            wait_until(lambda: there.send("append", parquet({"n": [1]})).ok, "the store to open")
    finally:
        shutil.rmtree(away)
    assert values(table) == [1]


@pytest.mark.once
def test_nothing_is_deleted_from_a_store_that_another_database_has_marked(site):
    table, witness = (paused_table_in(site.admin, name, retention=0) for name in ("eu", "us"))
    marker = site.eu.root / "tarn-marker"
    ours = marker.read_text()

    def is_foreign():
        """A heartbeat that was under way may undo the first try."""
        marker.write_text(json.dumps(json.loads(ours) | {"owner": "another"}))
        return "marker is another database's" in site.daemon.log

    for each in table, witness:
        each.append({"n": [1]})
    kept, deleted = objects(site, site.eu, table), objects(site, site.us, witness)
    wait_until(is_foreign, "the daemon to notice")
    for each in table, witness:
        each.do("delete", filter="true")
        each.call("maintenance/resume")
        wait_until(lambda t=each: objects(site, site.eu, t, "garbage"), "expiry")
    wait_until(lambda: not site.us.names() & deleted, "the other store to be collected")
    assert kept <= site.eu.names()
    marker.write_text(ours)
    wait_until(lambda: not site.eu.names() & kept, "collection to go on")


@pytest.mark.once
def test_check_and_a_new_epoch_cover_every_store(program, tmp_path):
    folder = tmp_path / "site"
    folder.mkdir()
    with site_with_stores(program, folder, *HASTY) as site:
        table, lossy = (paused_table_in(site.admin, name) for name in ("eu", "us"))
        for each in table, lossy:
            each.append({"n": [1]})
        [lost] = objects(site, site.us, lossy)
        orphan = lost[:3] + lost[3:5] + "0" * 18 + lost[-12:]
        site.us.delete(lost)
        site.us.write(orphan, b"x")
        site.eu.write(lost, b"in the wrong store")
        status, lines = site.daemon.command("check", *site.option)
        assert status == 3
        assert [(line["finding"], line["store"], line["object"]) for line in lines[:-1]] == [
            ("missing", "us", lost),
            ("orphan", "us", orphan),
        ]
        assert (lines[-1]["objects"], lines[-1]["strangers"]) == (2, 1)

        # Another catalog, with a main store of its own, is refused while the daemons are at work.
        with Daemon(program, tmp_path / "other") as other:
            pass
        assert "another database's" in failure_of(Daemon(program, other.data_dir, *site.option))
        wait_until(lambda: json.loads(site.eu.read("tarn-marker"))["every"], "a heartbeat")
        other.store.delete("tarn-marker")  # or the command would wait for that one to be quiet
        status, lines = other.command("new-epoch", *site.option)
        assert (status, 'the store "eu": the daemons of another' in lines[-1]["cause"]) == (1, True)

    owner = json.loads(site.eu.read("tarn-marker"))["owner"]
    moved = site.eu.root.rename(tmp_path / "moved")
    status, lines = site.daemon.command("new-epoch", *site.option)
    assert (status, '"eu": it has no marker' in lines[-1]["cause"]) == (1, True)
    assert not site.eu.root.exists()
    swapped = stores_option(
        tmp_path, us={"location": str(moved)}, eu={"location": str(site.us.root)}
    )
    status, lines = site.daemon.command("new-epoch", *swapped)
    assert (status, "holds another store" in lines[-1]["cause"]) == (1, True)
    option = stores_option(
        tmp_path, eu={"location": str(moved)}, us={"location": str(site.us.root)}
    )
    assert site.daemon.command("new-epoch", *option)[1][0]["epoch"] == 1
    assert json.loads((moved / "tarn-marker").read_text())["owner"] != owner
    with Daemon(program, folder, *option, *HASTY) as again:
        assert values(table.by(site.admin.at(again))) == [1]

    # A store that is lost for good is given up with a blank marker.
    shutil.rmtree(moved)
    moved.mkdir()
    (moved / "tarn-marker").write_text("{}")
    status, lines = site.daemon.command("new-epoch", *option)
    assert (status, lines[0]["epoch"]) == (3, 2)


@pytest.mark.once
def test_maintenance_waits_for_a_daemon_that_has_the_store(program, tmp_path):
    with site_with_stores(program, tmp_path, *HASTY, maintains=False) as site:
        table = site.admin.create(
            f"{namespace_in(site.admin, 'eu')}.t", {"n": "int64"}, retention=0
        )
        for n in range(3):
            table.append({"n": [n]})
        written = objects(site, site.eu, table)
        with site.daemon.twin(*HASTY, maintains=True):
            table.call("maintenance/run")
            wait_until(lambda: "--stores lacks" in str(table.get("maintenance")), "a pass to fail")
        assert site.query("SELECT count(*) FROM unreadable_files") == [(0,)]
        assert (site.store.names(), site.eu.names()) == (set(), written)

        with site.daemon.twin(*HASTY, *site.option, maintains=True):
            table.call("maintenance/run")
            wait_until(lambda: not site.eu.names() & written, "compaction and collection")
            assert values(table) == [0, 1, 2]

            version = site.admin.call("DELETE", table.path)["version"]
            site.admin.call("DELETE", f"/v1/namespaces/{table.name.partition('.')[0]}")
            assert site.daemon.command("check")[0] == 1
            site.admin.call("POST", f"/v1/dropped-tables/{table.name}/purge", {"version": version})
            wait_until(lambda: not site.eu.names(), "the store to be emptied")
            wait_until(lambda: site.daemon.command("check")[0] == 0, "the store to be retired")


@pytest.mark.once
def test_an_older_key_that_looks_like_a_named_stores_stays_in_the_main_one(program, site, tmp_path):
    key = b"\x07" * 10 + b"tarn\x00\x01"
    with site.daemon.connect() as database:
        database.execute("CREATE DATABASE older")
    uri = site.daemon.database_uri("older")
    row = f"('\\x{key.hex()}', now(), 0)"
    make_released_catalog(
        uri, f"INSERT INTO loose_objects (object, expires_at, parts) VALUES {row}"
    )
    with site_with_stores(program, tmp_path, *HASTY, "--database", uri, maintains=False) as older:
        older.store.write(older.store.name_of(key), b"old")
        with site.daemon.connect("older") as database:
            ids = database.execute("SELECT id, name FROM stores ORDER BY id").fetchall()
        assert ids == [(1, None), (2, "eu"), (3, "us")]
        status, [summary] = older.daemon.command("check", "--database", uri, *older.option)
        assert (status, summary["objects"], summary["strangers"]) == (0, 1, 0)
    with Daemon(program, tmp_path, *HASTY, "--database", uri, maintains=True):
        older.await_deletion([older.store.name_of(key)])
