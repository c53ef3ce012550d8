#include "base/map.h"

#include <string.h>

size_t map_hash(const char *key)
{
    uint64_t hash = 0xcbf29ce484222325U; /* FNV-1a */
    for (; *key; key++)
        hash = (hash ^ (unsigned char)*key) * 0x100000001b3U;
    return hash ^ hash >> 32;
}

static size_t bucket_of(const Map *map, const char *key)
{
    return map_hash(key) & (map->bucket_count - 1);
}

static MapEntry **find_link(const Map *map, const char *key)
{
    MapEntry **link = &map->buckets[bucket_of(map, key)];
    while (*link && strcmp((*link)->key, key) != 0)
        link = &(*link)->chain;
    return link;
}

void *map_get(const Map *map, const char *key)
{
    const MapEntry *entry = map->count ? *find_link(map, key) : NULL;
    return entry ? entry->value : NULL;
}

static void grow(Map *map)
{
    Map old = *map;
    map->bucket_count = MAX(old.bucket_count * 2, 4);
    map->buckets = xcalloc(map->bucket_count, sizeof *map->buckets);
    for (size_t i = 0; i < old.bucket_count; i++) {
        while (old.buckets[i]) {
            MapEntry *entry = old.buckets[i];
            old.buckets[i] = entry->chain;
            MapEntry **bucket = &map->buckets[bucket_of(map, entry->key)];
            entry->chain = *bucket;
            *bucket = entry;
        }
    }
    free(old.buckets);
}

void *map_put(Map *map, const char *key, void *value)
{
    if (map->count == map->bucket_count)
        grow(map);
    MapEntry **link = find_link(map, key);
    if (!*link) {
        size_t size = strlen(key) + 1;
        *link = xcalloc(1, sizeof(MapEntry) + size);
        memcpy((*link)->key, key, size);
        map->count++;
    }
    void *previous = (*link)->value;
    (*link)->value = value;
    return previous;
}

void *map_remove(Map *map, const char *key)
{
    if (map->count == 0)
        return NULL;
    MapEntry **link = find_link(map, key);
    MapEntry *entry = *link;
    if (!entry)
        return NULL;
    void *value = entry->value;
    *link = entry->chain;
    map->count--;
    free(entry);
    return value;
}

MapEntry *map_next(const Map *map, const MapEntry *after)
{
    if (after && after->chain)
        return after->chain;
    for (size_t i = after ? bucket_of(map, after->key) + 1 : 0; i < map->bucket_count; i++)
        if (map->buckets[i])
            return map->buckets[i];
    return NULL;
}

StrList map_keys(const Map *map)
{
    StrList keys = {0};
    MAP_EACH (map, entry)
        strlist_add(&keys, entry->key);
    strlist_sort(&keys);
    return keys;
}

void map_free(Map *map)
{
    for (size_t i = 0; i < map->bucket_count; i++) {
        while (map->buckets[i]) {
            MapEntry *entry = map->buckets[i];
            map->buckets[i] = entry->chain;
            free(entry);
        }
    }
    free(map->buckets);
    *map = (Map){0};
}
