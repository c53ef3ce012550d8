#include "nodes/cycle/surplus.h"

#include "base/map.h"

static bool is_member(const SurplusFacts *facts, const json_t *entry)
{
    return cloud_find_instance(&(CloudGroups){(CloudGroup *)facts->group, 1},
                               json_text(entry, "providerId"), NULL);
}

static bool is_of_group(const SurplusFacts *facts, const json_t *entry)
{
    return str_eq(json_str(entry, "nodeGroupName"), facts->group->name);
}

json_t *surplus_candidates(const SurplusFacts *facts)
{
    const CloudGroup *group = facts->group;
    AUTO_MAP Map joined = {0}, listed = {0};
    const char *name;
    json_t *each, *entries = json_array();
    size_t i;
    json_object_foreach ((json_t *)facts->nodes, name, each)
        map_put(&joined, json_text(each, "providerId"), each);
    json_array_foreach (json_at(facts->status, "nodesToTerminate"), i, each)
        map_put(&listed, json_text(each, "providerId"), each);
    for (i = 0; i < group->count; i++) {
        const char *id = group->instances[i].provider_id;
        const json_t *summary = map_get(&joined, id);
        if (group->instances[i].stage > MACHINE_IN_SERVICE || map_get(&listed, id) ||
            (summary && strcmp(json_text(summary, "created"), facts->began) < 0))
            continue;
        json_array_append_new(entries, json_pack("{ssssss}", "name", json_text(summary, "name"),
                                                 "providerId", id, "nodeGroupName", group->name));
    }
    return entries;
}

/* One for each node that has returned, unless the group has lost its replacement by other means. */
int64_t surplus_count(const SurplusFacts *facts)
{
    AUTO_JSON json_t *touched = nodes_touched(facts->status), *fresh = surplus_candidates(facts);
    int64_t owed = 0, ended = 0;
    size_t i;
    const json_t *entry;
    json_array_foreach (touched, i, entry) {
        const char *id = json_text(entry, "providerId");
        if (!is_of_group(facts, entry) ||
            !json_find(json_at(facts->status, "nodesToTerminate"), "providerId", id))
            continue;
        bool returned = json_find(json_at(facts->state, "returned"), "providerId", id);
        bool stays = is_member(facts, entry) || (returned && strlist_has(facts->existing, id));
        owed += returned && stays;
        ended += !stays;
    }
    json_array_foreach (json_at(facts->state, "spares"), i, entry)
        owed -= is_of_group(facts, entry) && json_bool(entry, "withdrawn", false) &&
                !is_member(facts, entry);
    int64_t coming = MAX(facts->group->desired - facts->group->capacity, 0);
    return MAX(MIN(owed, (int64_t)json_array_size(fresh) + coming - ended), 0);
}
