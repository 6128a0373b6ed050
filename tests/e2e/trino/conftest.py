import pytest

from client import Client
from cluster import Sql, cluster


@pytest.fixture(scope="session")
def trino(daemon, tmp_path_factory):
    log = tmp_path_factory.mktemp("trino") / "log"
    with cluster(Client(daemon.url, daemon.token), log) as url:
        yield url


@pytest.fixture
def sql(trino, admin, space):
    return Sql(trino, admin, space)
