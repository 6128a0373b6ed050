# A sample of the end-to-end tests on each version of PostgreSQL, whose role is no superuser.
# The oldest and the newest also run it through PgBouncer, as do the tests of upgrades.

POSTGRES_VERSIONS ?= 14 15 16 17 18
POSTGRES_POOLED ?= 14 18
POSTGRES_SAMPLE ?= $(addprefix tests/e2e/,operating/test_smoke.py access/test_explain.py \
	catalog/test_history.py catalog/test_sql.py::test_every_sql_function_fits_the_tables \
	compatibility/test_upgrade.py::test_a_stream_goes_on_where_it_stood \
	operating/test_pooler.py::test_all_kinds_of_work_leave_nothing_in_a_session)

.PHONY: test-postgres pooled-upgrades
test-postgres:
	@deploy/setup.sh test
	@$(MAKE) $(JOBS) programs
	@$(MAKE) -k $(POSTGRES_VERSIONS:%=postgres-%) $(POSTGRES_POOLED:%=pooled-postgres-%) \
		pooled-upgrades

pooled-upgrades:
	$(PYTEST) tests/e2e/upgrading -n $(WORKERS) --pooler
postgres-%:
	@deploy/postgres-versions.sh $*
	$(PYTEST) $(POSTGRES_SAMPLE) -n $(WORKERS) --postgres $(CURDIR)/.deps/postgres-$*/bin
pooled-postgres-%:
	@deploy/postgres-versions.sh $*
	$(PYTEST) $(POSTGRES_SAMPLE) -n $(WORKERS) --postgres $(CURDIR)/.deps/postgres-$*/bin --pooler
