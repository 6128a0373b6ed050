/*
 * Writes a zone map in the form in which it is stored, and reads it back. Pure. Add to this form,
 * and never change it:
 *
 *     varints: count, sorted_count, is_bytes
 *     the extent's and the frame's ends, each a zigzag ordinal, a varint size and its bytes
 *     eight zstd frames, each after its varint size: the bits of nulls and of NaNs, and then the
 *     low and the high bytes of the files (each less the one before), the steps and the widths
 */
#ifndef TARN_STATS_ZONE_MAP_FORM_H
#define TARN_STATS_ZONE_MAP_FORM_H

#include "stats/zone_map.h"

struct bytes zone_map_write(struct arena *arena, const struct zone_map *zone_map);
/* NULL if it is damaged. The result does not point into `stored`. */
const struct zone_map *zone_map_read(struct arena *arena, struct bytes stored);

#endif
