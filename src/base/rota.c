#include "base/rota.h"

#include "base/str.h"

typedef struct RotaGroup {
    TAILQ_ENTRY(RotaGroup) link;
    TAILQ_HEAD(, RotaEntry) entries; /* never empty */
    char *name;
} RotaGroup;

void rota_init(Rota *rota)
{
    *rota = (Rota){0};
    TAILQ_INIT(&rota->order);
}

static RotaGroup *group_named(Rota *rota, const char *name)
{
    RotaGroup *group = map_get(&rota->groups, name);
    if (group)
        return group;
    group = NEW(RotaGroup);
    group->name = xstrdup(name);
    TAILQ_INIT(&group->entries);
    TAILQ_INSERT_TAIL(&rota->order, group, link);
    map_put(&rota->groups, name, group);
    return group;
}

void rota_add(Rota *rota, const char *group, RotaEntry *entry)
{
    entry->group = group_named(rota, group);
    TAILQ_INSERT_TAIL(&entry->group->entries, entry, link);
}

void rota_put_back(Rota *rota, const char *group, RotaEntry *entry)
{
    entry->group = group_named(rota, group);
    TAILQ_INSERT_HEAD(&entry->group->entries, entry, link);
    TAILQ_REMOVE(&rota->order, entry->group, link);
    TAILQ_INSERT_HEAD(&rota->order, entry->group, link);
}

RotaEntry *rota_take(Rota *rota)
{
    RotaGroup *group = TAILQ_FIRST(&rota->order);
    if (!group)
        return NULL;
    TAILQ_REMOVE(&rota->order, group, link);
    TAILQ_INSERT_TAIL(&rota->order, group, link);
    RotaEntry *entry = TAILQ_FIRST(&group->entries);
    rota_remove(rota, entry);
    return entry;
}

void rota_remove(Rota *rota, RotaEntry *entry)
{
    RotaGroup *group = TAKE(entry->group);
    if (!group)
        return;
    TAILQ_REMOVE(&group->entries, entry, link);
    if (!TAILQ_EMPTY(&group->entries))
        return;
    TAILQ_REMOVE(&rota->order, group, link);
    map_remove(&rota->groups, group->name);
    free(group->name);
    free(group);
    if (TAILQ_EMPTY(&rota->order))
        map_free(&rota->groups);
}
