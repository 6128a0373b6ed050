#include "write/clones.h"

#include "access/confirm.h"
#include "access/governors.h"
#include "metadata/clones.h"
#include "metadata/recount.h"
#include "transaction/operations.h"
#include "write/branches.h"
#include "write/define.h"

/* Each takes three of PostgreSQL's locks, of which its default settings hold about 10,000. */
enum { MAX_CLONES = 2000 };

static bool is_clone(const json_t *operation)
{
    return text_is(json_text_of(operation, "op"), "clone");
}

bool commit_has_clones(const struct commit_request *request)
{
    for (size_t i = 0; i < json_array_size(request->operations); i++)
        if (is_clone(json_array_get(request->operations, i)))
            return true;
    return false;
}

static bool check_count(size_t count, struct error *err)
{
    return count <= MAX_CLONES ||
           fail(err, ERR_TOO_LARGE, "at most %d tables can be cloned at once", MAX_CLONES);
}

static bool check_request(struct caller *caller, const struct commit_request *request,
                          struct error *err)
{
    bool is_alone =
        !request->lock && !request->unlocks && json_array_size(request->requirements) == 0;

    for (size_t i = 0; i < json_array_size(request->operations); i++)
        is_alone &= is_clone(json_array_get(request->operations, i));
    if (!is_alone)
        return fail(err, ERR_INVALID_REQUEST,
                    "a commit that clones can have no other operation, requirement or lock");
    if (!check_count(json_array_size(request->operations), err))
        return false;
    if (!caller_check_on_main(caller, "clone a table", err))
        return false;
    return commit_annotate(&(struct commit){0}, caller->arena, request->note.message,
                           request->note.labels, err);
}

static bool find_base(struct caller *caller, const struct table *source, struct point_spec spec,
                      int64_t *base, struct error *err)
{
    struct snapshot snapshot;
    struct point at;

    if (!history_point(&caller->db, caller->arena, source->lineage, spec, &at, err))
        return false;
    if (!history_snapshot(&caller->db, source->lineage, at, &snapshot, err))
        return false;
    *base = snapshot.is_head ? -1 : snapshot.version;
    return true;
}

static bool place(struct caller *caller, const char *to, struct new_clone *clone, struct error *err)
{
    struct namespace_info space;
    struct table_name name;

    if (!table_name_parse(caller->arena, to, &name, err))
        return false;
    caller_note_table(caller, name.text);
    if (!access_open_namespace(caller, name.space, PRIVILEGE_CREATE, &space, err))
        return false;
    clone->namespace_id = space.id;
    clone->name = name.table;
    return true;
}

static bool read_operation(struct caller *caller, json_t *json, struct new_clone *clone,
                           struct error *err)
{
    struct point_spec point = POINT_SPEC_NONE;
    const struct table *source;
    struct table_name name;
    const char *op, *to;

    if (!operation_read_head(caller->arena, &json, &op, &name, err))
        return false;
    if (!json_read(json,
                   MEMBERS({"to", .string = &to, .required = true}, POINT_MEMBERS(point),
                           {"detach", .boolean = &clone->is_detached}),
                   err))
        return false;
    if (!access_open_table(caller, &name, PRIVILEGE_SELECT, &source, err))
        return false;
    if (clone->is_detached && !governors_check_may_detach(caller, source, err))
        return false;
    clone->parent = source->lineage.id;
    return place(caller, to, clone, err) && find_base(caller, source, point, &clone->base, err);
}

static bool check_names_differ(struct arena *arena, const struct new_clones *clones,
                               struct error *err)
{
    json_t *taken = json_keep(arena, json_object());

    for (const struct new_clone *it = clones->items; it < clones->items + clones->count; it++) {
        const char *key = arena_printf(arena, "%d.%s", it->namespace_id, it->name.key);

        if (json_object_get(taken, key))
            return fail(err, ERR_ALREADY_EXISTS, "two clones cannot both be named \"%s\"",
                        it->name.text);
        json_object_set_new(taken, key, json_true());
    }
    return true;
}

/* The sources are locked once this has made the clones, so their access is confirmed last. */
static bool create(struct caller *caller, const struct new_clones *clones, int64_t *version,
                   struct error *err)
{
    if (!meta_create_clones(&caller->db, caller->principal->id, clones, version, err))
        return false;
    return meta_recount_forks_of(&caller->db, caller->arena, *version, err) &&
           access_confirm_opened(caller, err);
}

