/* Reads a request's Range header. Pure. */
#ifndef TARN_HTTP_RANGE_H
#define TARN_HTTP_RANGE_H

#include "base/macros.h"

enum range_answer {
    RANGE_WHOLE, /* no header, or one that RFC 9110 lets us ignore, such as several ranges */
    RANGE_PART,
    RANGE_UNSATISFIABLE
};

/* Sets which bytes to send, of a file of `total` bytes. `header` may be NULL. */
enum range_answer http_range(const char *header, int64_t total, int64_t *offset, int64_t *size);

#endif
