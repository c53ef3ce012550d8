/* A hash map from strings to pointers. Zero is empty. It copies keys and does not own values. */
#pragma once

#include "base/no_wait.h"
#include "base/str.h"

typedef struct MapEntry {
    struct MapEntry *chain;
    void *value;
    char key[];
} MapEntry;

typedef struct {
    MapEntry **buckets;
    size_t bucket_count, count;
} Map;

void *map_get(const Map *map, const char *key);
/* Gives the value that was there, or NULL. */
void *map_put(Map *map, const char *key, void *value);
void *map_remove(Map *map, const char *key);
void map_free(Map *map);
#define AUTO_MAP CLEANUP(map_free)
/* Empties it, and then calls free_value, which may wait, on each value. */
#define MAP_FREE_VALUES(map, free_value)                                                           \
    do {                                                                                           \
        AUTO_MAP Map taken_map = *(map);                                                           \
        *(map) = (Map){0};                                                                         \
        for (const MapEntry *taken = NULL; (taken = map_next(&taken_map, taken));)                 \
            free_value(taken->value);                                                              \
    } while (0)

size_t map_hash(const char *key);

/* A sorted copy, for a loop that waits. */
StrList map_keys(const Map *map);

/* Visits entries in no set order. The body may remove its own entry; it must not add one, nor wait.
 */
#define MAP_EACH(map, entry)                                                                       \
    for (MapEntry *entry##_next NO_WAIT_GUARD = NO_WAIT_BEGIN("a map iteration"),                  \
                                *(entry) = map_next(map, NULL);                                    \
         (entry) && (entry##_next = map_next(map, entry), true); (entry) = entry##_next)
MapEntry *map_next(const Map *map, const MapEntry *after);
