#include "cli/inputs.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cli/layout.h"
#include "cli/show.h"
#include "cli/spool.h"
#include "cli/walk.h"
#include "lib/files.h"

struct search {
    struct run *run;
    enum file_format asked; /* by --format */
    struct inputs *found;
};

bool input_is_converted(const struct input *input)
{
    return input->format != FORMAT_PARQUET || input->is_gzip;
}

static bool is_parquet(const char *path)
{
    return check_parquet(path, &(struct tarn_error){0});
}

static bool has_suffix(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot && !strchr(dot, '/');
}

static void add(struct search *search, struct input input)
{
    *ARENA_PUSH(search->run->arena, search->found->items, search->found->count) = input;
}

/* Parquet and Arrow show what they are. Text is guessed at only where it has no name to go by. */
static void settle_format(const struct search *search, struct glimpse glimpse, struct input *input)
{
    if (glimpse.format == FORMAT_PARQUET && is_parquet(input->path))
        input->format = FORMAT_PARQUET;
    else
        input->format = search->asked ? search->asked : format_of_name(input->label);
    input->is_guessed = !input->format && (input->is_pipe || glimpse.format == FORMAT_ARROW);
    if (input->is_guessed)
        input->format = glimpse.format;
    input->is_gzip = glimpse.is_gzip;
}

/* Empty input is an error, so that a failed export or pipe cannot empty a table. */
static bool add_named(struct search *search, const char *word, bool is_pipe)
{
    struct run *run = search->run;
    struct input input = {word, text_is(word, "-") ? "standard input" : word, .is_pipe = is_pipe};
    struct stat status;

    if (is_pipe && !spool(run, word, input.label, &input.path))
        return false;
    if (stat(input.path, &status) != 0)
        return usage_error(run, "%s: %m", input.label);

    struct glimpse glimpse = format_glimpse(input.path);
    input.size = status.st_size;
    settle_format(search, glimpse, &input);
    if (glimpse.is_blank)
        return usage_error(
            run, "%s is empty%s", input.label,
            input.format == FORMAT_JSON || input.is_guessed ? "; for no rows, write []" : "");
    if (!input.format && glimpse.format)
        return usage_error(
            run, "%s is not a whole Parquet file; if it is CSV or JSON, say so with --format",
            input.label);
    input.format = input.format ? input.format : FORMAT_PARQUET;
    add(search, input);
    return true;
}

/* Within a directory, what begins with . or _ is a writer's own, as _SUCCESS is. */
static bool is_hidden(const char *name)
{
    return *name == '.' || *name == '_';
}

static bool list_directory(struct run *run, char *path, struct inputs *listed)
{
    struct walk walk;

    if (!walk_tree(run, path, is_hidden, &walk))
        return false;
    for (const struct walked_file *file = walk.files; file < walk.files + walk.count; file++)
        *ARENA_PUSH(run->arena, listed->items, listed->count) = (struct input){
            .path = file->path,
            .label = file->path,
            .size = file->status.st_size,
            .depth = file->depth,
            .format = format_of_name(file->path),
            .is_pipe = !S_ISREG(file->status.st_mode),
        };
    return true;
}

/* Beside Parquet files, a CSV or JSON file is a summary or a note, and not more rows. */
static bool is_for_parquet(const struct inputs *listed)
{
    bool has_other = false;

    for (const struct input *file = listed->items; file < listed->items + listed->count; file++) {
        if (file->format == FORMAT_PARQUET || (!has_suffix(file->path) && is_parquet(file->path)))
            return true;
        has_other |= file->format != FORMAT_UNKNOWN;
    }
    return !has_other;
}

/* Hive's files have no suffix, and Spark leaves an empty one for a task without rows. */
static bool is_wanted(enum file_format only, struct input *file)
{
    if (!has_suffix(file->path))
        file->format = only;
    if (!file->format || (only && file->format != only))
        return false;
    if (file->format == FORMAT_PARQUET)
        return true;
    if (file->is_pipe)
        return false;

    struct glimpse glimpse = format_glimpse(file->path);
    file->is_gzip = glimpse.is_gzip;
    return !glimpse.is_blank;
}

static bool add_directory(struct search *search, char *path)
{
    struct run *run = search->run;
    enum file_format only = search->asked;
    struct inputs listed = {0};

    if (!list_directory(run, path, &listed))
        return false;
    if (!only && is_for_parquet(&listed))
        only = FORMAT_PARQUET;
    for (size_t i = 0; i < listed.count; i++)
        if (is_wanted(only, &listed.items[i]))
            add(search, listed.items[i]);
        else
            show_note(run, arena_printf(run->arena, "passing over %s", listed.items[i].path));
    return true;
}

static bool add_word(struct search *search, char *word)
{
    struct stat status;

    if (text_is(word, "-"))
        return add_named(search, word, true);
    if (stat(word, &status) != 0)
        return usage_error(search->run, "%s: %m", word);
    if (S_ISDIR(status.st_mode))
        return add_directory(search, word);
    return add_named(search, word, !S_ISREG(status.st_mode));
}

static bool check_layout(struct run *run, const struct inputs *inputs)
{
    struct found_file *files = ARENA_ARRAY(run->arena, struct found_file, inputs->count);
    size_t count = 0;

    for (const struct input *input = inputs->items; input < inputs->items + inputs->count; input++)
        if (!input->is_pipe)
            files[count++] =
                (struct found_file){input->path, input->depth, input_is_converted(input)};
    return layout_check_formats(run, files, count) &&
           layout_check_partitions(run, request_table_path(run, ""), files, count);
}

bool inputs_gather(struct run *run, struct inputs *inputs)
{
    const cJSON *words = take_value(run, "files"), *word;
    const char *format = cJSON_GetStringValue(take_value(run, "format"));
    struct search search = {run, format ? format_named(format) : FORMAT_UNKNOWN, inputs};

    if (format && !search.asked)
        return usage_error(run, "--format is csv, tsv, json, arrow or parquet, not \"%s\"", format);
    if (!words && !add_named(&search, "-", true))
        return false;
    cJSON_ArrayForEach (word, words)
        if (!add_word(&search, word->valuestring))
            return false;
    if (inputs->count == 0)
        return usage_error(run, "there is no %s file there",
                           format ? format : "Parquet, CSV, JSON or Arrow");
    return cJSON_IsTrue(take_value(run, "as_is")) || check_layout(run, inputs);
}
