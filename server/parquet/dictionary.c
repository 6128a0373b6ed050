#include "parquet/dictionary.h"

#include "parquet/page.h"

/* The table is open-addressed, and at most half full. Values chosen to collide make it give up. */
enum { MIN_SLOTS = 16, MAX_SLOTS = 1 << 16, MAX_PROBES = 64 };

struct dictionary_slot {
    uint32_t number; /* the value's index plus one, or 0 */
    uint32_t offset; /* of the value */
};

void dictionary_begin(struct dictionary *dictionary, size_t width, size_t count)
{
    size_t slots = MIN_SLOTS;

    while (slots < MIN(2 * count, MAX_SLOTS))
        slots *= 2;
    if (slots > dictionary->capacity) {
        dictionary->slots = ARENA_ARRAY(dictionary->values.arena, struct dictionary_slot, slots);
        dictionary->capacity = slots;
    }
    memset(dictionary->slots, 0, slots * sizeof(*dictionary->slots));
    buf_truncate(&dictionary->values, 0);
    dictionary->count = 0;
    dictionary->width = width;
    dictionary->slot_count = slots;
}

/* Fibonacci hashing, a word at a time. Only the high half is well mixed. */
static size_t hash_of(struct bytes value)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = 0, word;
    size_t done = 0;

    for (; done + sizeof(word) <= value.size; done += sizeof(word)) {
        memcpy(&word, value.data + done, sizeof(word));
        hash = (hash ^ word ^ word >> 32 ^ hash >> 29) * golden;
    }
    for (word = 0; done < value.size; done++)
        word = word << 8 | value.data[done];
    return (hash ^ word ^ hash >> 29) * golden >> 32;
}

/* `value` has its length before it, if it has one, so no other value begins with its bytes. */
static bool intern(struct dictionary *dictionary, struct bytes value, uint32_t *index)
{
    struct buf *values = &dictionary->values;
    size_t hash = hash_of(value);

    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        struct dictionary_slot *slot =
            &dictionary->slots[(hash + probe) & (dictionary->slot_count - 1)];

        if (slot->number == 0) {
            *slot = (struct dictionary_slot){(uint32_t)++dictionary->count, (uint32_t)values->size};
            buf_add(values, value);
        } else if (value.size > values->size - slot->offset ||
                   memcmp(values->data + slot->offset, value.data, value.size) != 0) {
            continue;
        }
        *index = slot->number - 1;
        return dictionary->count <= dictionary->slot_count / 2;
    }
    return false;
}

bool dictionary_add(struct dictionary *dictionary, struct bytes values, size_t max_size,
                    uint32_t *indexes)
{
    size_t old_count = dictionary->count, old_size = dictionary->values.size;
    struct bytes value;

    for (struct bytes before = values; plain_take(&values, dictionary->width, &value);
         before = values) {
        before.size -= values.size;
        if (!intern(dictionary, before, indexes++) || dictionary->values.size > max_size) {
            dictionary->count = old_count;
            buf_truncate(&dictionary->values, old_size);
            return false;
        }
    }
    return true;
}
