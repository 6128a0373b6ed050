/*
 * libevent refuses malformed and oversized requests itself, with a page of HTML, and 2.1 has no
 * hook for that. This catches the page on its way out and sends a problem document instead.
 */
#ifndef TARN_HTTP_REFUSAL_H
#define TARN_HTTP_REFUSAL_H

#include <event2/bufferevent.h>

#include "base/macros.h"

/* For the loop's thread alone. */
struct refusals {
    size_t max_body;
    bool is_own_reply; /* set while the server writes a reply that is to be left alone */
};

void refusals_watch(struct refusals *refusals, struct bufferevent *connection);

#endif
