"""Real daemons of other versions, linked from the objects of the one under test."""

import os
import subprocess
from pathlib import Path

from daemon import ROOT

REFUSAL = "RAISE EXCEPTION USING MESSAGE = message,"


def make_build(program, folder, version=None, beside=None, migrations=(), edits=()):
    """Each edit is a file of sql/functions/, a text in it, and what replaces that text."""
    functions = {path.name: path for path in sorted((ROOT / "sql/functions").glob("*.sql"))}
    functions = {"types.sql": None} | functions
    for name, old, new in edits:
        text = functions[name].read_text()
        assert old in text, f"{name} no longer has {old}"
        functions[name] = folder / name
        functions[name].write_text(text.replace(old, new, 1))
    scripts = sorted((ROOT / "sql/migrations").glob("*.sql"))
    for number, text in enumerate(migrations, 900):
        scripts.append(folder / f"{number}_added.sql")
        scripts[-1].write_text(text)

    settings = {
        "PROGRAM": folder / "tarnd",
        "BUILD": os.path.relpath(Path(program).resolve().parent, ROOT),
        "MIGRATIONS": " ".join(map(str, scripts)),
        "FUNCTIONS": " ".join(map(str, functions.values())),
        "VERSION": version,
        f"OLDEST_BESIDE_{version}": beside,
    }
    command = ["make", "-s", "-f", Path(__file__).with_name("other_build.mk"), folder / "tarnd"]
    command += [f"{name}={value}" for name, value in settings.items() if value]
    subprocess.run(command, cwd=ROOT, check=True, env=os.environ | {"MAKEFLAGS": ""})
    return folder / "tarnd"


def marking_refusals(mark):
    """An edit that a client can see: each refusal that a function raises ends with the mark."""
    return "common.sql", REFUSAL, REFUSAL.replace("message,", f"message || ' {mark}',")
