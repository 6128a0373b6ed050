/* The operations that change a table's schema or options. None of them reads or writes a file. */
#ifndef TARN_TRANSACTION_OP_SCHEMA_H
#define TARN_TRANSACTION_OP_SCHEMA_H

#include "transaction/step.h"

operation op_add_column, op_drop_column, op_rename_column, op_move_column, op_widen_column,
    op_make_nullable, op_set_comment, op_set_cluster_by, op_set_options;

#endif
