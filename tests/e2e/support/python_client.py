"""A fixture for the tests of the Python package."""

import pytest

import tarn


@pytest.fixture(name="client")
def python_client(daemon, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with tarn.Client(daemon.url, daemon.token) as opened:
        yield opened
