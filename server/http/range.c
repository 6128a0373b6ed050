#include "http/range.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

/* Gives -1 where there are no digits. A number that is too large comes out as the largest. */
static int64_t take_number(const char **text)
{
    char *end;

    if (!isdigit((uint8_t)(*text)[0]))
        return -1;

    int64_t number = strtoll(*text, &end, 10);
    *text = end;
    return number;
}

enum range_answer http_range(const char *header, int64_t total, int64_t *offset, int64_t *size)
{
    *offset = 0;
    *size = total;
    if (!header || strncasecmp(header, "bytes=", 6) != 0)
        return RANGE_WHOLE;
    header += 6;

    int64_t first = take_number(&header);
    if (*header++ != '-')
        return RANGE_WHOLE;

    int64_t last = take_number(&header);
    bool has_no_number = first < 0 && last < 0;
    bool is_backwards = last >= 0 && last < first;
    if (*header || has_no_number || is_backwards)
        return RANGE_WHOLE;
    if (first < 0) { /* the last so many bytes */
        first = total - MIN(last, total);
        last = -1;
    }
    if (first >= total)
        return RANGE_UNSATISFIABLE;
    *offset = first;
    *size = (last < 0 ? total : MIN(last, total - 1) + 1) - first;
    return RANGE_PART;
}
