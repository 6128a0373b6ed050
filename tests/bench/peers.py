"""The other catalogs. Each is a program that takes a job as JSON, and prints its result so."""

import json
import os
import sys
from pathlib import Path

from catalog import FILE, run
from daemon import ROOT

HERE = Path(__file__).parent
BUILT = ROOT / "build" / "maven" / "bench" / "tarn-iceberg-bench"
NAMES = ["DuckLake", "Iceberg (Java)", "PyIceberg"]
QUIET = "-Dslf4j.internal.verbosity=ERROR"


class Peer:
    """A database and a directory, which PyIceberg can share with Iceberg."""

    def __init__(self, site):
        self.site, self.name = site, site.new_database()
        self.folder = site.folder / self.name
        self.folder.mkdir()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.site.drop(self.name)

    def run(self, system, verb, **job):
        job |= {"verb": verb, "folder": str(self.folder), "files": str(self.files())}
        job |= {"database": self.name, "port": self.site.postgres.port}
        classpath = f"{BUILT / 'classes'}:{(BUILT / 'classpath').read_text()}"
        command = {
            "DuckLake": [ROOT / ".deps" / "peers" / "bin" / "python", HERE / "peer_ducklake.py"],
            "Iceberg (Java)": ["java", "-Xmx6g", QUIET, "-cp", classpath, "tarn.IcebergPeer"],
            "PyIceberg": [sys.executable, HERE / "peer_pyiceberg.py"],
        }[system]
        return run(*command, json.dumps(job))

    def files(self):
        """Written files, called 0.parquet and so on."""
        folder = self.site.folder / "files"
        if not folder.exists():
            folder.mkdir()
            (folder / "0.parquet").write_bytes(FILE)
            for n in range(1, 20_000):
                os.link(folder / "0.parquet", folder / f"{n}.parquet")
        return folder

    def size(self):
        query = "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables"
        [(stored,)] = self.site.postgres.execute(query, self.name)
        return stored + sum(
            path.stat().st_size for path in self.folder.rglob("*") if path.is_file()
        )
