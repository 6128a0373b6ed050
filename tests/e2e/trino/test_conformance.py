"""Trino's own tests of connectors, which tests/trino adapts."""

import re
import subprocess
from xml.etree import ElementTree

import pytest

from client import Client
from cluster import java, make_engine
from daemon import ROOT
from maintenance import Site

PARALLEL = {"enabled": "true", "config.strategy": "fixed", "config.fixed.parallelism": "3"}


@pytest.mark.parametrize(
    "suite", ["ConnectorSmokeTest", pytest.param("ConnectorTest", marks=pytest.mark.long)]
)
def test_it_passes_as_the_docs_say(program, tmp_path, suite):
    with Site(program, tmp_path / "data") as site:
        admin = Client(site.daemon.url, site.daemon.token)
        for name in ("user", "other_user"):
            admin.call("POST", "/v1/principals", {"name": name, "roles": ["users"]})
        admin.grant("users", "*", "admin")
        command = java("org.junit.platform.console.ConsoleLauncher", "execute")
        command += ["--select-class", f"tarn.TestTarn{suite}", "--reports-dir", tmp_path]
        command += [
            f"--config=junit.jupiter.execution.parallel.{k}={v}" for k, v in PARALLEL.items()
        ]
        with (tmp_path / "log").open("w") as log:
            ended = subprocess.run(command, env=make_engine(admin), stdout=log, stderr=log)

    cases = list(ElementTree.parse(tmp_path / "TEST-junit-jupiter.xml").iter("testcase"))
    failures = {
        case.get("name"): outcome.get("message")
        for case in cases
        for outcome in (*case.iter("failure"), *case.iter("error"))
    }
    assert (failures, ended.returncode) == ({}, 0)
    skipped = sum(case.find("skipped") is not None for case in cases)
    row = rf"\| `Base{suite}` \|.*\| {len(cases) - skipped} \| {skipped} \|"
    assert re.search(row, (ROOT / "docs" / "trino.md").read_text())
