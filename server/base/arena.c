#include "base/arena.h"

#include <errno.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING)
#define SHARED_BLOCKS false /* a block for each allocation, so that overruns are seen */
#else
#define SHARED_BLOCKS true
#endif

/* The smallest block just fits glibc's per-thread cache. */
enum { SMALLEST_BLOCK = 1008, LARGEST_BLOCK = 32 * 1024, FIRST_ITEMS = 4 };

struct block {
    struct block *next;
    alignas(max_align_t) char data[];
};

struct cleanup {
    struct cleanup *next;
    void (*run)(void *);
    void *object;
};

struct arena {
    struct block *blocks;
    struct cleanup *cleanups;
    char *spare; /* the unused end of the newest shared block */
    size_t spare_size;
    size_t size; /* of all the blocks */
};

void *or_abort(void *allocation)
{
    if (!allocation) {
        fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
        abort();
    }
    return allocation;
}

struct arena *arena_new(void)
{
    return or_abort(calloc(1, sizeof(struct arena)));
}

void arena_reset(struct arena *arena)
{
    for (struct cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->run(cleanup->object);
    for (struct block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (struct arena){0};
}

void arena_free(struct arena *arena)
{
    if (arena)
        arena_reset(arena);
    free(arena);
}

static void free_child(void *child)
{
    arena_free(child);
}

struct arena *arena_child(struct arena *parent)
{
    struct arena *child = arena_new();

    arena_defer(parent, free_child, child);
    return child;
}

void arena_defer(struct arena *arena, void (*cleanup)(void *), void *object)
{
    struct cleanup *entry = ARENA_NEW(arena, struct cleanup);

    *entry = (struct cleanup){arena->cleanups, cleanup, object};
    arena->cleanups = entry;
}

size_t arena_size(const struct arena *arena)
{
    return arena->size;
}

static char *add_block(struct arena *arena, size_t size)
{
    struct block *block = or_abort(malloc(sizeof(*block) + size));

    block->next = arena->blocks;
    arena->blocks = block;
    arena->size += size;
    return block->data;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size_t rounded = roundup(MAX(size, 1), alignof(max_align_t));

    if (rounded > arena->spare_size) {
        size_t block_size = MIN(MAX(arena->size, SMALLEST_BLOCK), LARGEST_BLOCK);

        if (!SHARED_BLOCKS || rounded > block_size / 2)
            return memset(add_block(arena, size), 0, size);
        arena->spare = add_block(arena, block_size);
        arena->spare_size = block_size;
    }
    arena->spare += rounded;
    arena->spare_size -= rounded;
    return memset(arena->spare - rounded, 0, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size + 1);

    return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

/* It tries a small buffer first: glibc writes a short text faster than it measures one. */
char *arena_printf(struct arena *arena, const char *format, ...)
{
    char small[256];
    va_list args;

    va_start(args, format);
    size_t size = (size_t)vsnprintf(small, sizeof(small), format, args);
    va_end(args);

    if (size < sizeof(small))
        return arena_copy(arena, small, size);

    char *text = arena_alloc(arena, size + 1);
    va_start(args, format);
    vsnprintf(text, size + 1, format, args);
    va_end(args);
    return text;
}

/* The capacity is implied: an array is full when its count is a power of two. */
void *arena_make_room(struct arena *arena, void *items, size_t count, size_t item_size)
{
    if (count == 0)
        return arena_alloc(arena, FIRST_ITEMS * item_size);
    if (count < FIRST_ITEMS || !powerof2(count))
        return items;
    return memcpy(arena_alloc(arena, 2 * count * item_size), items, count * item_size);
}
