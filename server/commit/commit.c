#include "commit/commit.h"

#include <string.h>

enum { MESSAGE_MAX_BYTES = 4096, MAX_LABELS = 64, LABEL_MAX_BYTES = 1024 };

bool commit_annotate(struct commit *commit, struct arena *arena, const char *message,
                     json_t *labels, struct error *err)
{
    const char *key;
    struct name name;
    json_t *value;

    if (message && strlen(message) > MESSAGE_MAX_BYTES)
        return fail(err, ERR_INVALID_REQUEST, "\"message\" is at most %d bytes long",
                    MESSAGE_MAX_BYTES);
    if (json_object_size(labels) > MAX_LABELS)
        return fail(err, ERR_INVALID_REQUEST, "\"labels\" holds at most %d", MAX_LABELS);
    json_object_foreach (labels, key, value) {
        if (!name_parse(arena, "a label", bytes_of_text(key), &name, err))
            return false;
        if (strchr(key, '='))
            return fail(err, ERR_INVALID_REQUEST, "the name of a label cannot hold \"=\"");
        if (!json_is_string(value) || json_string_length(value) > LABEL_MAX_BYTES)
            return fail(err, ERR_INVALID_REQUEST,
                        "the label \"%s\" must be a string of at most %d bytes", key,
                        LABEL_MAX_BYTES);
    }
    commit->message = message;
    commit->labels = labels;
    return true;
}
