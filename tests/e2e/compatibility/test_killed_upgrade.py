"""An upgrade that is killed half way leaves a catalog that the next start opens whole.

An event trigger counts the statements that change the schema, and holds a chosen one on a lock
that the test has. So the tests need to know nothing of what the migrations do.
"""

import contextlib
import math

import psycopg
import pytest

from daemon import wait_until
from exchanges import assert_same_answers
from release_folder import ReleasedCatalog, dump_database
from upgraded import assert_check_finds_nothing, assert_erasures_finish

pytestmark = pytest.mark.once

BRAKE = """
CREATE SCHEMA brake;
CREATE SEQUENCE brake.steps;
CREATE TABLE brake.target (step bigint, is_at_commit boolean);
CREATE TABLE brake.taken (step bigint, xact xid8);
CREATE TABLE brake.deferred ();

CREATE FUNCTION brake.hold_commit() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(1);
    RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER hold_commit AFTER INSERT ON brake.deferred INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION brake.hold_commit();

CREATE FUNCTION brake.count_step() RETURNS event_trigger SECURITY DEFINER LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO brake.taken VALUES (nextval('brake.steps'), pg_current_xact_id());
    IF currval('brake.steps') IS DISTINCT FROM (SELECT step FROM brake.target) THEN
        RETURN;
    ELSIF (SELECT is_at_commit FROM brake.target) THEN
        INSERT INTO brake.deferred DEFAULT VALUES;
    ELSE
        PERFORM pg_advisory_xact_lock_shared(1);
    END IF;
END $$;
CREATE EVENT TRIGGER count_step ON ddl_command_end EXECUTE FUNCTION brake.count_step();
"""
IS_HELD = "SELECT FROM pg_locks WHERE locktype = 'advisory' AND objid = 1 AND NOT granted"
IS_IN_USE = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND usename = 'tarn'"


def as_superuser(catalog):
    return psycopg.connect(catalog.postgres.uri(catalog.name, "postgres"), autocommit=True)


def execute(catalog, sql):
    return catalog.postgres.execute(sql, catalog.name)


def stored(catalog):
    """The dump without what a rollback leaves as it is, and what differs in each dump."""
    lines = dump_database(catalog.uri).splitlines()
    return sorted(line for line in lines if "setval(" not in line and "restrict " not in line)


@pytest.fixture(scope="module")
def steps(program, release, postgres, tmp_path_factory):
    """The last step of the longest transaction, which is the upgrade, and that of the start."""
    catalog = ReleasedCatalog(release, postgres, tmp_path_factory.mktemp("counted"))
    execute(catalog, BRAKE)
    with catalog.daemon(program) as daemon:
        if not daemon.events("migrated"):
            pytest.skip("no migration has come since this release")
    ends = execute(
        catalog, "SELECT max(step) FROM brake.taken GROUP BY xact ORDER BY count(*) DESC"
    )
    return ends[0][0], max(ends)[0]


def kill_daemon(_, daemon):
    daemon.kill()


def crash_postgres(catalog, daemon):
    execute(catalog, "CHECKPOINT")  # so that the unfinished work is on the disk
    catalog.postgres.crash()
    assert daemon.process.wait(60) == 1, daemon.log
    catalog.postgres.start()


def interrupt_upgrade(program, catalog, kill, step, is_at_commit=False):
    with contextlib.closing(as_superuser(catalog)) as holder:
        holder.execute("SELECT pg_advisory_lock(1), setval('brake.steps', 1, false)")
        holder.execute("DELETE FROM brake.target")
        holder.execute("INSERT INTO brake.target VALUES (%s, %s)", [step, is_at_commit])
        daemon = catalog.daemon(program)

        def is_held():
            assert daemon.process.poll() is None, daemon.log
            assert not daemon.events("listening"), f"the upgrade had no step {step}"
            return holder.execute(IS_HELD).fetchall()

        try:
            wait_until(is_held, f"step {step} of the upgrade")
            kill(catalog, daemon)
        finally:
            daemon.kill()


def assert_opens_whole(program, catalog):
    with catalog.daemon(program) as daemon:
        assert_same_answers(catalog.clients(daemon), catalog.exchanges)
    with catalog.daemon(program, maintains=True) as daemon:
        clients = catalog.clients(daemon)
        assert_erasures_finish(catalog, clients)
        released_version = clients["admin"].version()
        assert clients["admin"].table("shop.renamed").insert({"n": 9}) > released_version
        assert_check_finds_nothing(catalog, daemon)


@pytest.mark.parametrize("kill", [kill_daemon, crash_postgres])
def test_killed_again_and_again_it_opens_whole(program, catalog, steps, kill):
    last, last_of_start = steps
    execute(catalog, BRAKE)
    before = stored(catalog)
    for step in sorted({1, *(math.ceil(last * share) for share in (0.1, 0.25, 0.5, 0.75, 1))}):
        interrupt_upgrade(program, catalog, kill, step)
        wait_until(lambda: not execute(catalog, IS_IN_USE), "the killed daemon's session to end")
        assert stored(catalog) == before, f"step {step} of {last} has left something behind"

    # Without the daemon this commit goes through, and nobody hears of it. In a crash it is lost,
    # so there is one more point to crash at: after it, but before the daemon listens.
    interrupt_upgrade(program, catalog, kill, last, is_at_commit=True)
    if kill is crash_postgres:
        interrupt_upgrade(program, catalog, kill, last_of_start)
    assert_opens_whole(program, catalog)
