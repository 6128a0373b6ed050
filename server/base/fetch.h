/* Gets a small document over HTTP, on libcurl. Blocks for a few seconds at most. */
#ifndef TARN_BASE_FETCH_H
#define TARN_BASE_FETCH_H

#include "base/bytes.h"
#include "base/error.h"

/* Whether nobody on the way could change what a URL gives: it is https, or on loopback. */
bool fetch_is_safe(const char *url);
/* Refuses a URL that is not safe, and follows no redirect. A failure is ERR_UNAVAILABLE. */
MUST_USE bool fetch(struct arena *arena, const char *url, struct bytes *body, struct error *err);

#endif
