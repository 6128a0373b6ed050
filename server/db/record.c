#include "db/record.h"

#include <assert.h>
#include <string.h>

bool record_find_column(const struct db_column *columns, const char *name, struct db_column *found)
{
    for (const struct db_column *column = columns; column->record_size; column++) {
        if (column->included) {
            assert(column->included->record_size == column->size);
            if (!record_find_column(column->included, name, found))
                continue;
            found->offset += column->offset;
            return true;
        }
        if (strcmp(column->name, name) == 0) {
            *found = *column;
            return true;
        }
    }
    return false;
}

size_t record_column_count(const struct db_column *columns)
{
    size_t count = 0;

    for (const struct db_column *column = columns; column->record_size; column++)
        count += column->included ? record_column_count(column->included) : 1;
    return count;
}

const char *record_column_name(const struct db_column *columns, size_t index)
{
    for (const struct db_column *column = columns;; column++) {
        size_t count = column->included ? record_column_count(column->included) : 1;

        assert(column->record_size);
        if (index < count)
            return column->included ? record_column_name(column->included, index) : column->name;
        index -= count;
    }
}
