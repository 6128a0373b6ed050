"""A short seeded run of chaos.py. TARN_TEST_FAULTS makes it longer."""

import os
from random import Random

from chaos import World
from postgres import Postgres

FAULTS = int(os.environ.get("TARN_TEST_FAULTS", "24"))


def test_nothing_is_lost_repeated_torn_or_left_behind(program, minio, tmp_path, threads):
    with Postgres() as postgres, World(program, tmp_path, postgres, minio) as world:
        world.run(1, FAULTS, threads)
        assert world.surprises == []
        world.await_collection()
        live = sum(world.admin.table(name).describe()["files"] for name in ("s.a", "s.b"))
        assert len(world.store.names()) == live
        assert world.findings() == []

        deletes = sum(bool(deleted) for _, _, deleted in world.commits)
        assert min(deletes, len(world.reads), *world.faults.values()) >= FAULTS // 8
        print(f"{dict(world.faults)}: {len(world.commits)} commits, {deletes} of them deletes,")
        print(f"{len(world.reads)} reads, and {live} objects in the end")


def test_the_checker_catches_planted_faults(program, minio, tmp_path):
    with Postgres() as postgres, World(program, tmp_path, postgres, minio) as world:
        a, b = (world.admin.table(name) for name in ("s.a", "s.b"))
        world.write(Random(1))
        assert world.findings() == []

        def finds(words):
            return [finding for finding in world.findings() if finding.startswith(words)]

        a.insert({"n": 0})
        assert finds("s.a repeats [0]")
        world.commits.append((a.insert({"n": 100}), [100], []))
        assert finds("s.b lacks [100]"), "a torn commit"
        b.insert({"n": 101})
        assert finds("s.b should not have [101]")
        world.store.write("0" * 32, b"x")
        assert finds("orphan")

        a.call("maintenance/pause")
        a.append({"n": [102]})
        for name in world.store.names():
            world.store.delete(name)
        assert finds("missing")
