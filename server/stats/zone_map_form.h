/* Writes a zone map in the form in which it is stored, and reads it back. Pure. */
#ifndef TARN_STATS_ZONE_MAP_FORM_H
#define TARN_STATS_ZONE_MAP_FORM_H

#include "stats/zone_map.h"

#endif
