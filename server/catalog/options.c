#include "catalog/options.h"

#include <string.h>

#include "base/clock.h"

#define MIBS(count) ((count) * (int64_t)MIB)

const struct table_options default_table_options = {
    .inline_limit = MIBS(64),
    .file_size = MIBS(128),
    .retention = 7 * DAY_SECONDS,
};

const struct member *options_reader_members(struct arena *arena, struct options_reader *reader,
                                            const struct member *others)
{
    struct table_options *options = reader->options;
    const struct member own[] = {
        {"verify", .string = &reader->verify},
        {"inline_limit", .integer = &options->inline_limit, .max = MIBS(1024)},
        {"file_size", .integer = &options->file_size, .min = 16 * (int64_t)KIB, .max = MIBS(1024)},
        {"retention", .integer = &options->retention, .max = 36500 * DAY_SECONDS},
        {0},
    };
    struct member *all = NULL;
    size_t count = 0;

    for (; others->name; others++)
        *ARENA_PUSH(arena, all, count) = *others;
    for (size_t i = 0; i < COUNT_OF(own); i++)
        *ARENA_PUSH(arena, all, count) = own[i];
    return all;
}

bool options_reader_finish(const struct options_reader *reader, struct error *err)
{
    if (!reader->verify)
        return true;
    if (strcmp(reader->verify, "full") != 0 && strcmp(reader->verify, "footer") != 0)
        return fail(err, ERR_INVALID_REQUEST, "\"verify\" must be \"footer\" or \"full\"");
    reader->options->verify_rows = strcmp(reader->verify, "full") == 0;
    return true;
}

json_t *table_options_to_json(const struct table_options *options)
{
    json_t *json = json_object();

    json_object_set_new(json, "verify", json_string(options->verify_rows ? "full" : "footer"));
    json_object_set_new(json, "inline_limit", json_integer(options->inline_limit));
    json_object_set_new(json, "file_size", json_integer(options->file_size));
    json_object_set_new(json, "retention", json_integer(options->retention));
    return json;
}

/* It compares their JSON, so that a new option cannot be left out. */
bool table_options_equal(const struct table_options *a, const struct table_options *b)
{
    json_t *left = table_options_to_json(a), *right = table_options_to_json(b);
    bool are_equal = json_equal(left, right);

    json_decref(left);
    json_decref(right);
    return are_equal;
}
