import pytest


@pytest.fixture
def name(postgres):
    """An empty database, on the server that the test's module has."""
    return postgres.new_database()
