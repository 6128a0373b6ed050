"""An upgrade beside daemons gets its locks however busy they are, and fails no request."""

import pytest
from upgrades import await_waiting, failure, serving

from traffic import Traffic

pytestmark = pytest.mark.once


def test_an_upgrade_under_daemons_gives_way_to_a_long_transaction(build, start, sql):
    build("adding")
    old = serving(start("own"))
    with Traffic(old) as traffic:
        with sql.transaction():
            sql.execute("SELECT FROM commits")
            assert "hold locks" in failure(start("adding", "--upgrade-timeout", "1"))
            new = start("adding")
            await_waiting(new, "hold locks")
            traffic.await_commits()
        assert serving(new).events("migrated")
