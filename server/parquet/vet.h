/*
 * Decides whether a file's chunks can be served under another footer, without the rest of the file.
 *
 * A chunk is *clean* if its bytes are its column's values and nothing else: its pages fill it
 * exactly, and some row uses each value in its dictionary. Writers do put other values there. Arrow
 * writes a categorical's whole dictionary, even for a slice of its rows, and even if that is shared
 * with another column. The bytes come from a client, so time and memory are bounded. Pure.
 */
#ifndef TARN_PARQUET_VET_H
#define TARN_PARQUET_VET_H

#include "parquet/footer.h"

/* Goes by the footer alone: no two chunks overlap, and their pages read rightly without it. */
bool footer_can_be_spliced(const struct footer *footer);

/*
 * Gives a byte for each leaf, which is 1 if all of its chunks are clean. One that has not been
 * looked at by the deadline, which is monotonic, counts as unclean.
 */
struct bytes vet_pages(struct arena *arena, struct bytes file, const struct footer *footer,
                       int64_t deadline);

#endif
