/* The server's certificate, which is read again when its files change. For the loop's thread. */
#ifndef TARN_HTTP_TLS_H
#define TARN_HTTP_TLS_H

#include <event2/bufferevent.h>

#include "base/arena.h"
#include "base/error.h"

struct tls;

MUST_USE bool tls_new(struct arena *arena, const char *certificate_file, const char *key_file,
                      struct tls **tls, struct error *err);
/* Takes over an accepted socket, and gives a stream that begins with the handshake. */
struct bufferevent *tls_accept(struct tls *tls, struct event_base *base, int fd);

#endif
