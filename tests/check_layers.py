"""Checks the shape of server/: its layers, its includes, where SQL is, and its chains of steps."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# From the top down. "" is server/ itself.
LAYERS = [
    *("", "doctor", "api", "gateway", "http", "debezium", "iceberg", "sharing"),
    *("access_file", "maintain", "write", "merge", "read", "transaction", "commit", "load", "csv"),
    *("ingest", "entitlements", "keys", "plan", "stats", "access"),
    *("catalog", "rows", "objects", "metadata", "store", "credentials"),
    *("db", "parquet", "expr", "base"),
]
HOLD_SQL = ("metadata", "db")
MOST_STEPS = 2

# A door translates a protocol. Of these it calls nothing: it goes through read/, write/ or access/.
DOORS = ("api", "debezium", "gateway", "iceberg", "sharing")
BEHIND_SERVICES = (
    *(
        "merge/",
        "transaction/",
        "commit/",
        "load/",
        "csv/",
        "ingest/",
        "keys/",
        "plan/",
        "stats/",
        "rows/",
        "objects/",
        "metadata/",
        "credentials/",
    ),
    *("store/", "catalog/history.h", "read/signing.h", "read/stable_ids.h", "write/transact.h"),
)
# These only read or write a format, so a door may use them.
PURE = ("store/sigv4.h", "store/xml.h", "stats/stats.h")
# The list of running requests is about no table, and has statements of its own.
NOT_A_DOOR = Path("api/registry.c")

INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)
NOT_CODE = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL)
STATEMENT = re.compile(
    r"\b(?:QUERY|VALUE_QUERY|PLAIN_READ|STATEMENT|db_script|PQ(?:exec|prepare|send)\w*)\("
)
FUNCTION = re.compile(r"^(?!typedef)\w[^(;\n]*?\b([a-z]\w*)\((?!\*)", re.MULTILINE)
STEP = re.compile(r"\berr\s*\)")

Sources = dict[Path, str]


def folder_of(path: Path) -> str:
    return "/".join(path.parts[:-1])


def code_of(text: str) -> str:
    """Without comments and literals, and with its lines where they were."""
    return NOT_CODE.sub(lambda found: "\n" * found[0].count("\n"), text)


def layer_faults(sources: Sources) -> Iterator[str]:
    for path, text in sources.items():
        if folder_of(path) not in LAYERS:
            yield f"{path}: its folder has no place among the layers"
            continue
        for header in INCLUDE.findall(text):
            if folder_of(Path(header)) not in LAYERS[LAYERS.index(folder_of(path)) :]:
                yield f"{path}: {header} is not below it"


def circle_faults(sources: Sources) -> Iterator[str]:
    """A module is a source file with its header."""
    needs: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for path, text in sources.items():
        own = str(path.with_suffix(""))
        needs[folder_of(path)][own] |= {name[:-2] for name in INCLUDE.findall(text)} - {own}
    for modules in needs.values():
        try:
            TopologicalSorter(modules).prepare()
        except CycleError as circle:
            yield "a circle of includes: " + " <- ".join(circle.args[1])


def sql_faults(sources: Sources) -> Iterator[str]:
    for path, text in sources.items():
        if folder_of(path) not in HOLD_SQL and STATEMENT.search(code_of(text)):
            yield f"{path}: statements for PostgreSQL belong in metadata/"


def door_faults(sources: Sources) -> Iterator[str]:
    closed = {
        name
        for path, text in sources.items()
        if path.suffix == ".h" and path.as_posix().startswith(BEHIND_SERVICES)
        if path.as_posix() not in PURE
        for name in FUNCTION.findall(code_of(text))
    }
    for path, text in sources.items():
        if folder_of(path) in DOORS and path != NOT_A_DOOR:
            for name in sorted(closed.intersection(re.findall(r"\w+", code_of(text)))):
                yield f"{path}: a door calls read/, write/ or access/, and not {name}"


def chain_faults(sources: Sources) -> Iterator[str]:
    """A step is a call that can fail."""
    for path, text in sources.items():
        code = code_of(text) if path.suffix == ".c" else ""
        for statement in re.finditer(r"\S.*?(?:;|\{\n)", code, re.DOTALL):
            if len(STEP.findall(statement[0])) > MOST_STEPS:
                line = code.count("\n", 0, statement.start()) + 1
                yield f"{path}:{line}: more than {MOST_STEPS} steps in one statement"


def faults(root: Path) -> list[str]:
    sources = {path.relative_to(root): path.read_text() for path in sorted(root.rglob("*.[ch]"))}
    checks = [layer_faults, circle_faults, sql_faults, door_faults, chain_faults]
    return [fault for check in checks for fault in check(sources)]


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
