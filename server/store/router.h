/*
 * A router is a store that leads each object's key to the store that holds it. Every call of
 * store.h that has a key takes a router. For any other call, pick one of its stores first.
 *
 * Terms. The *main* store is that of --store, and its id is 0. A *named* store is one of --stores,
 * and has its id from the database.
 *
 * Invariants:
 * - A key says which store holds it, so URLs, sealed ids and garbage need no look-up.
 * - A store that this daemon lacks gives ERR_UNAVAILABLE. No other ever stands in for it.
 *
 * Set a router up before other threads use it. Only router_admit and router_set_responsive may
 * come later.
 */
#ifndef TARN_STORE_ROUTER_H
#define TARN_STORE_ROUTER_H

#include "base/arena.h"
#include "store/object.h"

enum { MAIN_STORE = 0, MAX_STORES = 1000 };

struct store;

/* A new random key of a store. */
struct object_key key_random(int32_t store_id);

struct store *router_new(struct arena *arena, const struct store *main);
/* Says that this daemon has a store's settings. Until it is admitted, the store is unavailable. */
void router_expect(struct store *router, int32_t id, const char *name);
/* An id that an older key has by chance stands for the main store: admit that under it. */
void router_admit(struct store *router, int32_t id, const struct store *store);
/* Notes whether a named store gave the right marker when it was last asked. */
void router_set_responsive(struct store *router, int32_t id, bool is_responsive);

/* The ids of the main store, and of the named ones that are responsive. */
int32_t *router_responsive(const struct store *router, struct arena *arena, size_t *count);
/* NULL for the main store. */
const char *router_name(const struct store *router, int32_t id);
/* Whether this daemon has the settings of a store with this name. */
bool router_expects(const struct store *router, const char *name);
const struct store *router_main(const struct store *router);
MUST_USE bool router_pick(const struct store *router, int32_t id, const struct store **store,
                          struct error *err);
/* The id of the store that holds the key. */
int32_t router_locate(const struct store *router, struct object_key key);
/* If `*store` is a router, replaces it with the store that holds the key. */
MUST_USE bool store_route(const struct store **store, struct object_key key, struct error *err);
/* The store itself, or of a router's stores the one at which the most calls are worth making. */
const struct store *store_widest(const struct store *store);

#endif
