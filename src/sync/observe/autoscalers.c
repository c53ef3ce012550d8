#include "sync/observe/autoscalers.h"

static const Resource resource_autoscalers = {"autoscaling", "v2", "HorizontalPodAutoscaler",
                                              "horizontalpodautoscalers", true};
/* The values of the map. */
static Autoscaler from_one = AUTOSCALER_FROM_ONE, from_zero = AUTOSCALER_FROM_ZERO;

typedef struct {
    Sync *sync;
    Autoscalers *found;
    StrList namespaces;
} Survey;

static void add_autoscaler(Autoscalers *found, const json_t *object, bool reaches_zero)
{
    const json_t *target = json_at(object, "spec.scaleTargetRef");
    AUTO_FREE char *key =
        xasprintf("%s/%s/%s", json_text(object, "metadata.namespace"),
                  str_or(json_str(target, "kind"), "Deployment"), json_text(target, "name"));
    if (reaches_zero || json_int(object, "spec.minReplicas", 1) == 0)
        map_put(&found->by_target, key, &from_zero);
    else if (!map_get(&found->by_target, key))
        map_put(&found->by_target, key, &from_one);
}

static void add_rendered(const Sync *sync, Autoscalers *found)
{
    for (size_t i = 0; i < sync->all.count; i++) {
        const Item *item = &sync->all.items[i];
        bool keda = object_id_is(item->id, "keda.sh", "ScaledObject");
        if ((!keda && !object_id_is(item->id, "autoscaling", resource_autoscalers.kind)) ||
            !item_body(item))
            continue;
        AUTO_JSON json_t *object = item_object(item);
        add_autoscaler(found, object, keda);
    }
}

/* What this sync changes or prunes has no say as it is now. */
static bool is_replaced_by_render(const Sync *sync, const char *group, const char *kind,
                                  const char *name, const json_t *autoscaler)
{
    AUTO_FREE ObjectId *id =
        object_id_new(group, kind, json_text(autoscaler, "metadata.namespace"), name);
    const Entry *entry = record_find(sync_record(sync), id);
    bool prunes = sync->policy.prune || sync->kind == RUN_ROLLBACK;
    return entry && sync->purpose == SYNC_APPLY &&
           (!is_stray(sync, entry) || (prunes && object_keep(autoscaler) == KEEP_NO));
}

static bool add_listed(void *context, json_t *object)
{
    const Survey *survey = context;
    const json_t *keda =
        json_find(json_at(object, "metadata.ownerReferences"), "kind", "ScaledObject");
    if (keda ? !is_replaced_by_render(survey->sync, "keda.sh", "ScaledObject",
                                      json_text(keda, "name"), object)
             : !is_replaced_by_render(survey->sync, "autoscaling", resource_autoscalers.kind,
                                      json_text(object, "metadata.name"), object))
        add_autoscaler(survey->found, object, keda != NULL);
    return true;
}

static bool list_namespace(void *context, size_t index, Err *err)
{
    Survey *survey = context;
    const char *namespace = survey->namespaces.items[index];
    Collection collection = {.resource = &resource_autoscalers, .namespace = namespace};
    if (kube_list(sync_kube(survey->sync), &collection, add_listed, survey, NULL, err) ||
        err->status == HTTP_NOT_FOUND)
        return true;
    if (err->status != HTTP_FORBIDDEN)
        return err_wrap(err, "cannot look for autoscalers in namespace %s", namespace);
    strlist_add(&survey->found->unlisted, namespace);
    return true;
}

bool autoscalers_find(Sync *sync, Item *const *items, size_t count, Autoscalers *out, Err *err)
{
    add_rendered(sync, out);
    Survey survey = {.sync = sync, .found = out};
    for (size_t i = 0; i < count; i++) {
        const ObjectId *id = items[i]->id;
        if (*id->namespace && autoscaler_of(out, id) == AUTOSCALER_NONE &&
            !strlist_has(&survey.namespaces, id->namespace))
            strlist_add(&survey.namespaces, id->namespace);
    }
    bool ok = task_each(survey.namespaces.count, KUBE_WINDOW, list_namespace, &survey, err);
    strlist_free(&survey.namespaces);
    return ok;
}

Autoscaler autoscaler_of(const Autoscalers *autoscalers, const ObjectId *id)
{
    AUTO_FREE char *key = xasprintf("%s/%s/%s", id->namespace, id->kind, id->name);
    const Autoscaler *found = map_get(&autoscalers->by_target, key);
    return found                                                ? *found
           : strlist_has(&autoscalers->unlisted, id->namespace) ? AUTOSCALER_UNKNOWN
                                                                : AUTOSCALER_NONE;
}

void autoscalers_free(Autoscalers *autoscalers)
{
    map_free(&autoscalers->by_target);
    strlist_free(&autoscalers->unlisted);
}
