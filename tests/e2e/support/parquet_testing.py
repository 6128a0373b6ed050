"""Where Apache's parquet-testing files are, and which of them Tarn refuses."""

import os
from pathlib import Path

import pytest

from daemon import ROOT

FOLDER = Path(os.environ.get("PARQUET_TESTING_DIR", ROOT.parent / "shared" / "parquet-testing"))
FILES = sorted(path.name for path in FOLDER.glob("*.parquet"))
UNSUPPORTED = {
    "map_no_value.parquet": "a map without values",
}

needs_files = pytest.mark.skipif(
    not FILES, reason="set PARQUET_TESTING_DIR to a copy of apache/parquet-testing's data files"
)
