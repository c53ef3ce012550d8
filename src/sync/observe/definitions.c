/* krane's annotations on CRDs, and the order in which it deploys. */
#include "sync/observe/kinds.h"

#include "health/custom.h"
#include "manifest/krane.h"

typedef struct {
    Sync *sync;
    const Item **samples; /* one of each kind */
} Reading;

static char *definition_key(const ObjectId *id)
{
    return xasprintf("%s/%s", id->group, id->kind);
}

const Definition *definition_find(const Sync *sync, const ObjectId *id)
{
    AUTO_FREE char *key = sync->definitions.count ? definition_key(id) : NULL;
    return key ? map_get(&sync->definitions, key) : NULL;
}

static const Resource *custom_resource(const Sync *sync, const Item *item)
{
    const char *group = item->id->group;
    if (item->awaits_kind || !strchr(group, '.') || group_is_built_in(group) ||
        str_ends(group, ".convoy.kumodo.io"))
        return NULL;
    return item->resource ?: discovery_find(sync_discovery(sync), group, NULL, item->id->kind);
}

/* *crd stays NULL if there is nothing to learn from it. */
static bool read_crd(Sync *sync, const Item *item, json_t **crd, Err *err)
{
    if (item->crd) {
        *crd = str_contains(item_body(item->crd), ".shopify.io/") ? item_object(item->crd) : NULL;
        return true;
    }
    const Resource *resource = custom_resource(sync, item);
    if (!resource)
        return true;
    AUTO_FREE char *name = xasprintf("%s.%s", resource->plural, resource->group);
    /* An account that is confined to a namespace may not read it. */
    return kube_read(sync_kube(sync), &resource_crds, NULL, name, ACCEPT_METADATA, crd, err) ||
           err->status == HTTP_FORBIDDEN || err_wrap(err, "cannot read the CRD %s", name);
}

static bool read_definition(void *context, size_t index, Err *err)
{
    const Reading *reading = context;
    const Item *item = reading->samples[index];
    AUTO_JSON json_t *crd = NULL;
    if (!read_crd(reading->sync, item, &crd, err))
        return false;
    Definition *definition = NEW(Definition);
    definition->predeploy = object_predeploy(crd);
    AUTO_JSON json_t *conditions = NULL;
    Err invalid;
    bool valid = krane_timeout(crd, MARK_INSTANCE_TIMEOUT, &definition->timeout, &invalid);
    if (!krane_rollout_conditions(crd, &conditions, &invalid) || !valid) {
        err_wrap(&invalid, "its CRD has an annotation that is ignored");
        sync_tell(reading->sync, CHANGE_WARNING, item->id, item->rule.number, invalid.text);
    }
    definition->health_rule = conditions ? health_rule_of_conditions(conditions) : NULL;
    AUTO_FREE char *key = definition_key(item->id);
    map_put(&reading->sync->definitions, key, definition);
    return true;
}

bool definitions_read(Sync *sync, Span span, Err *err)
{
    AUTO_FREE const Item **samples = NULL;
    AUTO_MAP Map sampled = {0};
    size_t count = 0;
    for (size_t i = 0; i < span.count; i++) {
        const Item *item = &span.items[i];
        if (item->definition || !custom_resource(sync, item))
            continue;
        AUTO_FREE char *key = definition_key(item->id);
        if (!map_get(&sync->definitions, key) && !map_put(&sampled, key, sync))
            *ARRAY_PUSH(samples, count) = item;
    }
    if (!task_each(count, KUBE_WINDOW, read_definition, &(Reading){sync, samples}, err))
        return false;
    for (size_t i = 0; i < span.count; i++) {
        Item *item = &span.items[i];
        if (!item->definition && custom_resource(sync, item))
            item->definition = definition_find(sync, item->id);
        sync->predeploys |= item_is_awaited(sync, item);
    }
    return true;
}

void definitions_clear(Sync *sync)
{
    MAP_EACH (&sync->definitions, slot) {
        json_decref(((Definition *)slot->value)->health_rule);
        free(slot->value);
    }
    map_free(&sync->definitions);
}

Predeploy object_predeploy(const json_t *object)
{
    const char *value = mark_value(object, MARK_PREDEPLOYED);
    return !value ? PREDEPLOY_UNSET : str_eq(value, "true") ? PREDEPLOY_YES : PREDEPLOY_NO;
}

static Predeploy item_predeploy(const Item *item)
{
    return item->predeploy || !item->definition ? item->predeploy : item->definition->predeploy;
}

bool item_is_awaited(const Sync *sync, const Item *item)
{
    if (item->phase != PHASE_WORKLOAD || item->is_hook || item->awaits_kind)
        return false;
    if (item_predeploy(item) != PREDEPLOY_UNSET)
        return item_predeploy(item) == PREDEPLOY_YES;
    return item->definition ? item->definition->health_rule != NULL
                            : item->is_task && sync->uses_krane;
}

PredeployStep item_step(const Sync *sync, const Item *item)
{
    if (!sync->predeploys || item->phase != PHASE_WORKLOAD)
        return STEP_REST;
    /* Also those that are not waited for, as a task may need its database. */
    if (item->definition)
        return item_predeploy(item) == PREDEPLOY_NO ? STEP_REST : STEP_RESOURCES;
    if (!item_is_awaited(sync, item))
        return STEP_REST;
    return item->is_task || object_id_is(item->id, "batch", "Job") ? STEP_TASKS : STEP_WORKLOADS;
}
