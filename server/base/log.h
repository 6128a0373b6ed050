/* One JSON object a line, on standard error. Safe on any thread. Never pass a secret. */
#ifndef TARN_BASE_LOG_H
#define TARN_BASE_LOG_H

#include "base/macros.h"

enum log_level { LOG_INFO, LOG_WARNING, LOG_ERROR };

struct log_field {
    const char *name, *text;
    int64_t number;
    bool is_number;
};

/* A field whose text is NULL is left out. */
struct log_field log_text(const char *name, const char *text);
struct log_field log_number(const char *name, int64_t number);

#define log_event(level, event, ...)                                                               \
    log_fields(level, event, (const struct log_field[]){__VA_ARGS__, {0}})
void log_fields(enum log_level level, const char *event, const struct log_field *fields);

/* Call before any thread starts. False if `name` is no level. */
MUST_USE bool log_set_level(const char *name);

#endif
