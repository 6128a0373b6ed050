"""Seeded random files and filters, against the model. TARN_TEST_SEEDS=100 runs more of them."""

import os
import random

import pytest

import model

SEEDS = range(int(os.environ.get("TARN_TEST_SEEDS", "3")))
COLUMNS = {"row": "int64"} | {name: column.kind for name, column in model.COLUMNS.items()}


def fill(table, generator, count):
    """Gives each file's rows."""
    files = []
    for _ in range(count):
        rows, data = model.random_file(generator, sum(map(len, files)))
        table.append(data)
        files.append(rows)
    return files


@pytest.mark.parametrize("verify", ["footer", "full"])
@pytest.mark.parametrize("seed", SEEDS)
def test_pruning_never_loses_a_matching_row(make_table, seed, verify):
    generator, table = random.Random(seed), make_table(COLUMNS, verify=verify)
    files = fill(table, generator, 30)
    ids = [file["id"] for file in table.plan()["files"]]
    needless = pruned = 0

    for _ in range(200):
        text, tree, holds = model.random_filter(generator)
        needed = {id for id, rows in zip(ids, files, strict=True) if any(map(holds, rows))}
        planned = {file["id"] for file in table.plan(text)["files"]}
        assert needed <= planned, text
        assert {file["id"] for file in table.plan(tree)["files"]} == planned, text
        needless += len(ids) - len(needed)
        pruned += len(ids) - len(planned)
    assert pruned > 0.6 * needless, "keeping every file would pass the rest of this test"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_policy_admits_exactly_the_rows_for_which_it_is_true(admin, make_table, seed):
    generator, table = random.Random(seed), make_table(COLUMNS)
    rows = [row for file in fill(table, generator, 8) for row in file]
    reader = table.by(admin.principal(table.name))

    for _ in range(40):
        (policy, _, admits), (text, _, holds) = (model.random_filter(generator) for _ in range(2))
        table.policy(policy)
        visible = [row for row in rows if admits(row)]
        assert sorted(reader.values("row")) == [row["row"] for row in visible], policy

        planned = set(reader.values("row", text))
        assert {row["row"] for row in visible if holds(row)} <= planned, (policy, text)
