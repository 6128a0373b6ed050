#include "target.h"

#include "expr/column_json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();

    fuzz_one(arena, (struct bytes){data, size}, arena_copy(arena, data, size));
    arena_free(arena);
    return 0;
}

const struct column *fuzz_schema(void)
{
    static const char *const columns[][2] = {
        {"b", "boolean"},
        {"i", "int8"},
        {"u", "uint64"},
        {"f", "float"},
        {"d", "decimal(38,10)"},
        {"s", "string"},
        {"x", "binary"},
        {"id", "uuid"},
        {"day", "date"},
        {"t", "time"},
        {"ts", "timestamp"},
        {"tz", "timestamptz_ns"},
        {"l", "list<double>"},
        {"m", "map<int32,struct<a:string>>"},
        {"r", "struct<a:int64,b:struct<c:double>>"},
    };
    static const struct column *schema;
    static struct arena *home;
    struct error err;

    if (!schema) {
        json_t *json = json_keep(home = arena_new(), json_array());

        for (size_t i = 0; i < COUNT_OF(columns); i++)
            json_array_append_new(
                json, json_pack("{s:s, s:s}", "name", columns[i][0], "type", columns[i][1]));
        REQUIRE(schema_from_json(home, json, SCHEMA_FROM_USER, &schema, &err));
    }
    return schema;
}
