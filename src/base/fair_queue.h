/* A queue that serves its groups round-robin, so that a long group holds up no other. Within a
 * group the order is that of arrival. */
#pragma once

#include "base/map.h"

#include <sys/queue.h>

/* Part of its owner. Zeroed, it is in no queue. */
typedef struct FairQueueEntry {
    TAILQ_ENTRY(FairQueueEntry) link;
    struct FairQueueGroup *group;
} FairQueueEntry;

/* It holds no memory while it is empty. */
typedef struct {
    TAILQ_HEAD(, FairQueueGroup) order;
    Map groups;
} FairQueue;

void fair_queue_init(FairQueue *queue);
void fair_queue_add(FairQueue *queue, const char *group, FairQueueEntry *entry);
/* Undoes fair_queue_take: the entry is the next again. */
void fair_queue_put_back(FairQueue *queue, const char *group, FairQueueEntry *entry);
/* NULL if it is empty. */
FairQueueEntry *fair_queue_take(FairQueue *queue);
/* Does nothing to an entry that is in no queue. */
void fair_queue_remove(FairQueue *queue, FairQueueEntry *entry);
