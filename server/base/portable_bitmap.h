/*
 * Reads an untrusted bitmap in Roaring's portable format. CRoaring trusts what is inside a
 * container, and only releases newer than Debian's can validate that.
 */
#ifndef TARN_BASE_PORTABLE_BITMAP_H
#define TARN_BASE_PORTABLE_BITMAP_H

#include <roaring/roaring.h>

#include "base/bytes.h"

/* Adds its members to `into`. False if the bytes are malformed, or a member is `limit` or more. */
MUST_USE bool portable_bitmap_read(struct bytes bytes, int64_t limit, roaring_bitmap_t *into);

#endif
