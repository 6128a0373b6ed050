#include "metadata/audit.h"

static const struct db_column event_columns[] = {
    COLUMN_AS("micros", struct audit_event, time, BIGINT),
    OPTIONAL_COLUMN(struct audit_event, principal, TEXT),
    OPTIONAL_COLUMN(struct audit_event, actor, TEXT),
    OPTIONAL_COLUMN(struct audit_event, client, TEXT),
    COLUMN(struct audit_event, action, TEXT),
    OPTIONAL_COLUMN_AS("table_name", struct audit_event, table, TEXT),
    COLUMN(struct audit_event, outcome, TEXT),
    COLUMN(struct audit_event, is_denial, BOOLEAN),
    OPTIONAL_COLUMN(struct audit_event, version, BIGINT),
    OPTIONAL_COLUMN(struct audit_event, detail, TEXT),
    END_OF_COLUMNS,
};

static const struct db_column written_columns[] = {
    COLUMNS_FROM(struct audit_event, event_columns),
    OPTIONAL_COLUMN(struct audit_event, principal_key, TEXT),
    OPTIONAL_COLUMN(struct audit_event, table_key, TEXT),
    END_OF_COLUMNS,
};

#define WRITTEN                                                                                    \
    "micros, version, is_denial, principal, principal_key, actor, client, action, table_name,"     \
    " table_key, outcome, detail"

STATEMENT(write_audit,
          "INSERT INTO audit (" WRITTEN ") SELECT " WRITTEN " FROM unnest($events::audit_event[])");

bool meta_write_audit(struct db *db, const struct audit_event *events, size_t count,
                      struct error *err)
{
    return db_run(db, &write_audit, ARGS(ARG_RECORDS("events", written_columns, events, count)),
                  err);
}

STATEMENT(trim_audit,
          "DELETE FROM audit WHERE ctid = ANY (ARRAY(SELECT ctid FROM audit"
          " WHERE micros < $before ORDER BY micros LIMIT $limit FOR UPDATE SKIP LOCKED))");

bool meta_trim_audit(struct db *db, int64_t before, int32_t limit, struct error *err)
{
    return db_run(db, &trim_audit, ARGS(arg_integer("before", before), arg_integer("limit", limit)),
                  err);
}

static const struct db_column listed_columns[] = {
    COLUMNS_FROM(struct audit_event, event_columns),
    COLUMN(struct audit_event, sort_key, TEXT),
    END_OF_COLUMNS,
};

QUERY(
    list_audit, struct audit_event, listed_columns,
    "SELECT * FROM list_audit(of_principal => $principal, on_table => $table, of_action => $action,"
    " denials_only => $denials_only, since => $since, until => $until, after => $after, most => "
    "$limit)");

bool meta_list_audit(struct db *db, struct arena *arena, const struct audit_filter *filter,
                     struct page *page, struct audit_event **events, struct error *err)
{
    const struct db_arg *args =
        ARGS(arg_text("principal", filter->principal), arg_text("table", filter->table),
             arg_text("action", filter->action), arg_boolean("denials_only", filter->denials_only),
             arg_integer("since", filter->since),
             arg_integer("until", filter->until ? filter->until : INT64_MAX), ARG_PAGE(page));

    return DB_PAGE(db, list_audit, args, arena, page, events, err);
}
