/* Reads dates and times as people and spreadsheets spell them. Pure. */
#ifndef TARN_EXPR_SPELLED_MOMENT_H
#define TARN_EXPR_SPELLED_MOMENT_H

#include "base/bytes.h"

enum date_order { ORDER_DMY, ORDER_MDY, ORDER_YMD };

struct spelled_moment {
    int64_t seconds; /* since 1970 in UTC, or since midnight where there is no date */
    int nanos;
    bool has_date, has_time, has_zone;
    bool is_cut;         /* it has digits beyond the nanosecond */
    bool needs_order;    /* only the order tells its day from its month */
    bool has_points;     /* as in 31.01.2013, where the day customarily comes first */
    bool has_short_year; /* of two digits */
};

/*
 * Takes a date, a time, or both. A date is like 2013-01-31, 2013/1/31, 31.01.2013, 1/31/13,
 * 31-Jan-2013 or "Thu, January 31st, 2013". A time is like 13:45, 13:45:00.5 or 1:45 PM, and after
 * a date it may have a zone. A year of two digits is one of the hundred from `earliest_year`.
 */
MUST_USE bool spelled_moment_read(struct bytes text, enum date_order order, int earliest_year,
                                  struct spelled_moment *moment);
/* The days since 1970 of a date from the year 1 on. False if the calendar has no such date. */
MUST_USE bool spelled_date_days(int year, int month, int day, int64_t *days);

#endif
