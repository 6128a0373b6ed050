"""The version number stands in client/pom.xml alone, and everything that has one takes it there."""

import re
import shutil
import sys
from xml.etree import ElementTree

import pytest

from daemon import ROOT
from offered import output_of

pytestmark = pytest.mark.once

POMS = [path for top in ("client", "tests") for path in (ROOT / top).rglob("pom.xml")]
VERSION = ElementTree.parse(ROOT / "client/pom.xml").findtext("{*}properties/{*}revision")


@pytest.fixture
def next_release(tmp_path):
    """A copy of the checkout in which only that line differs."""
    for name in ("server", "client"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in (".deps", "Makefile", "deploy", "proto", "sql", "tests"):
        (tmp_path / name).symlink_to(ROOT / name)
    pom = tmp_path / "client/pom.xml"
    pom.write_text(pom.read_text().replace(f"<revision>{VERSION}<", "<revision>98.7.6<"))
    return tmp_path


def make(checkout, *arguments):
    return output_of("make", "-C", checkout, *arguments, MAKEFLAGS="")


@pytest.mark.parametrize("name", ["tarnd", "tarn"])
def test_the_programs_have_it(name):
    assert re.fullmatch(r"\d+\.\d+\.\d+", VERSION)
    assert output_of(ROOT / "build" / name, "--version") == f"{name} {VERSION}\n"


def test_the_manual_unpacks_the_tarball_of_this_version():
    page = (ROOT / "docs/installing.md").read_text()
    assert set(re.findall(r"tarn-(\d+\.\d+\.\d+)", page)) == {VERSION}


def test_every_pom_takes_it_from_the_parent():
    assert len(POMS) > 1
    for path in POMS:
        pom = ElementTree.parse(path)
        versions = [pom.findtext("{*}version"), pom.findtext("{*}parent/{*}version")]
        assert [version for version in versions if version] == ["${revision}"], path


def test_a_new_one_reaches_the_python_package(next_release):
    script = (
        "import sys, hatchling.build as b, os; os.chdir(sys.argv[1]); print(b.build_wheel('.'))"
    )
    wheel = output_of(sys.executable, "-c", script, next_release / "client/python")
    assert wheel.startswith("tarn_client-98.7.6-")


def test_a_new_one_reaches_pkg_config(next_release):
    recipe = make(
        next_release, "--dry-run", "--old-file=build", "install", f"PREFIX={next_release}"
    )
    [command] = [line for line in recipe.replace("\\\n", "").splitlines() if "tarn.pc.in" in line]
    (next_release / "lib/pkgconfig").mkdir(parents=True)
    output_of("env", "--chdir", next_release, "sh", "-c", command)
    assert (
        output_of("pkg-config", "--modversion", next_release / "lib/pkgconfig/tarn.pc")
        == "98.7.6\n"
    )


def test_a_new_one_compiles_only_what_shows_it_again(next_release):
    shown = ["build/server/main.o", "build/client/c/cli/main.o"]
    other = "build/server/base/arena.o"
    for version, arguments in [("98.7.6", []), ("98.7.7", ["VERSION=98.7.7"]), ("98.7.6", [])]:
        was_built = (next_release / other).exists()
        printed = make(next_release, "CFLAGS=-O0", *arguments, *shown, other)
        assert all(version.encode() in (next_release / name).read_bytes() for name in shown)
        assert ("arena.c" in printed) != was_built
