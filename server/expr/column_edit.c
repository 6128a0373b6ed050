#include "expr/column_edit.h"

#include <assert.h>
#include <string.h>

/* The tree is the caller's own copy, so it may be changed through the link to the parent. */
static struct column *parent_of(const struct column *column)
{
    return (struct column *)column->parent;
}

/* The fields from `first` on have moved, so their children need new links to them. */
static void relink(struct column *parent, size_t first)
{
    for (size_t position = first; position < parent->count; position++) {
        struct column *field = &parent->children[position];

        for (size_t i = 0; i < field->count; i++)
            field->children[i].parent = field;
    }
}

/* Makes room for so many fields. A copy shares `by_name` with its original until the first call. */
static void reserve(struct arena *arena, struct column *parent, size_t count)
{
    if (count <= parent->capacity)
        return;
    parent->capacity = 2 * count;

    struct column *children = ARENA_ARRAY(arena, struct column, parent->capacity);
    uint16_t *by_name = ARENA_ARRAY(arena, uint16_t, parent->capacity);
    memcpy(children, parent->children, parent->count * sizeof(*children));
    memcpy(by_name, parent->by_name, parent->count * sizeof(*by_name));
    parent->children = children;
    parent->by_name = by_name;
    relink(parent, 0);
}

/* Updates `by_name` for a move of the fields from `first` on, by `step` positions. */
static void renumber(struct column *parent, size_t first, int step)
{
    uint16_t *positions = parent->by_name;
    size_t count = parent->count;

    if (first >= count)
        return;
    for (size_t rank = 0; rank < count; rank++)
        positions[rank] = (uint16_t)(positions[rank] + (positions[rank] >= first ? step : 0));
}

bool column_insert(struct arena *arena, struct column column, size_t position, struct error *err)
{
    struct column *parent = parent_of(&column);
    size_t rank = column_rank(parent, column.name.key), count = parent->count;

    assert(position <= count);
    if (column_child(parent, column.name.key))
        return column_refuse_duplicate(arena, &column, err);
    reserve(arena, parent, count + 1);
    renumber(parent, position, 1);
    memmove(parent->by_name + rank + 1, parent->by_name + rank, (count - rank) * sizeof(uint16_t));
    memmove(parent->children + position + 1, parent->children + position,
            (count - position) * sizeof(column));
    parent->by_name[rank] = (uint16_t)position;
    parent->children[position] = column;
    parent->count++;
    relink(parent, position);
    return true;
}

struct column column_remove(struct arena *arena, struct column *column)
{
    struct column *parent = parent_of(column), removed = *column;
    size_t position = column_position(column), rank = column_rank(parent, column->name.key);

    reserve(arena, parent, parent->count);
    renumber(parent, position + 1, -1);

    size_t count = --parent->count;
    memmove(parent->by_name + rank, parent->by_name + rank + 1, (count - rank) * sizeof(uint16_t));
    memmove(parent->children + position, parent->children + position + 1,
            (count - position) * sizeof(removed));
    relink(parent, position);
    return removed;
}

bool column_rename(struct arena *arena, struct column *column, struct name name, struct error *err)
{
    struct column *parent = parent_of(column);
    const struct column *namesake = column_child(parent, name.key);
    size_t position = column_position(column);
    size_t from = column_rank(parent, column->name.key), to = column_rank(parent, name.key);

    column->name = name;
    if (namesake && namesake != column)
        return column_refuse_duplicate(arena, column, err);
    reserve(arena, parent, parent->count);

    uint16_t *positions = parent->by_name;
    if (to > from) {
        to--; /* the rank of the new name counted the old one */
        memmove(positions + from, positions + from + 1, (to - from) * sizeof(uint16_t));
    } else {
        memmove(positions + to + 1, positions + to, (from - to) * sizeof(uint16_t));
    }
    positions[to] = (uint16_t)position;
    return true;
}
