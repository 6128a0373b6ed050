/* Compiler annotations and small macros that every module uses. */
#ifndef TARN_BASE_MACROS_H
#define TARN_BASE_MACROS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN and MAX */

/* Marks a result that reports failure: ignoring it does not compile. */
#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The struct that a member is part of. A pointer of the wrong type does not compile. */
#define CONTAINER_OF(pointer, type, member)                                                        \
    ((type *)((char *)(const __typeof__(((type *)0)->member) *){pointer} - offsetof(type, member)))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

typedef __int128 int128;
typedef unsigned __int128 uint128;

/*
 * Builds a file into the binary as the string `name`. The path starts at the project's root.
 * The name is global because link-time optimization may move its users to another object.
 */
#define EMBED_TEXT(name, path)                                                                     \
    __asm__(".pushsection .rodata\n.globl " #name "\n" #name ": .incbin \"" path "\"\n"            \
            ".byte 0\n.popsection");                                                               \
    extern const char(name)[] __attribute__((visibility("hidden")))

#endif
