#include "plan/row_choice.h"

/* The worker's own row groups are no larger. */
enum { STRIPE_ROWS = 1 << 17 };

struct chosen_group {
    struct row_range range;
    bool needs_patch, is_proved;
};

struct run_chooser {
    struct arena *arena;
    struct chosen_group *groups;
    size_t count;
    struct row_set left_out;
    int64_t stripe_rows;
    bool bridges; /* a patch also takes the groups between those of its stripe that need one */
};

static struct row_range range_of(const struct footer *base, size_t group)
{
    const struct row_group *found = &base->groups[group];

    return (struct row_range){found->first_row, found->first_row + found->rows};
}

struct row_set rows_of_groups(struct arena *arena, const struct footer *base,
                              struct group_matches groups)
{
    struct row_range *ranges = ARENA_ARRAY(arena, struct row_range, groups.count);

    for (size_t i = 0; i < groups.count; i++)
        ranges[i] = range_of(base, groups.items[i].group);
    return row_set_of(arena, ranges, groups.count);
}

/* The index after the last group of the run that begins with `first`. */
static size_t end_of_run(const struct run_chooser *chooser, size_t first)
{
    const struct chosen_group *groups = chooser->groups;
    int64_t stripe = groups[first].range.start / chooser->stripe_rows;
    size_t end = first + 1;

    if (!groups[first].needs_patch) {
        while (end < chooser->count && !groups[end].needs_patch &&
               groups[end].range.start == groups[end - 1].range.end)
            end++;
        return end;
    }
    for (size_t i = end;
         i < chooser->count && groups[i].range.start / chooser->stripe_rows == stripe; i++) {
        if (groups[i].needs_patch)
            end = i + 1;
        else if (!chooser->bridges)
            break;
    }
    return end;
}

static size_t count_patches(const struct run_chooser *chooser)
{
    size_t patches = 0;

    for (size_t first = 0; first < chooser->count; first = end_of_run(chooser, first))
        patches += chooser->groups[first].needs_patch;
    return patches;
}

static struct group_run run_of(const struct run_chooser *chooser, const struct chosen_group *groups,
                               size_t count)
{
    struct group_run run = {{groups->range.start, groups[count - 1].range.end},
                            groups->needs_patch};

    if (!run.needs_patch)
        return run;

    struct row_range *ranges = ARENA_ARRAY(chooser->arena, struct row_range, count);
    for (size_t i = 0; i < count; i++) {
        ranges[i] = groups[i].range;
        run.has_unproved |= !groups[i].is_proved;
    }
    run.rows =
        row_set_minus(chooser->arena, row_set_of(chooser->arena, ranges, count), chooser->left_out);
    return run;
}

struct group_runs choose_runs(struct arena *arena, const struct footer *base,
                              struct group_matches groups, struct row_set dead,
                              struct row_set left_out)
{
    struct run_chooser chooser = {.arena = arena,
                                  .groups = ARENA_ARRAY(arena, struct chosen_group, groups.count),
                                  .left_out = left_out,
                                  .stripe_rows = STRIPE_ROWS};
    struct group_runs runs = {0};

    for (const struct group_match *match = groups.items; match < groups.items + groups.count;
         match++) {
        struct row_range range = range_of(base, match->group);
        bool needs_patch = !match->is_proved || row_set_count_within(left_out, range) > 0;

        if (row_set_count_within(dead, range) < range.end - range.start)
            chooser.groups[chooser.count++] =
                (struct chosen_group){range, needs_patch, match->is_proved};
    }
    while (count_patches(&chooser) > MAX_PATCHES) {
        chooser.stripe_rows *= chooser.bridges ? 2 : 1;
        chooser.bridges = true;
    }
    for (size_t first = 0, end; first < chooser.count; first = end) {
        end = end_of_run(&chooser, first);
        *ARENA_PUSH(arena, runs.items, runs.count) =
            run_of(&chooser, &chooser.groups[first], end - first);
    }
    return runs;
}
