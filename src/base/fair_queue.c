#include "base/fair_queue.h"

typedef struct FairQueueGroup {
    TAILQ_ENTRY(FairQueueGroup) link;
    TAILQ_HEAD(, FairQueueEntry) entries; /* never empty */
    char *name;
} FairQueueGroup;

void fair_queue_init(FairQueue *queue)
{
    *queue = (FairQueue){0};
    TAILQ_INIT(&queue->order);
}

static FairQueueGroup *group_named(FairQueue *queue, const char *name)
{
    FairQueueGroup *group = map_get(&queue->groups, name);
    if (group)
        return group;
    group = NEW(FairQueueGroup);
    group->name = xstrdup(name);
    TAILQ_INIT(&group->entries);
    TAILQ_INSERT_TAIL(&queue->order, group, link);
    map_put(&queue->groups, name, group);
    return group;
}

void fair_queue_add(FairQueue *queue, const char *group, FairQueueEntry *entry)
{
    entry->group = group_named(queue, group);
    TAILQ_INSERT_TAIL(&entry->group->entries, entry, link);
}

void fair_queue_put_back(FairQueue *queue, const char *group, FairQueueEntry *entry)
{
    entry->group = group_named(queue, group);
    TAILQ_INSERT_HEAD(&entry->group->entries, entry, link);
    TAILQ_REMOVE(&queue->order, entry->group, link);
    TAILQ_INSERT_HEAD(&queue->order, entry->group, link);
}

FairQueueEntry *fair_queue_take(FairQueue *queue)
{
    FairQueueGroup *group = TAILQ_FIRST(&queue->order);
    if (!group)
        return NULL;
    TAILQ_REMOVE(&queue->order, group, link);
    TAILQ_INSERT_TAIL(&queue->order, group, link);
    FairQueueEntry *entry = TAILQ_FIRST(&group->entries);
    fair_queue_remove(queue, entry);
    return entry;
}

void fair_queue_remove(FairQueue *queue, FairQueueEntry *entry)
{
    FairQueueGroup *group = TAKE(entry->group);
    if (!group)
        return;
    TAILQ_REMOVE(&group->entries, entry, link);
    if (!TAILQ_EMPTY(&group->entries))
        return;
    TAILQ_REMOVE(&queue->order, group, link);
    map_remove(&queue->groups, group->name);
    free(group->name);
    free(group);
    if (TAILQ_EMPTY(&queue->order))
        map_free(&queue->groups);
}
