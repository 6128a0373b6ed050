#include "parquet/regroup.h"

#include <assert.h>

#include "base/activity.h"
#include "base/files.h"
#include "parquet/bound.h"
#include "parquet/chunk_writer.h"
#include "parquet/footer_write.h"

/* Each level of nesting can add two definition levels. */
enum { MAX_LEVELS = 2 * SCHEMA_MAX_DEPTH + 2, NO_LEVEL = UINT8_MAX };

/* No writer has a wider decimal than 256 bits. */
enum { MAX_DECIMAL_BYTES = 32 };

struct regrouper {
    const struct footer *shape;
    struct footer_writer footer;
    struct chunk_writer *writer;
    struct buf out; /* what has not been written yet */
    int64_t size;   /* of the file, with that */
};

/* For each definition level in the worker's file, the one that means the same in the shape. */
struct level_map {
    uint8_t levels[MAX_LEVELS];
};

struct group_sizes group_sizes_of(struct arena *arena, const struct footer *footer)
{
    struct group_sizes sizes = {ARENA_ARRAY(arena, int64_t, footer->group_count),
                                footer->group_count};

    for (size_t i = 0; i < sizes.count; i++)
        sizes.items[i] = footer->groups[i].rows;
    return sizes;
}

struct regrouper *regrouper_new(struct arena *arena, struct regroup_format format)
{
    struct regrouper *regrouper = ARENA_NEW(arena, struct regrouper);

    regrouper->shape = format.shape;
    regrouper->footer = footer_writer_begin(arena, format.shape, format.names);
    regrouper->footer.grouped_by = format.grouped_by;
    regrouper->out.arena = arena;
    regrouper->writer =
        chunk_writer_new(arena, format.is_dense ? CODEC_ZSTD : CODEC_SNAPPY, &regrouper->out);
    buf_text(&regrouper->out, PARQUET_MAGIC);
    buf_add(&regrouper->out, format.preamble);
    regrouper->size = (int64_t)regrouper->out.size;
    return regrouper;
}

/* Fills in the maps of the leaves below a field. `map` has the levels that its parents add. */
static void map_levels(const struct field *from, const struct field *to, struct level_map map,
                       uint8_t from_level, uint8_t to_level, struct level_map *maps)
{
    assert(from->count == to->count && from_level + 2 < MAX_LEVELS);
    if (from->nullable)
        map.levels[from_level++] = to->nullable ? to_level : NO_LEVEL; /* it is NULL */
    to_level += to->nullable;
    if (from->type.kind == TYPE_LIST || from->type.kind == TYPE_MAP)
        map.levels[from_level++] = to_level++; /* it is empty */
    if (from->count == 0) {
        map.levels[from_level] = to_level;
        maps[to->leaf] = map;
    }
    for (size_t i = 0; i < from->count; i++)
        map_levels(&from->children[i], &to->children[i], map, from_level, to_level, maps);
}

/* Writers differ in a decimal's physical type. In bytes it is big-endian. */
static bool convert_decimal(const struct leaf *from, const struct leaf *to, uint8_t *room,
                            struct bytes *value)
{
    bool is_big_endian = to->element->physical >= PHYSICAL_BYTE_ARRAY;
    size_t width = plain_width(to->element), size = width ? width : sizeof(int128);
    struct value decimal;

    if (size > MAX_DECIMAL_BYTES || !bound_decode(from, *value, &decimal))
        return false;
    for (size_t i = 0; i < size; i++)
        room[is_big_endian ? size - 1 - i : i] = (uint8_t)(decimal.ordinal >> MIN(8 * i, 127));
    *value = (struct bytes){room, size};
    return true;
}

static bool flush(struct regrouper *regrouper, int fd, struct error *err)
{
    if (!fd_write_all(fd, buf_bytes(&regrouper->out)))
        return fail_errno(err, "cannot write a scratch file");
    buf_truncate(&regrouper->out, 0);
    return activity_check(activity_current(), err);
}

static bool misfit(struct error *err)
{
    return fail(err, ERR_UNREADABLE_FILE, "it does not hold the rows that its footer describes");
}

