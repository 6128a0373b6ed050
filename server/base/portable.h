/*
 * Reads Roaring's portable format from a stranger. CRoaring trusts what is inside a container, and
 * only releases newer than Debian's can validate that.
 */
#ifndef TARN_BASE_PORTABLE_H
#define TARN_BASE_PORTABLE_H

#include "base/bytes.h"

typedef void portable_visitor(void *argument, uint32_t start, uint32_t count);

/* Visits each stretch of members. False if the bytes are malformed, or one is `limit` or more. */
MUST_USE bool portable_visit(struct bytes bytes, int64_t limit, portable_visitor *visit,
                             void *argument);

#endif
