"""A release that only adds upgrades the database while older daemons keep working."""

import pytest
from upgrades import failure, installed, refusal, serving

from balancer import Balancer, SteadyTraffic
from daemon import wait_until
from traffic import Traffic

pytestmark = pytest.mark.once


def definitions(sql):
    return sql.execute(
        """SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = 'tarn'::regnamespace
           UNION ALL SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal
           UNION ALL SELECT concat(relname, relkind, pg_get_viewdef(oid)) FROM pg_class
                     WHERE relnamespace = 'tarn'::regnamespace ORDER BY 1"""
    ).fetchall()


def test_a_statement_that_a_new_column_overtakes_is_tried_again(start, sql):
    old = serving(start("own"))
    sql.execute("""
        CREATE SEQUENCE tries;
        CREATE FUNCTION overtake() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF nextval('tries') % 7 = 0 THEN
                RAISE datatype_mismatch USING MESSAGE = 'the rows do not match';
            END IF;
            RETURN NEW;
        END $$;
        CREATE TRIGGER overtake BEFORE INSERT ON commits FOR EACH ROW EXECUTE FUNCTION overtake()
    """)
    with Traffic(old) as traffic:
        traffic.await_commits()
    assert {event["cause"] for event in old.events("row_type_changed")} == {"the rows do not match"}


def test_a_release_that_only_adds_upgrades_under_running_daemons(build, start, sql):
    build("adding")
    old = serving(start("own"))
    with Traffic(old) as traffic:
        new = serving(start("adding"))
        traffic.await_commits()
        assert refusal(old).endswith("(added)")
        traffic.daemons = [new]
    [event] = new.events("migrated")
    assert (event["to"] - event["from"], event["version"]) == (1, "900.0.0")
    assert old.process.poll() is None
    assert not old.events("superseded")

    # An older daemon can start again, and installs nothing.
    before = installed(sql)
    again = serving(start("own"))
    assert refusal(again).endswith("(added)")
    assert installed(sql) == before
    assert not again.events("migrated")

    # The result is that of an upgrade that ran alone.
    in_place = definitions(sql)
    for running in (old, new, again):
        running.__exit__()
    serving(start("after_adding"))
    assert installed(sql)[2] != before[2]
    assert definitions(sql) == in_place


def test_a_rolling_upgrade_fails_no_request_of_clients_that_never_retry(build, start):
    def maintaining(which):
        options = ["--drain-delay", "2", "--compact-after", "0"]
        return serving(start(which, *options, maintains=True))

    build("adding")
    olds = [maintaining("own"), maintaining("own")]
    news = []
    with Balancer(*olds) as balancer, SteadyTraffic(balancer) as traffic:
        for old in olds:
            news.append(maintaining("adding"))
            assert refusal(old).endswith("(added)")
            balancer.replace(old, news[-1])
            traffic.await_commits()
        wait_until(lambda: traffic.table.history(operation="compact"), "a compaction")
    assert [len(new.events("migrated")) for new in news] == [1, 0]
    for daemon in olds + news:
        assert any(event.get("table") == "load.t" for event in daemon.events("request"))
        assert not daemon.events("superseded")
    for new in news:
        new.process.terminate()  # so that they spend their delays side by side
    assert [new.process.wait(60) for new in news] == [0, 0]


@pytest.mark.parametrize(
    ("which", "cause"),
    [
        ("new_type", "the type deletion_result has changed"),
        ("new_parameter", "the parameters of refuse(text,text) have changed"),
    ],
)
def test_a_release_that_wrongly_claims_only_to_add_changes_nothing(start, sql, which, cause):
    old = serving(start("own"))
    before = installed(sql)
    assert cause in failure(start(which))
    assert installed(sql) == before
    assert refusal(old)


def test_an_older_daemon_does_not_start_if_one_of_its_statements_does_not_fit(start):
    serving(start("lost_function"))
    cause = failure(start("own"))
    assert "upgrade this one" in cause
    assert "use_block" in cause
