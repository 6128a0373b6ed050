import pytest

from client import unique


@pytest.fixture
def name(postgres):
    """An empty database, on the server that the test's module has."""
    name = unique("db")
    postgres.execute(f"CREATE DATABASE {name} OWNER tarn")
    return name
