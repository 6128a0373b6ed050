/* A table's options as the API has them: their names, limits and defaults. */
#ifndef TARN_CATALOG_OPTIONS_H
#define TARN_CATALOG_OPTIONS_H

#include "metadata/tables.h"

extern const struct table_options default_table_options;

/* Reads options from a JSON object. Those that it lacks keep their values. */
struct options_reader {
    struct table_options *options;
    const char *verify; /* starts NULL */
};

/* Gives `others` followed by the options, for json_read. Then call options_reader_finish. */
const struct member *options_reader_members(struct arena *arena, struct options_reader *reader,
                                            const struct member *others);
MUST_USE bool options_reader_finish(const struct options_reader *reader, struct error *err);

/* A new reference. */
json_t *table_options_to_json(const struct table_options *options);
bool table_options_equal(const struct table_options *a, const struct table_options *b);

#endif