static bool commit_clones(struct write_context *context, const struct new_clones *clones,
                          struct pending_write *pending, struct error *err)
{
    struct arena *arena = context->caller->arena;
    int64_t version;
    json_t *replay;

    if (!write_begin_change(context, &replay, err))
        return false;
    *pending = (struct pending_write){.stage = WRITE_DONE, .result = replay, .is_replay = replay};
    if (replay)
        return true;
    if (!create(context->caller, clones, &version, err))
        return false;
    pending->result = commit_result_new(arena);
    for (size_t i = 0; i < clones->count; i++)
        json_array_append_new(json_object_get(pending->result, "results"), operation_result());
    pending_write_succeed(pending, version);
    return write_end_change(context, pending->result, err);
}

bool write_clones(struct write_context *context, const struct commit_request *request,
                  struct pending_write *pending, struct error *err)
{
    struct caller *caller = context->caller;
    struct new_clones clones = {.count = json_array_size(request->operations),
                                .message = request->note.message,
                                .labels = request->note.labels};

    if (caller->optimistic)
        return fail(err, ERR_UNCONFIRMED, "a clone needs fresh access");
    if (!check_request(caller, request, err))
        return false;
    clones.items = ARENA_ARRAY(caller->arena, struct new_clone, clones.count);
    for (size_t i = 0; i < clones.count; i++)
        if (!read_operation(caller, json_array_get(request->operations, i), &clones.items[i], err))
            return fail_within(err, "operations[%zu]", i);
    return check_names_differ(caller->arena, &clones, err) &&
           commit_clones(context, &clones, pending, err);
}

static bool open_or_create(struct caller *caller, struct name name, const char *store,
                           struct namespace_info *space, struct error *err)
{
    const struct namespace_spec spec = {name, .store = store, .is_for_clones = true};

    if (access_open_namespace(caller, name, PRIVILEGE_CREATE, space, err))
        return true;
    if (err->code != ERR_NOT_FOUND || !write_create_namespace(caller, spec, err))
        return false;
    return access_open_namespace(caller, name, PRIVILEGE_CREATE, space, err);
}

/* The grants on a namespace hold on its tables, but not on what governs those. */
static bool check_governed(struct caller *caller, int32_t lineage, bool detaches, struct error *err)
{
    const struct table *source;

    if (!access_open_lineage(caller, lineage, PRIVILEGE_SELECT, &source, err))
        return false;
    return !detaches || governors_check_may_detach(caller, source, err);
}

static bool list_clones(struct caller *caller, const struct namespace_clone *asked, int32_t from,
                        int32_t to, struct new_clones *clones, struct error *err)
{
    struct clonable_table *tables;

    if (!meta_list_clonable(&caller->db, caller->arena, from, asked->version, &tables,
                            &clones->count, err))
        return false;
    if (!check_count(clones->count, err))
        return false;
    clones->items = ARENA_ARRAY(caller->arena, struct new_clone, clones->count);
    for (size_t i = 0; i < clones->count; i++) {
        const struct clonable_table *table = &tables[i];

        if (table->is_governed && !check_governed(caller, table->lineage, asked->detaches, err))
            return false;
        clones->items[i] =
            (struct new_clone){table->lineage, asked->version, to, table->name, asked->detaches};
    }
    return true;
}

bool write_clone_namespace(struct caller *caller, struct namespace_clone *clone, struct error *err)
{
    unsigned needed = PRIVILEGE_SELECT | (clone->detaches ? PRIVILEGE_BYPASS_POLICIES : 0);
    struct namespace_info from, to;
    struct new_clones clones = {0};

    if (!caller_check_on_main(caller, "clone a namespace", err))
        return false;
    if (clone->detaches && !caller_check_not_replaced(caller, err))
        return false;
    if (!access_open_namespace(caller, clone->from, needed, &from, err))
        return false;
    if (clone->tag && !write_find_namespace_tag(caller, from.id, clone->tag, &clone->version, err))
        return false;
    if (!open_or_create(caller, clone->to, from.store, &to, err))
        return false;
    if (!list_clones(caller, clone, from.id, to.id, &clones, err))
        return false;
    clone->table_count = clones.count;
    return clones.count == 0 || create(caller, &clones, &clone->made_in, err);
}
