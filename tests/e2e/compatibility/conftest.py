import pytest

from postgres import Postgres
from release_folder import FOLDERS, ReleasedCatalog

assert FOLDERS, "releases/ is empty, so every test of compatibility would be skipped"


@pytest.fixture(scope="module", params=FOLDERS, ids=lambda folder: folder.name)
def release(request):
    """A folder under releases/."""
    return request.param


@pytest.fixture(scope="module")
def postgres():
    # Only its processes are ever killed, so what they have written is kept without fsync.
    with Postgres("fsync=off") as server:
        yield server


@pytest.fixture
def catalog(release, postgres, tmp_path):
    return ReleasedCatalog(release, postgres, tmp_path)
