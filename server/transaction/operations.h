/* The operations of a transaction, by the file that holds them, and what they share. */
#ifndef TARN_TRANSACTION_OPERATIONS_H
#define TARN_TRANSACTION_OPERATIONS_H

#include "catalog/positions.h"
#include "transaction/transaction.h"

/* One operation under way. */
struct step {
    struct transaction *tx;
    struct caller *caller;
    struct arena *arena;
    struct table_name name;
    struct working_table *working;
    json_t *json; /* its members, without "op" and "table" */
    int64_t rows_added, rows_deleted;
    json_t *details; /* more members for its result, or NULL */
};

typedef bool operation(struct step *step, struct error *err);

/* op_rows.c */
operation op_append, op_delete, op_update, op_upsert, op_overwrite;
/* op_schema.c */
operation op_add_column, op_drop_column, op_rename_column, op_move_column, op_widen_column,
    op_make_nullable, op_set_comment, op_set_cluster_by, op_set_options;
/* op_history.c */
operation op_tag, op_untag, op_restore, op_revert, op_undrop;
/* op_erase.c */
operation op_erase;
/* op_removal.c */
operation op_remove_files;

/* op_positions.c: a delete's "files". */
MUST_USE bool delete_positions(struct step *step, const json_t *files, struct error *err);
/* The same for rows that may have moved since. Unless it is NULL, `missed` gets the dead ones. */
MUST_USE bool delete_selected(struct step *step, struct position_list rows,
                              struct position_list *missed, struct error *err);
/* op_history.c: for an operation that takes no notice of policies. */
MUST_USE bool check_sees_all(const struct working_table *working, struct error *err);
/* require.c: checks the requirements against what has been committed since they last were. */
MUST_USE bool recheck_requirements(struct transaction *tx, struct error *err);

/* transaction.c */
MUST_USE bool transaction_open(struct transaction *tx, const struct table_name *name,
                               unsigned needed, struct working_table **working, struct error *err);
MUST_USE bool transaction_enrol(struct transaction *tx, const struct table_name *name,
                                const struct table *table, struct working_table **working,
                                struct error *err);
/* Makes the changes of schema so far take effect: see alteration.h. */
MUST_USE bool transaction_settle(struct transaction *tx, struct error *err);
/* One of the transaction's own files of a table, whole, without its mapping. */
struct file_slice transaction_own_slice(const struct working_table *working,
                                        const struct change *change, size_t index);
/* Those from `first` on, with their mappings. */
MUST_USE bool transaction_own_files(struct transaction *tx, const struct working_table *working,
                                    size_t first, struct file_slice **slices, size_t *count,
                                    struct error *err);

#endif
