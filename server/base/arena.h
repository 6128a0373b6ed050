/*
 * Memory that is freed all at once. An arena belongs to one thread at a time.
 * Allocation never fails: the process aborts when memory runs out.
 */
#ifndef TARN_BASE_ARENA_H
#define TARN_BASE_ARENA_H

#include <stdarg.h>

#include "base/macros.h"

struct arena;

struct arena *arena_new(void);
/* An arena that `parent` frees. It may go to another thread meanwhile. */
struct arena *arena_child(struct arena *parent);
/* Runs the clean-ups, newest first, then frees the memory. Accepts NULL. */
void arena_free(struct arena *arena);
/* Frees what the arena holds and leaves it ready for more. */
void arena_reset(struct arena *arena);
/* Ties a foreign object's life to the arena's. */
void arena_defer(struct arena *arena, void (*cleanup)(void *), void *object);
size_t arena_size(const struct arena *arena);

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* The copy is followed by a NUL. */
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

/* Appends a zeroed element to an array that began empty, and gives its address. */
#define ARENA_PUSH(arena, items, count)                                                            \
    ((items) = arena_make_room(arena, items, count, sizeof(__typeof__(*(items)))),                 \
     &(items)[(count)++])
void *arena_make_room(struct arena *arena, void *items, size_t count, size_t item_size)
    __attribute__((returns_nonnull));

/* For allocators other than the arena's: aborts on NULL. */
void *or_abort(void *allocation) __attribute__((returns_nonnull));

#endif
