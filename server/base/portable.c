#include "base/portable.h"

enum {
    COOKIE_WITHOUT_RUNS = 12346,
    COOKIE_WITH_RUNS = 12347,
    OFFSETS_FROM = 4, /* containers, in a bitmap with runs */
    ARRAY_MAX = 4096,
    SPAN = 1 << 16, /* of a container */
};

struct reader {
    struct bytes rest;
    int64_t limit;
    portable_visitor *visit;
    void *argument;
};

static uint32_t word_at(struct bytes words, size_t index)
{
    struct bytes word = bytes_skip(words, 2 * index);

    return word.size < 2 ? 0 : word.data[0] | (uint32_t)word.data[1] << 8;
}

static bool bit_at(struct bytes bits, size_t index)
{
    return index / 8 < bits.size && bits.data[index / 8] >> index % 8 & 1;
}

static bool emit(const struct reader *r, uint32_t key, uint32_t start, uint32_t count)
{
    if (start + count > SPAN || (int64_t)key * SPAN + start + count > r->limit)
        return false;
    r->visit(r->argument, key * SPAN + start, count);
    return true;
}

static bool read_container(struct reader *r, uint32_t key, size_t members, bool has_runs)
{
    struct bytes body;
    bool ok;

    if (has_runs) {
        ok = bytes_take(&r->rest, 2, &body) &&
             bytes_take(&r->rest, (uint128)word_at(body, 0) * 4, &body);
        for (size_t i = 0; ok && i < body.size / 2; i += 2)
            ok = emit(r, key, word_at(body, i), word_at(body, i + 1) + 1);
    } else if (members <= ARRAY_MAX) {
        ok = bytes_take(&r->rest, (uint128)members * 2, &body);
        for (size_t i = 0; ok && i < members; i++)
            ok = emit(r, key, word_at(body, i), 1);
    } else {
        ok = bytes_take(&r->rest, SPAN / 8, &body);
        for (uint32_t i = 0; ok && i < SPAN; i++)
            ok = !bit_at(body, i) || emit(r, key, i, 1);
    }
    return ok;
}

bool portable_visit(struct bytes bytes, int64_t limit, portable_visitor *visit, void *argument)
{
    struct reader r = {bytes, limit, visit, argument};
    struct bytes head, run_flags = {0}, keys, offsets;
    size_t count;

    if (!bytes_take(&r.rest, 4, &head))
        return false;
    if (word_at(head, 0) == COOKIE_WITH_RUNS) {
        count = word_at(head, 1) + 1;
        if (!bytes_take(&r.rest, howmany(count, 8), &run_flags))
            return false;
    } else if (word_at(head, 0) == COOKIE_WITHOUT_RUNS && bytes_take(&r.rest, 4, &head)) {
        count = word_at(head, 0) | word_at(head, 1) << 16;
    } else {
        return false;
    }

    bool has_offsets = !run_flags.size || count >= OFFSETS_FROM;
    if (!bytes_take(&r.rest, (uint128)count * 4, &keys) ||
        (has_offsets && !bytes_take(&r.rest, keys.size, &offsets)))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!read_container(&r, word_at(keys, 2 * i), word_at(keys, 2 * i + 1) + 1,
                            bit_at(run_flags, i)))
            return false;
    return r.rest.size == 0;
}
