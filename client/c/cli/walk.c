#include "cli/walk.h"

#include <errno.h>
#include <fts.h>
#include <string.h>

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static bool visit(struct run *run, const FTSENT *entry, struct walk *walk)
{
    if (entry->fts_errno || entry->fts_info == FTS_SLNONE)
        return usage_error(run, "%s: %s", entry->fts_path,
                           strerror(entry->fts_errno ? entry->fts_errno : ENOENT));
    if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP && entry->fts_info != FTS_DC)
        *ARENA_PUSH(run->arena, walk->files, walk->count) = (struct walked_file){
            arena_strdup(run->arena, entry->fts_path), (size_t)entry->fts_level, *entry->fts_statp};
    return true;
}

bool walk_tree(struct run *run, char *root, bool (*is_hidden)(const char *name), struct walk *walk)
{
    FTS *tree = fts_open((char *[]){root, NULL}, FTS_LOGICAL, by_name);
    bool ok = true;

    *walk = (struct walk){0};
    if (!tree)
        return usage_error(run, "\"%s\": %m", root);
    for (FTSENT *entry; ok && (entry = fts_read(tree));)
        if (entry->fts_level > 0 && is_hidden(entry->fts_name))
            fts_set(tree, entry, FTS_SKIP);
        else
            ok = visit(run, entry, walk);
    fts_close(tree);
    return ok;
}
