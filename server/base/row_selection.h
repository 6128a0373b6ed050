/*
 * A row selection is a plain array of bits, one for each row of several files that are read in
 * turn. Row 0 is the highest bit of the first byte, as in DuckDB's BIT type. Pure.
 */
#ifndef TARN_BASE_ROW_SELECTION_H
#define TARN_BASE_ROW_SELECTION_H

#include "base/bytes.h"

void row_selection_set(uint8_t *selection, int64_t row);
/* False for a row beyond the selection's end. */
bool row_selection_has(struct bytes selection, int64_t row);
/* Clears a row's bit, and gives what it was. */
bool row_selection_take(uint8_t *selection, int64_t row);
/* The rows that are in both. A `chosen` whose data is NULL stands for all rows. */
struct bytes row_selection_within(struct arena *arena, struct bytes chosen, struct bytes selection);

#endif
