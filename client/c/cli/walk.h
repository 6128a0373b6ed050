/* Walks a directory's tree for its files, through any links. */
#ifndef TARN_CLI_WALK_H
#define TARN_CLI_WALK_H

#include <sys/stat.h>

#include "cli/command.h"

/* Anything but a directory. */
struct walked_file {
    const char *path;
    size_t depth; /* 0 for the root itself */
    struct stat status;
};

struct walk {
    struct walked_file *files; /* by name, with part-9 before part-10 */
    size_t count;
};

/* Passes over each hidden name, with all below it. A broken link is an error. */
MUST_USE bool walk_tree(struct run *run, char *root, bool (*is_hidden)(const char *name),
                        struct walk *walk);

#endif
