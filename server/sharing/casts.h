/*
 * The rows that one test of a hint may be true of. Pure.
 *
 * A client tests a column as cast to some type, in a time zone that it does not name, against a
 * literal that it may have cut short. So each predicate here holds for every row that any such
 * client could accept, and is plain true where no narrower one is known to.
 */
#ifndef TARN_SHARING_CASTS_H
#define TARN_SHARING_CASTS_H

#include "expr/predicate.h"

/* How a value stands to a literal. `<=` is two of them, and NOT takes the others. */
enum order { ORDER_LESS = 1, ORDER_EQUAL = 2, ORDER_GREATER = 4, ORDER_ANY = 7 };

struct cast {
    const struct column *column;
    /* The type of a "valueType", or TYPE_DECIMAL for an exact number of any size. */
    enum type_kind to;
};

/* Where the cast value stands to `literal` in one of `orders`. */
struct predicate cast_compare(struct arena *arena, struct cast cast, unsigned orders,
                              const char *literal);
/* IS NULL, or IS NOT NULL, of the column itself. */
struct predicate column_null_test(struct arena *arena, const struct column *column, bool is_null);

#endif
