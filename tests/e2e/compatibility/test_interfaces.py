"""Programs that were written against a release keep working: nothing that it offered is gone."""

import json

import pytest
import yaml

import c_header
import contract
import offered
import openapi_breaks
from daemon import ROOT
from release_folder import read_text

pytestmark = pytest.mark.once


def offered_by(release, kind):
    statements = set(json.loads((release / "offered.json").read_text())[kind])
    assert statements
    return statements


def assert_none_is_lost(released, found):
    assert not released - found, "these held in the release:\n" + "\n".join(
        sorted(released - found)
    )


@pytest.mark.parametrize("kind", offered.KINDS)
def test_what_the_release_offered_is_still_there(release, kind):
    assert_none_is_lost(offered_by(release, kind), offered.KINDS[kind](ROOT))


def test_the_daemons_options_take_the_released_ranges(release):
    for argument in offered_by(release, "option limits"):
        assert offered.complaint(ROOT, argument) == ""


def test_the_released_metrics_are_still_there(release, admin):
    admin.version()  # the metrics of requests appear with the first
    found = offered.metrics(admin.send("GET", "/metrics").text)
    assert_none_is_lost(offered_by(release, "metrics"), found)


def test_the_released_openapi_file_still_holds(release):
    released = yaml.load(read_text(release / "openapi.yaml.gz"), yaml.CSafeLoader)
    assert openapi_breaks.breaks(released, contract.SPEC) == []


def test_the_released_header_still_describes_libtarn(release, tmp_path):
    released = c_header.statements(read_text(release / "tarn.h.gz"), tmp_path)
    found = c_header.statements((ROOT / "client/c/tarn.h").read_text(), tmp_path)
    assert_none_is_lost(released, found)
