#include "expr/spelled_moment.h"

#include <ctype.h>

#include "base/clock.h"

static const char *const months[] = {"january",   "february", "march",    "april",
                                     "may",       "june",     "july",     "august",
                                     "september", "october",  "november", "december"};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};

struct cursor {
    const char *at, *end;
};

/* One of the three parts of a date. */
struct part {
    int value, digits; /* a month's name has no digits */
};

static inline char peek(const struct cursor *text)
{
    return (char)(text->at < text->end ? *text->at : 0);
}

static inline bool take(struct cursor *text, char wanted)
{
    bool is_next = peek(text) == wanted;

    text->at += is_next;
    return is_next;
}

static bool take_word(struct cursor *text, const char *word)
{
    size_t size = strlen(word);
    bool is_next = (size_t)(text->end - text->at) >= size && strncasecmp(text->at, word, size) == 0;

    text->at += is_next ? size : 0;
    return is_next;
}

/* Some libraries put a narrow space before AM and PM. */
static inline void skip_spaces(struct cursor *text)
{
    while (take(text, ' ') || (peek(text) & 0x80 && take_word(text, "\u202f")))
        continue;
}

static inline struct part take_number(struct cursor *text, int most_digits)
{
    struct part part = {0};

    for (; part.digits < most_digits && peek(text) >= '0' && peek(text) <= '9'; part.digits++)
        part.value = part.value * 10 + (*text->at++ - '0');
    return part;
}

/* Takes three or more letters of one of the names, and gives its number from 1, or else 0. */
static int take_name(struct cursor *text, const char *const *names, int count)
{
    size_t size = 0;

    while (text->at + size < text->end && isalpha((uint8_t)text->at[size]))
        size++;
    for (int i = 0; size >= 3 && i < count; i++) {
        if (strncasecmp(text->at, names[i], size) == 0) {
            text->at += size;
            return i + 1;
        }
    }
    return 0;
}

static bool take_part(struct cursor *text, struct part *part)
{
    *part = take_number(text, 4);
    if (part->digits == 0)
        part->value = take_name(text, months, COUNT_OF(months));
    else if (peek(text) >= 'a' && !take_word(text, "st") && !take_word(text, "nd") &&
             !take_word(text, "rd"))
        take_word(text, "th");
    return part->digits ? part->digits != 3 : part->value > 0;
}

/* Gives the character between two parts, or 0 if there is none. */
static char take_between(struct cursor *text)
{
    char mark = peek(text);

    if (mark != '-' && mark != '/' && mark != '.' && mark != ',' && mark != ' ')
        return 0;
    text->at++;
    skip_spaces(text);
    return mark;
}

bool spelled_date_days(int year, int month, int day, int64_t *days)
{
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    enum { DAYS_BEFORE_1970 = 719162 };
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    int past = year - 1;

    if (year < 1 || month < 1 || month > 12)
        return false;
    *days = past * 365 + past / 4 - past / 100 + past / 400 - DAYS_BEFORE_1970 + before[month - 1] +
            (is_leap && month > 2) + day - 1;
    return day >= 1 && day <= before[month] - before[month - 1] + (is_leap && month == 2);
}

static bool take_parts(struct cursor *text, struct part parts[static 3], char *mark)
{
    if (peek(text) > '9' && take_name(text, weekdays, COUNT_OF(weekdays)))
        take_between(text);
    if (!take_part(text, &parts[0]))
        return false;
    *mark = take_between(text);
    if (!take_part(text, &parts[1]))
        return false;

    char second_mark = take_between(text);
    parts[2] = take_number(text, 4);
    if (!parts[0].digits || !parts[1].digits)
        return true;
    return *mark == second_mark && (*mark == '-' || *mark == '/' || *mark == '.');
}

/* A short way for nearly all dates, which are like 2013-01-31. */
static inline bool take_iso_date(struct cursor *text, struct spelled_moment *moment)
{
    struct cursor rest = *text;
    int64_t days;

    if (text->end - text->at < (int)strlen("2013-01-31") || text->at[4] != '-' ||
        text->at[7] != '-')
        return false;

    struct part year = take_number(&rest, 4);
    rest.at++;
    struct part month = take_number(&rest, 2);
    rest.at++;
    struct part day = take_number(&rest, 2);
    if (year.digits + month.digits + day.digits != (int)strlen("20130131") ||
        !spelled_date_days(year.value, month.value, day.value, &days))
        return false;
    *text = rest;
    moment->has_date = true;
    moment->seconds = days * DAY_SECONDS;
    return true;
}

static bool take_date(struct cursor *text, enum date_order order, int earliest_year,
                      struct spelled_moment *moment)
{
    struct part parts[3];
    int64_t days;
    char mark;

