"""Fails if a file in server/ includes one from a folder that is not below its own."""

import re
import sys
from pathlib import Path

# From the top down. "" is server/ itself.
LAYERS = [
    *("", "api", "http", "sharing", "maintain", "transaction", "commit", "ingest", "plan"),
    *("stats", "access", "catalog"),
    *("rows", "objects", "store", "db", "parquet", "expr", "base"),
]


def faults(root):
    for path in sorted(root.rglob("*.[ch]")):
        own = "/".join(path.relative_to(root).parts[:-1])
        if own not in LAYERS:
            yield f"{path}: its folder has no place among the layers"
            continue
        for header in re.findall(r'^\s*#\s*include\s*"([^"]+)"', path.read_text(), re.MULTILINE):
            if header.rpartition("/")[0] not in LAYERS[LAYERS.index(own) :]:
                yield f"{path}: {header} is not below it"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
