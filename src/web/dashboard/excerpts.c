#include "web/dashboard/excerpts.h"

#include "api/names.h"
#include "kube/informer.h"
#include "nodes/spec.h"
#include "ops/plan/timing.h"
#include "ops/status/summary.h"

const WatchedKind watched_kinds[WATCHED_KINDS] = {
    {&resource_releases, false},      {&resource_clusters, false},
    {&resource_fleets, false},        {&resource_update_streams, false},
    {&resource_node_groups, true},    {&resource_cycle_requests, true},
    {&resource_cycle_statuses, true},
};

#define EXCERPT_PATHS                                                                              \
    "kind", "metadata.generation", "metadata.creationTimestamp", "spec.automatic",                 \
        "spec.clusterRef", "spec.connectionMode", "spec.content.type",                             \
        "spec.cycleSettings.concurrency", "spec.cycleSettings.method", "spec.deploymentSchedule",  \
        "spec.nodeGroupName", "spec.nodeGroupsList", "spec.nodeName", "spec.paused",               \
        "spec.schedule", "spec.source", "spec.syncPolicy.automatic", "spec.syncPolicy.timeout",    \
        "spec.syncPolicy.waveStrategy", "spec.target", "spec.updates", "pin", "status"

static const char *const excerpt_paths[] = {EXCERPT_PATHS, NULL};

static const char *const fact_paths[] = {
    EXCERPT_PATHS,
    "metadata.deletionTimestamp",
    "metadata.labels",
    "metadata.ownerReferences",
    "metadata.resourceVersion",
    "spec.dependsOn",
    "spec.deletionPolicy",
    "spec.healthAssessment",
    "spec.rollout",
    "apiVersion",
    NULL,
};

static const char *const release_row_paths[] = {
    "kind",
    "metadata.resourceVersion", /* so that its page asks for the rest again */
    "spec.clusterRef",
    "spec.updates.streamRef",
    "status.updates.target",
    "status.updates.version",
    "status.waitingFor",
    NULL,
};

const Resource *watched_resource(const char *kind)
{
    for (size_t i = 0; i < WATCHED_KINDS; i++)
        if (str_eq(kind, watched_kinds[i].resource->kind))
            return watched_kinds[i].resource;
    return NULL;
}

json_t *facts_of(const json_t *object)
{
    json_t *facts = object_cut_down(object, fact_paths), *value;
    const char *key;
    json_object_foreach (json_at(object, "metadata.annotations"), key, value)
        if (str_starts(key, "convoy.kumodo.io/"))
            json_object_set(json_ensure(facts, "metadata.annotations"), key, value);
    return facts;
}

static json_t *cut_for_page(const json_t *facts, const char *const *paths)
{
    json_t *shown = object_cut_down(facts, paths);
    json_object_del(json_at(shown, "metadata"), "uid");
    json_set_text(shown, "fleet", fleet_name_of(facts) ?: json_label(facts, LABEL_FLEET));
    json_set_text(shown, "template", json_label(facts, LABEL_TEMPLATE));
    json_object_set_new(shown, "summary", object_summary(facts)); /* a NULL sets nothing */
    return shown;
}

json_t *excerpt_of(const json_t *facts)
{
    return cut_for_page(facts, excerpt_paths);
}

json_t *row_of(const json_t *facts)
{
    if (!str_eq(json_str(facts, "kind"), resource_releases.kind))
        return excerpt_of(facts);
    json_t *row = cut_for_page(facts, release_row_paths);
    if (str_eq(json_str(row, "summary.state"), "ready"))
        json_object_del(json_at(row, "summary"), "message");
    size_t started = json_array_size(json_at(facts, "status.waves"));
    int64_t waves = json_int(facts, "status.waveCount", 0);
    if (waves > 1 && json_at(row, "summary.partly"))
        json_object_set_new(row, "progress", json_sprintf("wave %zu of %d", started, (int)waves));
    return row;
}
