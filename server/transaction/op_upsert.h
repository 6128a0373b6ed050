/* The upsert: it adds rows, and then deletes the earlier rows that have the same keys. */
#ifndef TARN_TRANSACTION_OP_UPSERT_H
#define TARN_TRANSACTION_OP_UPSERT_H

#include "transaction/step.h"

operation op_upsert;

#endif
