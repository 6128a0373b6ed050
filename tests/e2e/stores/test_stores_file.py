"""What the daemon refuses in the file of --stores."""

import json
import subprocess

import pytest

from daemon import clean_environment
from named_stores import (
    stores_option,
)


def read_options(program, *options, cwd=None):
    """It opens no store."""
    command = [program, *options, "--version"]
    env = clean_environment(AZURE_STORAGE_ACCOUNT="ours")
    return subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True)


def complaint_of(program, *options, cwd=None):
    result = read_options(program, *options, cwd=cwd)
    assert (result.returncode, "--stores: " in result.stderr) == (2, True)
    return result.stderr


BAD_FILES = [
    ("[]", "must be an object"),
    ("{", "JSON"),
    ({"EU": {"location": "/x"}}, "a name is 1 to 63"),
    ({"eu": {}}, "location"),
    ({"eu": {"location": "x"}}, "absolute path"),
    ({"eu": {"location": "/x", "kms": "k"}}, "kms"),
    ({"eu": {"location": "/x", "key": ""}}, '"key" cannot be empty'),
    ({"eu": {"location": "/x/"}, "us": {"location": "/x/y"}}, 'overlaps that of "eu"'),
    ({"eu": {"location": "/main/eu"}}, "overlaps that of --store"),
    ({"eu": {"location": "/x"}, "us": {"location": "//y/.././x"}}, '"us": its location overlaps'),
    ({"eu": {"location": "gs://lake", "credentials": "/k"}}, '"credentials" is only for'),
    ({"eu": {"location": "az://lake", "region": "eu"}}, '"region" is only for'),
    ({"eu": {"location": "/x", "endpoint": "http://127.0.0.1"}}, 'has no "endpoint"'),
    (None, "cannot read"),
]


@pytest.mark.parametrize(("content", "words"), BAD_FILES, ids=[words for _, words in BAD_FILES])
def test_a_bad_file_is_refused(program, tmp_path, content, words):
    path = tmp_path / "stores.json"
    if content is not None:
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    assert words in complaint_of(program, "--store", "/main", "--stores", path)


def test_a_folder_is_no_file_of_stores(program, tmp_path):
    assert "is not a regular file" in complaint_of(program, "--stores", tmp_path)


def test_directories_overlap_however_they_are_reached(program, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    option = stores_option(tmp_path, eu={"location": str(tmp_path / "main/eu")})
    for main in [
        ["--store", "main"],
        ["--store", tmp_path / "link/main"],
        ["--store", tmp_path / "main", "--store-endpoint", "http://127.0.0.1"],
    ]:
        assert "overlaps that of --store" in complaint_of(program, *main, *option, cwd=tmp_path)


@pytest.mark.parametrize(
    ("other", "overlaps"),
    [
        ({"location": "abfss://lake@ours.dfs.core.windows.net/a"}, True),
        ({"location": "abfss://lake@ours.dfs.core.windows.net/a/b"}, True),
        ({"location": "abfss://lake@ours.dfs.core.windows.net"}, True),
        ({"location": "az://lake/a/b", "endpoint": "https://ours.blob.core.windows.net/"}, True),
        ({"location": "abfss://lake@ours.dfs.core.windows.net/ab"}, False),
        ({"location": "abfss://pond@ours.dfs.core.windows.net/a"}, False),
        ({"location": "abfss://lake@theirs.dfs.core.windows.net/a"}, False),
        ({"location": "abfss://lake@ours.dfs.core.chinacloudapi.cn/a"}, False),
        ({"location": "az://lake/a", "endpoint": "http://127.0.0.1/ours"}, False),
    ],
)
def test_containers_overlap_however_they_are_spelled(program, tmp_path, other, overlaps):
    for options in [
        stores_option(tmp_path, eu={"location": "az://lake/a"}, us=other),
        ("--store", "az://lake/a", *stores_option(tmp_path, us=other)),
    ]:
        result = read_options(program, *options)
        assert ("its location overlaps" in result.stderr) == overlaps
        assert result.returncode == (2 if overlaps else 0)
