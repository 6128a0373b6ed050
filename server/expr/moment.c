#include "expr/moment.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

static bool take_any(const char **text, const char *choices)
{
    if (!**text || !strchr(choices, **text))
        return false;
    ++*text;
    return true;
}

static bool take_digits(const char **text, int count, int max, int *number)
{
    for (*number = 0; count > 0; count--, ++*text) {
        if (!isdigit((uint8_t)(*text)[0]))
            return false;
        *number = *number * 10 + (**text - '0');
    }
    return *number <= max;
}

static bool take_date(const char **text, int128 *nanos)
{
    int year, month, day;

    if (!take_digits(text, 4, 9999, &year) || !take_any(text, "-") ||
        !take_digits(text, 2, 12, &month) || !take_any(text, "-") ||
        !take_digits(text, 2, 31, &day))
        return false;

    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *nanos += (int128)timegm(&date) * NANOS_PER_SECOND;
    return date.tm_mon == month - 1; /* timegm rolls 30 February over into March */
}

static bool take_fraction(const char **text, int128 *nanos)
{
    const char *start = *text;

    for (int64_t unit = NANOS_PER_SECOND / 10; isdigit((uint8_t)(*text)[0]); unit /= 10, ++*text) {
        if (unit == 0 && **text != '0')
            return false;
        *nanos += (int128)unit * (**text - '0');
    }
    return *text > start;
}

static bool take_time(const char **text, int128 *nanos)
{
    int hour, minute, second = 0;

    if (!take_digits(text, 2, 23, &hour) || !take_any(text, ":") ||
        !take_digits(text, 2, 59, &minute))
        return false;
    if (take_any(text, ":")) {
        if (!take_digits(text, 2, 59, &second))
            return false;
        if (take_any(text, ".,") && !take_fraction(text, nanos))
            return false;
    }
    *nanos += (int128)((hour * 60 + minute) * 60 + second) * NANOS_PER_SECOND;
    return true;
}

static bool parse_zone(const char *text, int128 *nanos)
{
    int hours, minutes = 0;

    text += *text == ' ';
    if (strcasecmp(text, "Z") == 0 || strcasecmp(text, "UTC") == 0)
        return true;

    int sign = *text == '-' ? -1 : 1;
    if (!take_any(&text, "+-") || !take_digits(&text, 2, 23, &hours))
        return false;
    if ((take_any(&text, ":") || *text) && !take_digits(&text, 2, 59, &minutes))
        return false;
    *nanos -= (int128)sign * (hours * 60 + minutes) * 60 * NANOS_PER_SECOND;
    return !*text;
}

bool moment_parse(const char *text, struct moment *moment)
{
    *moment = (struct moment){.has_date = strlen(text) > 4 && text[4] == '-'};
    if (!moment->has_date)
        return take_time(&text, &moment->nanos) && !*text;
    if (!take_date(&text, &moment->nanos))
        return false;
    if (!*text)
        return true;
    if (!take_any(&text, "Tt ") || !take_time(&text, &moment->nanos))
        return false;
    moment->has_zone = *text != '\0';
    return !moment->has_zone || parse_zone(text, &moment->nanos);
}
