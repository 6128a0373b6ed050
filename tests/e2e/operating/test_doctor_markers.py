"""What `tarnd doctor` says of named stores, by the catalog's records and by their markers."""

import json

import pytest

from doctors import cure_of, run_doctor
from named_stores import namespace_in, site_with_stores, stores_option
from released import make_released_catalog

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    """Only `eu` is in use."""
    with site_with_stores(program, tmp_path_factory.mktemp("marked"), maintains=False) as running:
        namespace_in(running.admin, "eu")
        yield running


@pytest.fixture
def doctor(program, site, tmp_path):
    def run(*options, **stores):
        settings = {name: {"location": str(root)} for name, root in stores.items()}
        option = stores_option(tmp_path, **settings)
        return run_doctor(program, "--data-dir", site.daemon.data_dir, *option, *options)

    return run


def test_known_and_new_stores_are_sound_and_get_no_marker(doctor, site, tmp_path):
    (tmp_path / "empty").mkdir()
    report = doctor(eu=site.eu.root, asia=tmp_path / "asia", mars=tmp_path / "empty")
    for words in "eu: its marker names it", "eu: the daemon can write", "asia: it is new":
        assert words in report
    assert report.endswith("0 problems, 0 warnings\n")
    assert not (tmp_path / "asia").exists()
    assert not (tmp_path / "empty/tarn-marker").exists()


def test_a_store_in_use_must_be_named_at_its_location(doctor, site, tmp_path):
    assert str(site.eu.root) in cure_of(doctor(), "problem", "store eu: it is in use")
    report = doctor(eu=tmp_path / "moved")
    assert "new-epoch" in cure_of(report, "problem", f"the catalog has it at {site.eu.root}")


def test_a_key_must_not_be_left_out(doctor, site):
    site.query("UPDATE stores SET encryption_key = 'k' WHERE name = 'us' RETURNING id")
    report = doctor(eu=site.eu.root, us=site.us.root)
    site.query("UPDATE stores SET encryption_key = NULL RETURNING id")
    assert "put the key back" in cure_of(report, "problem", "store us:")


def test_a_store_that_is_not_mounted_is_not_made_anew(doctor, site, tmp_path):
    away = site.eu.root.rename(tmp_path / "away")
    report = doctor(eu=site.eu.root)
    was_made = site.eu.root.exists()
    away.rename(site.eu.root)
    assert "mount" in cure_of(report, "problem", "store eu: it has no marker")
    assert ("will make" in report, was_made) == (False, False)


def test_another_stores_or_databases_marker_is_a_problem(doctor, site, tmp_path):
    report = doctor(eu=site.eu.root, asia=site.us.root)
    assert "of its own" in cure_of(report, "problem", "store asia: its location holds another")
    assert "asia: the daemon can write" not in report

    with site.daemon.connect() as database:
        database.execute("CREATE DATABASE empty")
        database.execute("CREATE DATABASE released")
    make_released_catalog(site.daemon.database_uri("released"))
    for name in "empty", "released":
        report = doctor("--database", site.daemon.database_uri(name), eu=site.eu.root)
        assert "--database" in cure_of(report, "problem", "marker is another database's")


def test_a_bucket_has_its_marker_checked_alike(program, site, gcs, tmp_path):
    bucket = gcs.store(tmp_path)
    env = dict(bucket.env)
    cloud = {"location": env.pop("TARN_STORE"), "endpoint": env.pop("TARN_STORE_ENDPOINT")}
    option = stores_option(tmp_path, eu={"location": str(site.eu.root)}, cloud=cloud)
    options = "--data-dir", site.daemon.data_dir, *option
    assert "store cloud: it is new" in run_doctor(program, *options, env=env)
    bucket.write("tarn-marker", json.dumps({"beat": "1", "store": "cloud", "owner": "x"}).encode())
    assert cure_of(run_doctor(program, *options, env=env), "problem", "another database's")
