#include "parquet/pandas.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/json_exact.h"
#include "expr/column.h"

#define MEMBER_MAX_BYTES (256 * KIB)

static bool is_string(const json_t *value, const char *text)
{
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

static bool read_integer(struct arena *arena, const json_t *object, const char *key,
                         int64_t *number)
{
    const char *text = json_exact_number(arena, json_object_get(object, key));
    char *end;

    if (!text)
        return false;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return errno == 0 && *end == '\0';
}

static bool has_field(struct arena *arena, const struct field *root, const struct name *name)
{
    for (size_t i = 0; i < root->count; i++)
        if (strcmp(text_fold(arena, root->children[i].name), name->key) == 0)
            return true;
    return false;
}

/* Whether Python's range(start, stop, step) has exactly `count` members. */
static bool range_has(const struct field *range, int64_t stop, int64_t count)
{
    int128 last = range->start + (int128)(count - 1) * range->step, next = last + range->step;

    return range->step > 0 ? last < stop && stop <= next : next <= stop && stop < last;
}

/*
 * pandas writes an index of evenly spaced integers only as a note, with no column. False for any
 * other index, and for one without a name, which just numbers the rows.
 */
static bool read_range(struct arena *arena, const json_t *index, const struct field *root,
                       struct field *range, int64_t *stop)
{
    const char *label = json_string_value(json_object_get(index, "name"));
    struct error ignored;
    struct name name;

    if (!is_string(json_object_get(index, "kind"), "range") || !label)
        return false;
    if (!column_name_parse(arena, bytes_of_text(label), &name, &ignored))
        return false;
    if (has_field(arena, root, &name))
        return false;
    *range = (struct field){.name = name.text, .type.kind = TYPE_INT64, .form = FORM_RANGE};
    if (!read_integer(arena, index, "start", &range->start))
        return false;
    if (!read_integer(arena, index, "step", &range->step))
        return false;
    return read_integer(arena, index, "stop", stop);
}

static void add_range(struct arena *arena, const json_t *index, const struct layout *layout,
                      int64_t rows)
{
    struct field *root = layout->root, range;
    int64_t stop;

    if (!read_range(arena, index, root, &range, &stop))
        return;
    range.claims.values = rows;
    if (rows > 0 && range_has(&range, stop, rows)) {
        int128 last = range.start + (int128)(rows - 1) * range.step;

        range.claims.has_bounds = true;
        range.claims.min.ordinal = MIN(range.start, last);
        range.claims.max.ordinal = MAX(range.start, last);
    } else if (rows > 0 || (layout->leaf_count == 0 && range.start != stop)) {
        range.refusal = "was a pandas index, which the file keeps only as a range that does not"
                        " match its rows; call reset_index() on the frame before it is written";
    }
    root->children[root->count++] = range; /* the layout has room for it */
}

/* Labels that were numbers or tuples become those again, and then match no column's name. */
static bool has_text_labels(const json_t *levels)
{
    const json_t *type = json_object_get(json_array_get(levels, 0), "pandas_type");

    return json_array_size(levels) <= 1 &&
           (!type || is_string(type, "unicode") || is_string(type, "string"));
}

static json_t *set_of_strings(struct arena *arena, const json_t *array)
{
    json_t *set = json_keep(arena, json_object()), *item;
    size_t i;

    json_array_foreach (array, i, item)
        if (json_is_string(item))
            json_object_set(set, json_string_value(item), json_true());
    return set;
}

/* Most of the note describes the columns again, so only the member that is wanted is parsed. */
static const json_t *find_member(struct arena *arena, struct bytes json, const char *label)
{
    const uint8_t *found = json.size ? memmem(json.data, json.size, label, strlen(label)) : NULL;
    struct error ignored;
    json_t *value;

    if (!found)
        return NULL;
    json = bytes_skip(json, (size_t)(found - json.data) + strlen(label));
    json.size = MIN(json.size, MEMBER_MAX_BYTES);

    struct json_reader reader = json_reader_of(arena, json);
    if (reader.rest.size == 0 || !json_reader_take(&reader, arena, &value, &ignored))
        return NULL;
    return value;
}

void pandas_apply(struct arena *arena, struct bytes json, const struct layout *layout, int64_t rows)
{
    const json_t *levels = find_member(arena, json, "\"index_columns\":");
    const json_t *index_fields = set_of_strings(arena, levels);
    bool is_relabelled = !has_text_labels(find_member(arena, json, "\"column_indexes\":"));
    struct field *root = layout->root;

    /* A reader that makes a frame moves an index out of the columns. */
    for (size_t i = 0; i < root->count; i++)
        if (is_relabelled || json_object_get(index_fields, root->children[i].name))
            field_mark_ambiguous(&root->children[i]);
    if (json_array_size(levels) == 1)
        add_range(arena, json_array_get(levels, 0), layout, rows);
}
