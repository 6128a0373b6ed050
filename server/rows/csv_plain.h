/*
 * A short way to read the cells that programs write, which are nearly all: -12.5, 2013-01-31,
 * 2013-01-31 13:45:00, true, and text that is kept as it is. Pure.
 *
 * It decides nothing. Where it reads a cell, csv_value_read would have found no fault, given the
 * same value and left the same profile.
 */
#ifndef TARN_ROWS_CSV_PLAIN_H
#define TARN_ROWS_CSV_PLAIN_H

#include "rows/csv_value.h"

/* False leaves the cell to csv_value_read, and the field as it was. */
typedef bool csv_plain_reader(struct csv_field *field, struct bytes text, struct csv_value *value);

/* Gives NULL if no cell of such a field is plain. */
csv_plain_reader *csv_plain_reader_for(const struct csv_field *field,
                                       const struct csv_dialect *dialect);

#endif
