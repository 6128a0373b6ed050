"""Adds a folder to releases/, from a checkout in which `make build` has been run.

PYTHONPATH=tests/e2e/support .deps/venv/bin/python tests/e2e/compatibility/make_release.py CHECKOUT
"""

import argparse
import datetime as dt
import io
import json
import shutil
import tarfile
import tempfile
from pathlib import Path

import offered
from daemon import Daemon
from exchanges import ask, file_ids, lasting_part
from maintenance import HASTY
from postgres import Postgres
from release_folder import RELEASES, dump_database, write_text
from scenario import ERASED, Scenario


def save_store(root, path):
    with tarfile.open(path, "w:gz") as archive:
        for file in sorted(file for file in root.rglob("*") if file.is_file()):
            member = tarfile.TarInfo(str(file.relative_to(root)))
            member.size = file.stat().st_size
            archive.addfile(member, io.BytesIO(file.read_bytes()))


def assert_erasures_are_under_way(admin):
    queued, halfway, deleting = (admin.table(t).get("erasures")["erasures"][0] for t in ERASED)
    assert (queued["state"], queued["files"]) == ("scrubbing", 0), queued
    assert (halfway["state"], halfway["files"] > 0) == ("scrubbing", True), halfway
    assert deleting["state"] == "deleting", deleting


def is_shared(question):
    return question["path"].startswith("/delta-sharing/")


def record_catalog(tarnd, uri, data_dir, folder):
    """Gives the text of /metrics."""

    # The life of URLs also sets how long a daemon on a restarted server waits before it deletes.
    def daemon(**more):
        return Daemon(tarnd, data_dir, "--database", uri, *HASTY, **more)

    with daemon(maintains=True) as running:
        scenario = Scenario(running)
        scenario.write_while_maintaining()

    with daemon() as running:
        scenario.attach(running)
        scenario.write_while_idle()
        clients = scenario.clients()
        present = [(q, ask(clients, q)) for q in scenario.questions_about_the_present()]
        shared_ids = file_ids([answer for q, answer in present if is_shared(q)])

    saved_at = dt.datetime.now(dt.UTC)
    write_text(folder / "database.sql.gz", dump_database(uri))
    save_store(running.store.root, folder / "store.tar.gz")

    with daemon() as running:
        scenario.attach(running)
        assert_erasures_are_under_way(scenario.admin)
        clients = scenario.clients()
        exchanges = [
            (q, lasting_part(ask(clients, q), shared_ids if is_shared(q) else set()))
            for q in scenario.questions(saved_at.strftime("%Y-%m-%dT%H:%M:%S.%fZ"))
        ]
        record = {"written_at": int(saved_at.timestamp()), "exchanges": exchanges}
        record |= {"tokens": scenario.tokens, "kept": scenario.kept}
        write_text(folder / "answers.json.gz", json.dumps(record, indent=1))
        return scenario.admin.send("GET", "/metrics").text


def record(checkout, folder):
    with Postgres("timezone=UTC") as postgres, tempfile.TemporaryDirectory() as data_dir:
        metrics = record_catalog(checkout / "build/tarnd", postgres.uri(), data_dir, folder)
    names = {kind: sorted(find(checkout)) for kind, find in offered.KINDS.items()}
    names["metrics"] = sorted(offered.metrics(metrics))
    names["option limits"] = sorted(offered.option_limits(checkout))
    (folder / "offered.json").write_text(json.dumps(names, indent=1) + "\n")
    write_text(folder / "openapi.yaml.gz", (checkout / "proto/openapi.yaml").read_text())
    write_text(folder / "tarn.h.gz", (checkout / "client/c/tarn.h").read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path)
    checkout = parser.parse_args().checkout.resolve()
    folder = RELEASES / offered.output_of(checkout / "build/tarnd", "--version").split()[1]
    if folder.exists():
        parser.error(f"{folder} exists, and a release never changes; raise the version first")
    with tempfile.TemporaryDirectory() as draft:
        record(checkout, Path(draft))
        shutil.copytree(draft, folder)
    folder.chmod(0o755)


if __name__ == "__main__":
    main()
