/* The erase, which reaches the table that has a name and the tables that were dropped under it. */
#ifndef TARN_TRANSACTION_OP_ERASE_H
#define TARN_TRANSACTION_OP_ERASE_H

#include "transaction/step.h"

operation op_erase;

#endif
