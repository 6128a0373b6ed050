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

static bool take_date(const char **text, bool basic, int128 *nanos)
{
    int year, month, day;

    if (!take_digits(text, 4, 9999, &year) || !(basic || take_any(text, "-")) ||
        !take_digits(text, 2, 12, &month) || !(basic || take_any(text, "-")) ||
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

static bool take_time(const char **text, bool basic, int128 *nanos)
{
    int hour, minute, second = 0;

    if (!take_digits(text, 2, 23, &hour) || !(basic || take_any(text, ":")) ||
        !take_digits(text, 2, 59, &minute))
        return false;
    if (basic ? isdigit((uint8_t)(*text)[0]) : take_any(text, ":")) {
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
    size_t digits = strspn(text, "0123456789");
    bool basic = digits == 8;

    *moment = (struct moment){.has_date = basic || digits == 4};
    if (!moment->has_date)
        return take_time(&text, false, &moment->nanos) && !*text;
    if (!take_date(&text, basic, &moment->nanos))
        return false;
    if (!*text)
        return true;
    if (!take_any(&text, "Tt ") || !take_time(&text, basic, &moment->nanos))
        return false;
    moment->has_zone = *text != '\0';
    return !moment->has_zone || parse_zone(text, &moment->nanos);
}

void buf_moment(struct buf *buf, struct moment moment, bool with_time)
{
    int fraction = (int)((moment.nanos % NANOS_PER_SECOND + NANOS_PER_SECOND) % NANOS_PER_SECOND);
    time_t seconds = (time_t)((moment.nanos - fraction) / NANOS_PER_SECOND);
    struct tm at;

    gmtime_r(&seconds, &at);
    if (moment.has_date)
        buf_printf(buf, "%04d-%02d-%02d%s", at.tm_year + 1900, at.tm_mon + 1, at.tm_mday,
                   with_time ? "T" : "");
    if (with_time)
        buf_printf(buf, "%02d:%02d:%02d", at.tm_hour, at.tm_min, at.tm_sec);
    if (fraction % 1000)
        buf_printf(buf, ".%09d", fraction);
    else if (fraction)
        buf_printf(buf, ".%06d", fraction / 1000);
    buf_text(buf, moment.has_zone ? "Z" : "");
}
