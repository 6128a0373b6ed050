#include "base/row_selection.h"

static uint8_t bit_of(int64_t row)
{
    return (uint8_t)(0x80 >> row % 8);
}

void row_selection_set(uint8_t *selection, int64_t row)
{
    selection[row / 8] |= bit_of(row);
}

bool row_selection_has(struct bytes selection, int64_t row)
{
    return (size_t)row / 8 < selection.size && selection.data[row / 8] & bit_of(row);
}

bool row_selection_take(uint8_t *selection, int64_t row)
{
    bool was_set = selection[row / 8] & bit_of(row);

    selection[row / 8] &= (uint8_t)~bit_of(row);
    return was_set;
}

struct bytes row_selection_within(struct arena *arena, struct bytes chosen, struct bytes selection)
{
    if (!chosen.data)
        return selection;

    uint8_t *both = arena_alloc(arena, chosen.size);
    for (size_t i = 0; i < MIN(chosen.size, selection.size); i++)
        both[i] = chosen.data[i] & selection.data[i];
    return (struct bytes){both, chosen.size};
}