    if (!take_parts(text, parts, &mark))
        return false;
    if (!parts[0].digits)
        order = ORDER_MDY;
    else if (parts[0].digits == 4)
        order = ORDER_YMD;
    else if (parts[1].digits)
        moment->needs_order = true;
    else if (order == ORDER_MDY || parts[2].digits == 4)
        order = ORDER_DMY;

    struct part year = parts[order == ORDER_YMD ? 0 : 2], month = parts[order == ORDER_MDY ? 0 : 1],
                day = parts[order == ORDER_YMD ? 2 : order == ORDER_MDY];
    moment->has_date = true;
    moment->has_points = mark == '.';
    moment->has_short_year = year.digits == 2;
    if ((year.digits != 2 && year.digits != 4) || !day.digits || day.digits > 2 || month.digits > 2)
        return false;
    if (moment->has_short_year && moment->has_points && day.digits + month.digits < 4)
        return false; /* 1.2.30 is a version */
    if (moment->has_short_year)
        year.value = earliest_year + (year.value + 100 - earliest_year % 100) % 100;
    if (!spelled_date_days(year.value, month.value, day.value, &days))
        return false;
    moment->seconds = days * DAY_SECONDS;
    return true;
}

static inline bool take_sixtieths(struct cursor *text, int *value)
{
    struct part part = take_number(text, 2);

    *value = part.value;
    return part.digits == 2 && part.value < 60;
}

static bool take_fraction(struct cursor *text, struct spelled_moment *moment)
{
    struct part part = take_number(text, 9);

    moment->nanos = part.value;
    for (int i = part.digits; i < 9; i++)
        moment->nanos *= 10;
    for (; isdigit((uint8_t)peek(text)); text->at++)
        moment->is_cut |= *text->at != '0';
    return part.digits > 0;
}

/* Takes any AM or PM, and gives the hour of the day. */
static bool take_half_of_day(struct cursor *text, int *hour)
{
    skip_spaces(text);
    if (peek(text) <= '9')
        return true;

    bool is_late = take_word(text, "pm") || take_word(text, "p.m.");
    if (!is_late && !take_word(text, "am") && !take_word(text, "a.m."))
        return true;
    if (*hour < 1 || *hour > 12)
        return false;
    *hour = *hour % 12 + (is_late ? 12 : 0);
    return true;
}

static bool take_time(struct cursor *text, struct spelled_moment *moment)
{
    struct part hour = take_number(text, 2);
    int minute, second = 0;

    if (!hour.digits || !take(text, ':') || !take_sixtieths(text, &minute))
        return false;
    if (take(text, ':')) {
        if (!take_sixtieths(text, &second))
            return false;
        if ((take(text, '.') || take(text, ',')) && !take_fraction(text, moment))
            return false;
    }
    if (!take_half_of_day(text, &hour.value))
        return false;
    moment->has_time = true;
    moment->seconds += (hour.value * 60 + minute) * 60 + second;
    return hour.value < 24 || (hour.value == 24 && minute + second + moment->nanos == 0);
}

static bool take_zone(struct cursor *text, struct spelled_moment *moment)
{
    int minutes = 0;

    skip_spaces(text);
    moment->has_zone = true;
    if (take(text, 'Z') || take(text, 'z'))
        return true;
    if ((take_word(text, "utc") || take_word(text, "gmt")) && text->at == text->end)
        return true;

    int sign = take(text, '-') ? -1 : take(text, '+');
    struct part hours = take_number(text, 2);
    if ((take(text, ':') || text->at < text->end) && !take_sixtieths(text, &minutes))
        return false;
    moment->seconds -= (int64_t)sign * (hours.value * 60 + minutes) * 60;
    return sign && hours.digits && hours.value < 24;
}

bool spelled_moment_read(struct bytes bytes, enum date_order order, int earliest_year,
                         struct spelled_moment *moment)
{
    struct cursor text = {(const char *)bytes.data, (const char *)bytes.data + bytes.size};

    *moment = (struct spelled_moment){0};
    if (bytes.size > 2 && (bytes.data[1] == ':' || bytes.data[2] == ':'))
        return take_time(&text, moment) && text.at == text.end;
    if (!take_iso_date(&text, moment) && !take_date(&text, order, earliest_year, moment))
        return false;
    if (text.at == text.end)
        return true;
    take(&text, ',');
    if (!take(&text, ' ') && !take(&text, 'T') && !take(&text, 't'))
        return false;
    skip_spaces(&text);
    if (!take_time(&text, moment))
        return false;
    return text.at == text.end || (take_zone(&text, moment) && text.at == text.end);
}
