#include "sync/state/holders.h"

enum { BUCKETS = 1 << 15 };

typedef struct Holding {
    LIST_ENTRY(Holding) link;
    const Sync *sync;
} Holding;

static LIST_HEAD(Bucket, Holding) buckets[BUCKETS];

static struct Bucket *bucket_of(const char *key)
{
    return &buckets[map_hash(key) % BUCKETS];
}

void holders_add(Sync *sync)
{
    if (!sync->host.wanted_by)
        return;
    sync->holdings = xcalloc(sync->all.count + 1, sizeof(Holding));
    for (size_t i = 0; i < sync->all.count; i++) {
        Holding *holding = &sync->holdings[i];
        holding->sync = sync;
        LIST_INSERT_HEAD(bucket_of(sync->all.items[i].id->key), holding, link);
    }
}

void holders_remove(Sync *sync)
{
    for (Holding *holding = sync->holdings; holding && holding->sync; holding++)
        LIST_REMOVE(holding, link);
    free(TAKE(sync->holdings));
}

void *sync_find_holder(const char *key, HolderTest *counts, void *context)
{
    const Holding *holding;
    LIST_FOREACH (holding, bucket_of(key), link)
        if (counts(context, holding->sync->host.context, holding->sync) &&
            map_get(&holding->sync->items_by_key, key))
            return holding->sync->host.context;
    return NULL;
}
