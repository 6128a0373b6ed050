"""What `tarnd doctor` says of the servers in --standby. No daemon has made a catalog there."""

from functools import partial

import pytest

from daemon import wait_until
from doctors import cure_of, run_doctor
from postgres import Postgres
from replicas import SETTINGS, Pair, ask, await_replay, promote
from stores import free_port

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def pair():
    with Pair(is_synchronous=False) as running:
        yield running


@pytest.fixture
def doctor(program, tmp_path, pair):
    def run(*standbys):
        options = ["--database", pair.primary.uri(), "--standby", " ".join(standbys)]
        return run_doctor(program, "--data-dir", tmp_path, *options)

    return run


def report_with(doctor, uri, words):
    return wait_until(lambda: words in (text := doctor(uri)) and text, words)


def test_the_list_may_have_the_primary_too(doctor, pair):
    uris = f"{pair.primary.uri()} {pair.standby.uri()}"
    report = report_with(doctor, uris, "ok       standby 2: it streams from the primary, and keeps")
    assert "ok       standby 1: it is the primary" in report


def test_one_that_is_away_is_named_without_its_password(doctor, pair):
    report = doctor(f"postgresql://tarn:hunter2@127.0.0.1:{free_port()}/tarn", pair.primary.uri())
    assert "start it" in cure_of(report, "warning  standby 1", "Connection refused")
    assert ("hunter2" in report, "standby 2: it is the primary" in report) == (False, True)


def test_none_is_judged_without_the_primary(program, tmp_path, pair):
    doctor = partial(run_doctor, program, "--data-dir", tmp_path, "--standby", pair.standby.uri())
    for options in [], ["--database", f"{pair.standby.uri()}&target_session_attrs=any"]:
        assert "--database" in cure_of(doctor(*options), "warning", "without the primary")


def test_another_database_or_cluster_is_a_problem(doctor, pair):
    with Postgres(*SETTINGS) as stranger:
        report = doctor(pair.standby.uri("postgres"), stranger.uri())
    for number in 1, 2:
        assert "pg_basebackup" in cure_of(report, f"problem  standby {number}", "another cluster")


def test_the_role_must_see_the_timeline(doctor, pair):
    pair.primary.execute("REVOKE pg_read_all_stats FROM tarn")
    await_replay(pair.primary, pair.standby)
    cure = cure_of(doctor(pair.standby.uri()), "problem", "cannot see which timeline")
    pair.primary.execute(cure.partition("on the primary:")[2])
    report_with(doctor, pair.standby.uri(), "keeps up")


def test_lag_is_a_warning(doctor, pair):
    pair.standby.execute("SELECT pg_wal_replay_pause()")
    is_paused = "SELECT pg_get_wal_replay_pause_state() = 'paused'"
    wait_until(lambda: ask(pair.standby, is_paused), "replay to pause")
    pair.primary.execute("CREATE TABLE more ()")
    report = doctor(pair.standby.uri())
    assert "pg_wal_replay_resume()" in cure_of(report, "warning", "bytes behind")
    pair.standby.execute("SELECT pg_wal_replay_resume()")
    report_with(doctor, pair.standby.uri(), "keeps up")


def test_a_promoted_standby_and_its_follower_are_problems(doctor, pair):
    with (
        Postgres(*SETTINGS, copy_of=pair.primary, is_standby=True) as rival,
        Postgres(*SETTINGS, copy_of=rival, is_standby=True) as follower,
    ):
        promote(rival)
        assert "pg_rewind" in cure_of(doctor(rival.uri()), "problem", "two primaries")
        report = report_with(doctor, follower.uri(), "follows timeline 2")
        assert "primary_conninfo" in cure_of(report, "problem", "primary is on timeline 1")
        rival.crash()
        report = report_with(doctor, follower.uri(), "not streaming")
        assert "primary_conninfo" in cure_of(report, "warning", "not streaming")
