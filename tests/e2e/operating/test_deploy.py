"""`make install`, and what can be checked of the other ways to deploy without running them."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from daemon import ROOT, clean_environment
from maintenance import Site, values

pytestmark = pytest.mark.once

DOCKERFILE = (ROOT / "deploy" / "Dockerfile").read_text()


def output_of(*command):
    env = clean_environment(MAKEFLAGS="")
    return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout


def test_an_installation_uses_nothing_of_the_checkout_wherever_it_is_moved(tmp_path):
    output_of("make", "-C", ROOT, "install", f"DESTDIR={tmp_path}/staged", "PREFIX=/opt/tarn")
    prefix = Path(shutil.move(tmp_path / "staged/opt/tarn", tmp_path / "moved"))
    unit = (prefix / "lib/systemd/system/tarnd.service").read_text()
    assert "\nExecStart=/opt/tarn/bin/tarnd\n" in unit

    with Site(
        prefix / "bin" / "tarnd", tmp_path / "data", maintains=False, runs_initdb=True
    ) as site:
        table = site.table()
        table.insert({"n": 1})
        assert values(table) == [1]
        processes = [site.daemon.process.pid, *site.daemon.children("tarn-worker")]
        mapped = "".join(Path(f"/proc/{pid}/maps").read_text() for pid in processes)
    assert (f"{prefix}/lib/tarn/libduckdb.so" in mapped, str(ROOT) in mapped) == (True, False)


@pytest.mark.skipif("bookworm" not in Path("/etc/os-release").read_text(), reason="not Debian 12")
def test_the_image_has_the_package_of_each_library_and_no_root():
    programs = [ROOT / "build" / name for name in ("tarnd", "tarn-worker", "tarn")]
    needed = set(re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf", "-d", *programs)))
    names = [f"*/{name}" for name in needed - {"libduckdb.so", "libc.so.6", "libm.so.6"}]
    packages = {line.partition(":")[0] for line in output_of("dpkg", "-S", *names).splitlines()}
    assert packages <= set(DOCKERFILE.split())
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.MULTILINE) == ["7070:7070"]


def test_the_deployments_set_only_options_that_exist(program):
    options = re.findall(r"--([\w-]+)", output_of(program, "--help"))
    known = {f"TARN_{option.upper().replace('-', '_')}" for option in options}
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    text = " ".join(services["tarn-2"]["environment"]) + DOCKERFILE
    text += (ROOT / "deploy/tarnd.service").read_text() + (ROOT / "docs/operations.md").read_text()
    text += (ROOT / "docs/s3.md").read_text()
    assert set(re.findall(r"TARN_\w+", text)) - known == {
        "TARN_DATABASE_PASSWORD",
        "TARN_STORE_PASSWORD",
    }
