#include "db/session.h"

const char session_setup[] =
    /*
     * A transaction stays open while a worker writes an extract, and the daemon has deadlines of
     * its own. It is keepalives that free the locks of a daemon whose host has vanished.
     */
    "SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0;"
    "SET idle_session_timeout = 0; SET lock_timeout = '10s';"
    "SELECT set_config('transaction_timeout', '0', false)" /* from PostgreSQL 17 */
    " WHERE current_setting('transaction_timeout', true) <> '0';"
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4;"
    /* What statements mean, and how values are spelled. */
    "SET search_path = tarn; SET default_transaction_isolation = 'read committed';"
    "SET standard_conforming_strings = on; SET array_nulls = on; SET transform_null_equals = off;"
    "SET DateStyle = 'ISO, YMD'; SET IntervalStyle = postgres; SET TimeZone = 'UTC';"
    "SET bytea_output = hex; SET extra_float_digits = 1;"
    "SET exit_on_error = off; SET client_min_messages = error;"
    /*
     * Every statement here is a walk along an index. The planner is held to that, because a plan
     * made while a table was empty would otherwise still scan it once it had grown.
     */
    "SET jit = off; SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;"
    "SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;"
    "SET enable_indexscan = on; SET enable_nestloop = on;"
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'";