static bool copy_entries(struct regrouper *regrouper, struct leaf_reader *reader,
                         const struct leaf *leaf, const struct level_map *map, int64_t rows, int fd,
                         struct error *err)
{
    size_t width = plain_width(leaf->element);
    bool converts =
        leaf->field->type.kind == TYPE_DECIMAL &&
        (leaf->element->physical != reader->leaf->element->physical || width != reader->width);
    uint8_t room[MAX_DECIMAL_BYTES];

    for (; reader->has_entry && (rows > 0 || reader->entry.repetition > 0);
         leaf_reader_next(reader)) {
        struct entry *entry = &reader->entry;

        rows -= entry->repetition == 0;
        entry->definition = map->levels[entry->definition];
        if (entry->definition == NO_LEVEL)
            return misfit(err);
        if (entry->definition == leaf->max_definition) {
            if (converts && !convert_decimal(reader->leaf, leaf, room, &entry->value))
                return misfit(err);
            if (width > 0 && entry->value.size != width)
                return misfit(err);
        }
        chunk_writer_add(regrouper->writer, entry);
        if (regrouper->out.size >= MIB && !flush(regrouper, fd, err))
            return false;
    }
    return (rows == 0 && !reader->is_damaged) || misfit(err);
}

static bool add_group(struct regrouper *regrouper, struct arena *arena, struct leaf_reader *readers,
                      const struct level_map *maps, int64_t rows, int fd, struct error *err)
{
    const struct footer *shape = regrouper->shape;
    struct chunk *chunks = ARENA_ARRAY(arena, struct chunk, shape->leaf_count);

    assert(rows > 0);
    for (size_t i = 0; i < shape->leaf_count; i++) {
        chunk_writer_begin(regrouper->writer, &shape->leaves[i], rows, regrouper->size);
        if (!copy_entries(regrouper, &readers[i], &shape->leaves[i], &maps[i], rows, fd, err))
            return false;
        chunks[i] = chunk_writer_end(regrouper->writer, arena);
        regrouper->size += chunks[i].size;
    }
    footer_writer_add(&regrouper->footer, chunks, rows);
    if (regrouper->footer.groups.size > FOOTER_MAX_BYTES - MIB)
        return fail(err, ERR_TOO_LARGE, "the file would need a footer of over %zu MiB",
                    FOOTER_MAX_BYTES / MIB);
    return true;
}

static bool add_groups(struct regrouper *regrouper, struct arena *arena,
                       const struct written_file *file, struct group_sizes sizes, int fd,
                       struct error *err)
{
    const struct footer *shape = regrouper->shape;
    struct leaf_reader *readers = leaf_readers_new(arena, file->bytes, &file->footer);
    struct level_map *maps = ARENA_ARRAY(arena, struct level_map, shape->leaf_count);
    struct arena *group_arena = arena_child(arena);

    assert(file->footer.leaf_count == shape->leaf_count);
    map_levels(file->footer.root, shape->root, (struct level_map){0}, 0, 0, maps);
    for (size_t i = 0; i < shape->leaf_count; i++)
        leaf_reader_next(&readers[i]);
    for (size_t i = 0; i < sizes.count; i++) {
        arena_reset(group_arena);
        if (!add_group(regrouper, group_arena, readers, maps, sizes.items[i], fd, err))
            return false;
    }
    for (size_t i = 0; i < shape->leaf_count; i++)
        if (readers[i].has_entry)
            return misfit(err);
    return flush(regrouper, fd, err);
}

bool regrouper_add(struct regrouper *regrouper, const struct written_file *file,
                   struct group_sizes sizes, int fd, struct error *err)
{
    struct arena *scratch = arena_new();
    bool ok = add_groups(regrouper, scratch, file, sizes, fd, err);

    arena_free(scratch);
    return ok;
}

bool regrouper_end(struct regrouper *regrouper, int fd, struct error *err)
{
    buf_add(&regrouper->out, footer_writer_end(&regrouper->footer));
    return flush(regrouper, fd, err);
}
