"""`tarnd check` upgrades a database too, but never disturbs a daemon."""

import subprocess

import pytest
from upgrades import refusal, serving

from daemon import clean_environment, wait_until

pytestmark = pytest.mark.once


def test_a_check_upgrades_only_a_database_that_no_daemon_uses(build, daemon, start, name, tmp_path):
    old = serving(start("own"))
    line = [build("breaking"), "check", "--data-dir", tmp_path]
    line += ["--database", daemon.database_uri(name)]
    env = clean_environment(**old.store.env)

    result = subprocess.run(line, env=env, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "upgrade the daemons first" in result.stderr
    assert refusal(old)
    assert not old.events("superseded")
    old.__exit__()
    result = subprocess.run(line, env=env, capture_output=True, text=True, timeout=60)
    assert (result.returncode, '"migrated"' in result.stderr) == (0, True), result.stderr


def test_a_check_makes_way_for_an_upgrade(build, daemon, start, name, sql, tmp_path):
    build("breaking")
    old = serving(start("own"))
    old.__exit__()
    line = [old.program, "check", "--data-dir", tmp_path, "--database", daemon.database_uri(name)]
    is_held = "SELECT FROM pg_locks WHERE relation = 'files'::regclass AND NOT granted"
    with sql.transaction():
        sql.execute("LOCK files")
        check = subprocess.Popen(
            line, env=clean_environment(**old.store.env), stderr=subprocess.PIPE, text=True
        )
        wait_until(lambda: sql.execute(is_held).fetchall(), "the check to wait")
        new = start("breaking")
        assert "waiting to upgrade" in check.communicate(timeout=60)[1]
        assert check.returncode == 1
    assert serving(new).events("migrated")
