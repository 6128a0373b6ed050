#include "base/log.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

static const char *const level_names[] = {"info", "warning", "error"};
static enum log_level threshold = LOG_INFO;

bool log_set_level(const char *name)
{
    for (size_t level = 0; level < COUNT_OF(level_names); level++) {
        if (strcmp(name, level_names[level]) == 0) {
            threshold = (enum log_level)level;
            return true;
        }
    }
    return false;
}

struct log_field log_text(const char *name, const char *text)
{
    return (struct log_field){name, text};
}

struct log_field log_number(const char *name, int64_t number)
{
    return (struct log_field){name, .number = number, .is_number = true};
}

void log_fields(enum log_level level, const char *event, const struct log_field *fields)
{
    if (level < threshold)
        return;

    struct buf line = {.arena = arena_new()};
    buf_printf(&line, "{\"time\":\"%s\",\"level\":\"%s\",\"event\":\"%s\"",
               clock_format(line.arena, clock_now()), level_names[level], event);
    for (; fields->name; fields++) {
        if (!fields->is_number && !fields->text)
            continue;
        buf_text(&line, ",\"");
        buf_text(&line, fields->name);
        buf_text(&line, "\":");
        if (fields->is_number)
            buf_integer(&line, fields->number);
        else
            buf_json_string(&line, fields->text);
    }
    buf_text(&line, "}\n");
    fwrite(line.data, 1, line.size, stderr);
    arena_free(line.arena);
}
