/* A waiting line in which groups take turns, so that a long group holds up no other. Within a group
 * the order is that of arrival. */
#pragma once

#include "base/map.h"

#include <sys/queue.h>

/* Part of its owner. Zeroed, it is in no line. */
typedef struct RotaEntry {
    TAILQ_ENTRY(RotaEntry) link;
    struct RotaGroup *group;
} RotaEntry;

/* It holds no memory while it is empty. */
typedef struct {
    TAILQ_HEAD(, RotaGroup) order;
    Map groups;
} Rota;

void rota_init(Rota *rota);
void rota_add(Rota *rota, const char *group, RotaEntry *entry);
/* Undoes rota_take: the entry is the next again. */
void rota_put_back(Rota *rota, const char *group, RotaEntry *entry);
/* NULL if it is empty. */
RotaEntry *rota_take(Rota *rota);
/* Does nothing to an entry that is in no line. */
void rota_remove(Rota *rota, RotaEntry *entry);
