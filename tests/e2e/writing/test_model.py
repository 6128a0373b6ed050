"""Random commits of every operation, held against lake.py at every version and feed range."""

import itertools
import os

import pytest

from maintenance import EAGER, Site
from random_commits import ALL, Run, succeeded

SEEDS = range(1, 1 + int(os.environ.get("TARN_TEST_SEEDS", "1")))
COMMITS = 36
each_seed = pytest.mark.parametrize(
    "seed", [pytest.param(s, marks=[pytest.mark.once] * (s > 1)) for s in SEEDS]
)


@pytest.fixture(scope="module", autouse=True)
def forget_the_runs_of_other_files():
    succeeded.clear()


def check(run):
    for number in range(COMMITS):
        run.commit()
        if number % 20 == 19:
            run.drop_and_undrop()

    for table, lake in run.tables.items():
        run.check_head(table, lake)
        for version in lake.history:
            run.check_version(table, lake, version)
        for since, until in itertools.combinations([0, *lake.history], 2):
            run.check_range(table, lake, since, until)


@each_seed
@pytest.mark.once
def test_every_version_and_feed_range_matches_the_model(seed, admin, either, make_table, space):
    check(Run(seed, admin, make_table, space, [either(0), either(1)]))


@each_seed
@pytest.mark.once
def test_compaction_changes_no_version_and_no_feed_range(seed, program, tmp_path):
    with Site(program, tmp_path, *EAGER) as site:
        check(Run(100 + seed, site.admin, site.paused_table, "s", [site.admin], compacts=True))
        assert site.admin.metric("tarn_compactions_total") > 3


@pytest.mark.once
def test_the_seeds_have_used_every_operation():
    assert set(succeeded) == {*ALL, "conflict", "refusal"}
