/* The operations that name a table's versions, take back its appends, or bring it back whole. */
#ifndef TARN_TRANSACTION_OP_HISTORY_H
#define TARN_TRANSACTION_OP_HISTORY_H

#include "transaction/step.h"

operation op_tag, op_untag, op_revert, op_undrop;

#endif
