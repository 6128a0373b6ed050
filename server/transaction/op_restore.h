/* The restore, which gives a table the schema and the rows that it had at an earlier version. */
#ifndef TARN_TRANSACTION_OP_RESTORE_H
#define TARN_TRANSACTION_OP_RESTORE_H

#include "transaction/step.h"

operation op_restore;

#endif
