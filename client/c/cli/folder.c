#include "cli/folder.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/layout.h"
#include "cli/show.h"
#include "cli/walk.h"

#define BUCKET_SCHEME "s3://"

static enum file_format format_of(const char *name)
{
    /* Hive and Athena give their files no suffix. */
    enum file_format format = strchr(basename(name), '.') ? format_of_name(name) : FORMAT_PARQUET;

    return format == FORMAT_JSON || format == FORMAT_ARROW ? FORMAT_UNKNOWN : format;
}

/* A writer's own, as _SUCCESS is. But a column's name may begin with an underscore. */
static bool is_hidden(const char *name)
{
    return *name == '.' || (*name == '_' && name[strcspn(name, "=/")] != '=');
}

static bool add_file(struct run *run, struct folder *folder, struct folder_file file)
{
    enum file_format format = format_of(file.name);

    if (!format || file.size == 0) {
        show_note(run, arena_printf(run->arena, "passing over %s", file.location));
        return true;
    }
    if (folder->format && format != folder->format)
        return usage_error(run, "%s and %s differ in format; import one format from a folder",
                           folder->files[0].location, file.location);
    folder->format = format;
    *ARENA_PUSH(run->arena, folder->files, folder->count) = file;
    return true;
}

static const char *time_of(struct arena *arena, const struct stat *status)
{
    return arena_printf(arena, "%020lld.%09ld", (long long)status->st_mtim.tv_sec,
                        status->st_mtim.tv_nsec);
}

static bool is_data_name(const char *name)
{
    for (const char *slash; !is_hidden(name); name = slash + 1)
        if (!(slash = strchr(name, '/')))
            return *name && fnmatch("*_$folder$", name, 0) != 0; /* these two stand for folders */
    return false;
}

/* A link such as `latest` may lead to a file that the folder also has under its own name. */
static bool check_once(struct run *run, const struct folder *folder, const struct folder_file *file)
{
    char real[PATH_MAX];
    size_t size = strlen(folder->location);

    if (!realpath(file->location, real))
        return usage_error(run, "%s: %m", file->location);
    if (strncmp(real, folder->location, size) != 0 || real[size] != '/')
        return true;

    const char *own = real + size + 1;
    if (strcmp(own, file->name) == 0 || !is_data_name(own) || !format_of(own))
        return true;
    return usage_error(run, "%s is a link to %s, whose rows would be imported twice",
                       file->location, own);
}

static bool take_file(struct run *run, const char *root, const struct walked_file *file,
                      struct folder *folder)
{
    const char *name = file->path + strlen(root), *time = time_of(run->arena, &file->status);

    if (file->depth == 0)
        return usage_error(run, "%s is no directory; tarn append takes single files", file->path);
    return add_file(run, folder,
                    (struct folder_file){file->path, name + strspn(name, "/"), file->status.st_size,
                                         time, time});
}

static bool list_directory(struct run *run, const char *source, struct folder *folder)
{
    char *root = layout_absolute_path(run->arena, source);
    struct walk walk;

    folder->location = realpath(source, arena_alloc(run->arena, PATH_MAX));
    if (!folder->location)
        return usage_error(run, "%s: %m", source);
    if (!walk_tree(run, root, is_hidden, &walk))
        return false;
    for (size_t i = 0; i < walk.count; i++)
        if (!take_file(run, root, &walk.files[i], folder))
            return false;

    struct found_file *found = ARENA_ARRAY(run->arena, struct found_file, folder->count);
    for (size_t i = 0; i < folder->count; i++) {
        found[i].path = folder->files[i].location;
        if (!check_once(run, folder, &folder->files[i]))
            return false;
    }
    return layout_check_formats(run, found, folder->count);
}

bool folder_check_unchanged(struct run *run, const struct folder_file *file)
{
    struct stat status;

    if (stat(file->location, &status) != 0)
        return usage_error(run, "%s: %m", file->location);
    if (status.st_size != file->size || strcmp(time_of(run->arena, &status), file->stamp) != 0)
        return usage_error(run, "%s changed while it was being imported; try again",
                           file->location);
    return true;
}

/* With no `folder`, it is only checked for the marks of a table format. */
static bool take_object(struct run *run, const cJSON *object, struct folder *folder)
{
    const char *location = text_of(object, "location");
    bool is_data = folder && is_data_name(location + strlen(folder->location));

    if (!layout_check_object(run, location, is_data))
        return false;
    if (!is_data)
        return true;
    location = arena_strdup(run->arena, location);
    return add_file(run, folder,
                    (struct folder_file){
                        .location = location,
                        .name = location + strlen(folder->location),
                        .size = (int64_t)cJSON_GetNumberValue(cJSON_GetObjectItem(object, "size")),
                        .modified = arena_strdup(run->arena, text_of(object, "modified_at")),
                        .stamp = arena_strdup(run->arena, text_of(object, "etag"))});
}

static bool list_objects(struct run *run, const char *location, struct folder *folder)
{
    struct run paging = *run; /* so that only one page is in memory */
    const char *cursor = NULL;
    bool ok = true;

    paging.arena = arena_child(run->arena);
    do {
        const cJSON *object;
        cJSON *page;

        arena_reset(paging.arena);
        paging.values = run_keep(&paging, cJSON_CreateObject());
        cJSON_AddStringToObject(paging.values, "folder", location);
        if (cursor)
            cJSON_AddStringToObject(paging.values, "cursor", cursor);
        if (!request_json(&paging, "GET", request_path(&paging, "/v1/imports/objects", true), NULL,
                          &page)) {
            run->error = paging.error;
            return false;
        }
        cJSON_ArrayForEach (object, cJSON_GetObjectItem(page, "objects"))
            ok = ok && take_object(run, object, folder);
        cursor = text_of(page, "next") ? arena_strdup(run->arena, text_of(page, "next")) : NULL;
    } while (ok && cursor);
    return ok;
}

/* A table's log may lie above the folder. It is looked for as far up as the caller may list. */
static bool check_above(struct run *run, const char *location)
{
    char *root = arena_strdup(run->arena, location), *names = root + strlen(BUCKET_SCHEME);

    *strrchr(names, '/') = '\0';
    for (char *slash; (slash = strrchr(names, '/'));) {
        *slash = '\0';
        for (const char *const *log = layout_log_folders; *log; log++)
            if (!list_objects(run, arena_printf(run->arena, "%s/%s/", root, *log), NULL))
                return strcmp(run->error.code, "forbidden") == 0;
    }
    return true;
}

static bool list_bucket(struct run *run, const char *source, struct folder *folder)
{
    folder->location =
        arena_printf(run->arena, "%s%s", source, source[strlen(source) - 1] == '/' ? "" : "/");
    return list_objects(run, folder->location, folder) && check_above(run, folder->location);
}

static int by_age(const void *a, const void *b)
{
    const struct folder_file *one = a, *other = b;
    int order = strcmp(one->modified, other->modified);

    return order ? order : strcmp(one->name, other->name);
}

bool folder_list(struct run *run, const char *source, struct folder *folder)
{
    *folder =
        (struct folder){.is_in_bucket = bytes_start_with(bytes_of_text(source), BUCKET_SCHEME)};
    if (!(folder->is_in_bucket ? list_bucket : list_directory)(run, source, folder))
        return false;
    if (folder->count == 0)
        return usage_error(run, "there is no Parquet or CSV file in %s", source);
    qsort(folder->files, folder->count, sizeof(*folder->files), by_age);
    return true;
}
