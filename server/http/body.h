/* A request's body as it arrives. A small one stays in memory, and a large one goes to a file. */
#ifndef TARN_HTTP_BODY_H
#define TARN_HTTP_BODY_H

#include "base/bytes.h"
#include "base/error.h"

struct body;

/* The file has no name, so it goes with the arena or the process. `directory` is borrowed. */
struct body *body_new(struct arena *arena, const char *directory);
/* These leave the arena alone, which another thread may be using. */
MUST_USE bool body_add(struct body *body, struct bytes bytes, struct error *err);
MUST_USE bool body_finish(struct body *body, struct error *err);
size_t body_size(const struct body *body);
/* Call it only after body_finish, or for an empty body. */
struct bytes body_bytes(const struct body *body);

#endif
