"""`make install`, and quick checks of what only `make test-packages` runs."""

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
NOTICES = "make", "--silent", "-C", ROOT, "notices"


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


def test_the_images_context_has_all_that_the_build_reads(tmp_path):
    for pattern in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        names = [path.relative_to(ROOT) for path in ROOT.glob(pattern)]
        subprocess.run(["cp", "--recursive", "--parents", *names, tmp_path], cwd=ROOT, check=True)
    (tmp_path / ".deps").symlink_to(ROOT / ".deps")
    assert "-o build/tarnd " in output_of("make", "-C", tmp_path, "--dry-run", "programs")


def test_the_notices_cover_all_that_is_built_in():
    parts = re.split(r"^======== (.*) ========$", output_of(*NOTICES), flags=re.MULTILINE)
    notices = dict(zip(parts[1::2], parts[2::2], strict=True))
    assert "Stichting DuckDB Foundation" in notices["DuckDB, in libduckdb.so"]
    assert "Apache Software Foundation" in notices["nanoarrow, in tarn-worker"]
    assert "#include" not in notices["nanoarrow, in tarn-worker"]
    assert "END OF TERMS AND CONDITIONS" in notices["The Apache License, for nanoarrow"]
    assert "dvide.com" in notices["flatcc, in tarn-worker"]
    assert "Fedor Indutny" in notices["llhttp, in tarnd"]


def test_a_missing_notice_fails_the_build(tmp_path):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        output_of(*NOTICES, f"DUCKDB_DIR={tmp_path}")
    assert f"{tmp_path}/LICENSE, which is missing" in failure.value.stderr


def test_the_deployments_set_only_options_that_exist(program):
    options = re.findall(r"--([\w-]+)", output_of(program, "--help"))
    known = {f"TARN_{option.upper().replace('-', '_')}" for option in options}
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    text = " ".join(services["tarn-2"]["environment"]) + DOCKERFILE
    for name in ("tarnd.service", "debian/tarnd.env", "helm/tarn/templates/deployments.yaml"):
        text += (ROOT / "deploy" / name).read_text()
    for page in ("installing", "operations", "s3"):
        text += (ROOT / f"docs/{page}.md").read_text()
    assert set(re.findall(r"TARN_\w+", text)) - known == {
        "TARN_DATABASE_PASSWORD",
        "TARN_STORE_PASSWORD",
    }
