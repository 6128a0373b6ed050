#include "expr/column_edit.h"

#include <string.h>

static struct column *parent_of(const struct column *column)
{
    return (struct column *)column->parent;
}

/* The fields from `first` on have moved, so what they hold must learn where to. */
static void relink(struct column *parent, size_t first)
{
    for (struct column *field = parent->children + first; field < parent->children + parent->count;
         field++)
        for (size_t i = 0; i < field->count; i++)
            field->children[i].parent = field;
}

/* Also ends any sharing of the index with the tree that this one is a copy of. */
static void reserve(struct arena *arena, struct column *parent, size_t count)
{
    if (count <= parent->capacity)
        return;
    parent->capacity = 2 * count;
    parent->children = memcpy(ARENA_ARRAY(arena, struct column, parent->capacity), parent->children,
                              parent->count * sizeof(struct column));
    parent->by_name = memcpy(ARENA_ARRAY(arena, uint16_t, parent->capacity), parent->by_name,
                             parent->count * sizeof(uint16_t));
    relink(parent, 0);
}

/* Follows a move of the fields from `first` on. */
static void renumber(struct column *parent, size_t first, int step)
{
    uint16_t *positions = parent->by_name;

    for (size_t rank = 0, count = parent->count; first < count && rank < count; rank++)
        positions[rank] = (uint16_t)(positions[rank] + (positions[rank] >= first ? step : 0));
}

bool column_insert(struct arena *arena, struct column column, size_t place, struct error *err)
{
    struct column *parent = parent_of(&column);
    size_t rank = column_rank(parent, column.name.key), count = parent->count;

    if (column_child(parent, column.name.key))
        return column_refuse_twin(arena, &column, err);
    reserve(arena, parent, count + 1);
    renumber(parent, place, 1);
    memmove(parent->by_name + rank + 1, parent->by_name + rank, (count - rank) * sizeof(uint16_t));
    memmove(parent->children + place + 1, parent->children + place,
            (count - place) * sizeof(column));
    parent->by_name[rank] = (uint16_t)place;
    parent->children[place] = column;
    parent->count++;
    relink(parent, place);
    return true;
}

struct column column_remove(struct arena *arena, struct column *column)
{
    struct column *parent = parent_of(column), taken = *column;
    size_t place = column_position(column), rank = column_rank(parent, column->name.key);

    reserve(arena, parent, parent->count);
    renumber(parent, place + 1, -1);

    size_t count = --parent->count;
    memmove(parent->by_name + rank, parent->by_name + rank + 1, (count - rank) * sizeof(uint16_t));
    memmove(parent->children + place, parent->children + place + 1,
            (count - place) * sizeof(taken));
    relink(parent, place);
    return taken;
}

bool column_rename(struct arena *arena, struct column *column, struct name name, struct error *err)
{
    struct column *parent = parent_of(column);
    const struct column *twin = column_child(parent, name.key);
    size_t place = column_position(column), from = column_rank(parent, column->name.key),
           to = column_rank(parent, name.key);

    column->name = name;
    if (twin && twin != column)
        return column_refuse_twin(arena, column, err);
    reserve(arena, parent, parent->count);

    uint16_t *positions = parent->by_name;
    if (to > from)
        memmove(positions + from, positions + from + 1, (--to - from) * sizeof(uint16_t));
    else
        memmove(positions + to + 1, positions + to, (from - to) * sizeof(uint16_t));
    positions[to] = (uint16_t)place;
    return true;
}
