#include "store/credentials.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/log.h"
#include "expr/moment.h"

#define FRESH_FOR SECOND
#define MAX_FILE_BYTES (256 * KIB)

enum part { ID, SECRET, TOKEN, EXPIRY, PART_COUNT };

/* In the environment and, whatever its case, in AWS's credentials file; and in its tools' JSON. */
static const struct {
    const char *variable, *member;
} names[PART_COUNT] = {
    [ID] = {"AWS_ACCESS_KEY_ID", "AccessKeyId"},
    [SECRET] = {"AWS_SECRET_ACCESS_KEY", "SecretAccessKey"},
    [TOKEN] = {"AWS_SESSION_TOKEN", "SessionToken"},
    [EXPIRY] = {"AWS_CREDENTIAL_EXPIRATION", "Expiration"},
};

struct credential_source {
    const char *path;
    pthread_mutex_t lock;
    struct arena *home; /* of `credentials`; NULL until some have been read */
    struct credentials credentials;
    int64_t read_at;
    bool is_refused;
};

/* A shell's variables may be in quotes, and no credential has one. */
static char *trim(char *text)
{
    static const char padding[] = " \t\r\"'";

    text += strspn(text, padding);
    for (size_t size = strlen(text); size && strchr(padding, text[size - 1]);)
        text[--size] = '\0';
    return text;
}

/* Lines before any [profile] count too, so a file of variables will do. */
static void read_profile(struct arena *arena, char *text, const char **parts)
{
    const char *profile = getenv("AWS_PROFILE");
    const char *heading = arena_printf(arena, "[%s]", profile && *profile ? profile : "default");
    bool is_ours = true;

    for (char *line; (line = strsep(&text, "\n"));) {
        const char *name = trim(strsep(&line, "="));

        if (bytes_start_with(bytes_of_text(name), "export "))
            name += strlen("export ");
        if (*name == '[')
            is_ours = strcmp(name, heading) == 0;
        for (size_t i = 0; i < PART_COUNT && is_ours && line; i++)
            if (strcasecmp(name, names[i].variable) == 0)
                parts[i] = trim(line);
    }
}

/* No error quotes the file. */
static bool read_file(struct arena *arena, const char *path, const char **parts, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char *text = arena_alloc(arena, MAX_FILE_BYTES + 1);
    json_t *json;

    if (!fd_done(fd, fd >= 0 && read(fd, text, MAX_FILE_BYTES) >= 0))
        return fail_errno(err, "cannot read %s", path);
    if (bytes_start_with(bytes_of_text(text), JSON_BYTE_ORDER_MARK))
        text += strlen(JSON_BYTE_ORDER_MARK);
    if (text[strspn(text, " \t\r\n")] != '{') {
        read_profile(arena, text, parts);
        return true;
    }
    if (!json_parse(arena, bytes_of_text(text), &json, err))
        return fail(err, ERR_INVALID_REQUEST, "%s is not valid JSON", path);
    for (size_t i = 0; i < PART_COUNT; i++)
        parts[i] = json_string_value(json_object_get(json, names[i].member));
    return true;
}

static bool load(struct arena *arena, const char *path, struct credentials *credentials,
                 struct error *err)
{
    const char *parts[PART_COUNT] = {0}, *where = path ? path : "the environment";
    struct moment expiry = {0};

    if (path && !read_file(arena, path, parts, err))
        return false;
    for (size_t i = 0; i < PART_COUNT; i++) {
        parts[i] = path ? parts[i] : getenv(names[i].variable);
        parts[i] = parts[i] && *parts[i] ? parts[i] : NULL;
        if (!parts[i] && i <= SECRET)
            return fail(err, ERR_INVALID_REQUEST, "%s has no %s for the store", where,
                        names[i].variable);
    }
    if (parts[EXPIRY] && (!moment_parse(parts[EXPIRY], &expiry) || !expiry.has_date))
        return fail(err, ERR_INVALID_REQUEST, "the expiration in %s is no ISO 8601 time", where);
    *credentials = (struct credentials){parts[ID], parts[SECRET], parts[TOKEN],
                                        (int64_t)(expiry.nanos / 1000)};
    return true;
}

static bool refresh(struct credential_source *source, struct error *err)
{
    struct arena *home = arena_new();
    bool loaded = load(home, source->path, &source->credentials, err);

    if (!loaded && source->home && !source->is_refused)
        log_event(LOG_WARNING, "credentials_refused", log_text("cause", err->detail));
    source->is_refused = !loaded;
    source->read_at = clock_monotonic();
    arena_free(loaded ? source->home : home);
    source->home = loaded ? home : source->home;
    return source->home != NULL;
}

bool credentials_get(struct credential_source *source, struct arena *arena,
                     struct credentials *credentials, struct error *err)
{
    const struct credentials *known = &source->credentials;

    pthread_mutex_lock(&source->lock);

    bool ok =
        (source->home && clock_monotonic() - source->read_at < FRESH_FOR) || refresh(source, err);
    if (ok)
        *credentials = (struct credentials){
            arena_strdup(arena, known->id), arena_strdup(arena, known->secret),
            known->token ? arena_strdup(arena, known->token) : NULL, known->expires_at};
    pthread_mutex_unlock(&source->lock);
    return ok &&
           (!credentials->expires_at || credentials->expires_at > clock_now() ||
            fail(err, ERR_UNAVAILABLE, "the daemon's credentials for the store have expired"));
}

static void forget(void *source)
{
    arena_free(((struct credential_source *)source)->home);
}

struct credential_source *credential_source_new(struct arena *arena, const char *path)
{
    struct credential_source *source = ARENA_NEW(arena, struct credential_source);

    source->path = path;
    pthread_mutex_init(&source->lock, NULL);
    arena_defer(arena, forget, source);
    return source;
}
