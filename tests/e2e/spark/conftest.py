import pytest

from engine import QUICK, Sql, session


@pytest.fixture(scope="module")
def spark(request, tmp_path_factory):
    master = getattr(request.module, "MASTER", "local[2,2]")
    settings = QUICK | getattr(request.module, "SETTINGS", {})
    with session(tmp_path_factory.mktemp("spark"), master, settings) as running:
        yield running


@pytest.fixture
def sql(spark, admin, space):
    return Sql(spark, admin, space)
