/* What reading and writing rows draws on. */
#ifndef TARN_CATALOG_BACKEND_H
#define TARN_CATALOG_BACKEND_H

#include "base/cache.h"
#include "base/quota.h"
#include "catalog/catalog.h"
#include "objects/keys.h"
#include "rows/pool.h"

/* All requests share it. */
struct backend {
    struct db_pool *database;
    struct catalog *catalog;
    const struct store *store;
    struct key_stock *keys;
    struct worker_pool *workers;
    struct cache *segments;
    struct quota *extract_bytes;
    int64_t extract_life; /* how long one is kept unused */
};

/* What one job has to work with. What it allocates lasts until the job ends. */
struct workspace {
    const struct backend *backend;
    struct worker *worker;
    struct db *db;
    struct arena *arena;
};

#endif
