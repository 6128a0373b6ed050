/* Finds what compaction has to do in a table, at a cost that follows what has changed. */
#include "maintain/pass.h"

#include "access/policies.h"

/* How many files one pass looks at, and how many full ones it keeps in view for the next. */
enum { WINDOW = 1 << 16, MAX_FULL_IN_VIEW = WINDOW / 2 };

struct survey {
    struct layout layout;
    int64_t end, forced_below;
    struct surveyed_file *files;
    size_t count;
};

static bool find_layout(struct pass *pass, struct layout *layout, struct error *err)
{
    const struct schema *schema = pass->schema;

    *layout = (struct layout){pass->file_size};
    if (!policies_columns(&pass->db, pass->table, schema->root, &layout->sort_by,
                          &layout->sort_count, err))
        return false;
    layout->has_tenants = layout->sort_count > 0;
    for (size_t i = 0; i < schema->cluster_count; i++)
        *ARENA_PUSH(pass->arena, layout->sort_by, layout->sort_count) = schema->cluster_by[i];
    return true;
}

static bool read_surveyed_file(struct pass *pass, struct survey *survey, struct row *row,
                               struct error *err)
{
    const struct layout *layout = &survey->layout;
    struct surveyed_file *file = &survey->files[survey->count++];
    const struct mapping *mapping;

    file->ordinal = row_bigint(row);
    file->size = row_bigint(row);
    file->rows = row_bigint(row);
    file->live = row_bigint(row);
    file->is_inline = row_boolean(row);
    file->is_unreadable = row_boolean(row);
    file->level = row_integer(row);
    file->is_owned = row_boolean(row);
    file->lead = stats_find(row_bytea(row), layout->sort_count ? layout->sort_by[0]->id : 0);

    int32_t mapping_id = row_integer(row);
    file->awaits_measuring = row_boolean(row);
    file->is_forced = file->ordinal < survey->forced_below;
    if (!file->is_forced || file->is_inline)
        return true;
    if (!catalog_mapping(pass->backend->catalog, &pass->db, mapping_id, pass->arena, &mapping, err))
        return false;
    file->is_outdated = !mapping_is_plain(mapping->root, pass->schema->root);
    return true;
}

static bool take_survey(struct pass *pass, struct survey *survey, struct error *err)
{
    struct param table = param_integer(pass->table);
    struct row row;

    if (!find_layout(pass, &survey->layout, err) ||
        !db_query_row(&pass->db, "SELECT * FROM begin_survey($1, $2, $3)",
                      PARAMS(table, param_integer(pass->revision), param_integer(WINDOW)), &row,
                      err))
        return false;

    int64_t end = row_bigint(&row);
    survey->end = MIN(end, pass->head.next_ordinal);
    survey->forced_below = row_bigint(&row);
    if (!db_query(&pass->db,
                  "SELECT *, CASE WHEN stats = '' THEN EXISTS ("
                  " SELECT FROM files_to_measure($1, s.ordinal, s.ordinal + 1)) END"
                  " FROM survey_files($1, $2, $3, $4) s ORDER BY ordinal DESC",
                  PARAMS(table, param_bigint(pass->head.edits), param_bigint(survey->end),
                         param_integer(layout_mark(&survey->layout))),
                  &row, err))
        return false;
    survey->files = ARENA_ARRAY(pass->arena, struct surveyed_file, row_count(&row));
    while (row_next(&row))
        if (!read_surveyed_file(pass, survey, &row, err))
            return false;
    return true;
}

/* The files are newest first. A survey that an admin has reset meanwhile stays so. */
static bool save_survey(struct pass *pass, const struct survey *survey, struct error *err)
{
    struct param_array unsettled = param_array_new(pass->arena, SQL_BIGINT);
    size_t full = 0;

    for (const struct surveyed_file *file = survey->files; file < survey->files + survey->count;
         file++)
        if (!surveyed_file_is_settled(&survey->layout, file) &&
            (surveyed_file_is_small(&survey->layout, file) || full++ < MAX_FULL_IN_VIEW))
            param_array_add(&unsettled, param_bigint(file->ordinal));
    return db_query(&pass->db,
                    "UPDATE upkeep SET unsettled = $2, surveyed = $3, surveyed_edit = $4"
                    " WHERE table_id = $1 AND surveyed_under = $5",
                    PARAMS(param_integer(pass->table), param_array(&unsettled),
                           param_bigint(survey->end), param_bigint(pass->head.edits),
                           param_integer(pass->revision)),
                    NULL, err);
}

bool compact_table(struct pass *pass, struct error *err)
{
    struct survey survey = {0};
    struct rewrite *rewrites;

    if (!pass->head.exists)
        return true;
    if (!take_survey(pass, &survey, err) || !save_survey(pass, &survey, err))
        return false;
    pass->has_more |= survey.end < pass->head.next_ordinal;

    size_t count =
        choose_rewrites(pass->arena, &survey.layout, survey.files, survey.count, &rewrites);
    for (size_t i = 0; i < count && !pass_is_over(pass); i++)
        if (!compact_files(pass, &survey.layout, &rewrites[i], err))
            return false;
    return true;
}
