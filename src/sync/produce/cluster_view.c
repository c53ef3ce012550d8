#include "sync/produce/cluster_view.h"

#include "source/files/trail.h"
#include "sync/store/store.h"

#define DISCOVERY_MAX_AGE MINUTE

/* A chart's stored render brings the notes of last time with it. */
static void keep_note(ChartFacts *facts, json_t *note)
{
    json_t *notes = json_array(), *each;
    size_t i;
    AUTO_FREE ObjectId *id = object_id_of_json(note);
    json_array_foreach (facts->lookups, i, each) {
        AUTO_FREE ObjectId *other = object_id_of_json(each);
        if (!str_eq(id->key, other->key))
            json_array_append(notes, each);
    }
    json_array_append(notes, note);
    json_decref(facts->lookups);
    facts->lookups = notes;
}

static json_t *list(void *context, const Resource *resource, const char *namespace, Err *err)
{
    ViewTarget *target = context;
    AUTO_FREE char *path = resource_path(resource, namespace, NULL);
    if (json_object_get(target->lists, path))
        return json_incref(json_object_get(target->lists, path));
    const Inventory *inventory = target->inventory;
    CLEANUP(lookup_answer_free) LookupAnswer answer = {0};
    if (!lookup_read_whole_list(inventory->target->kube, resource, namespace, &answer, err))
        return NULL;
    AUTO_JSON json_t *whole = json_parse(buf_text(&answer.text), answer.text.len, err);
    keep_note(&target->out->chart, answer.note);
    target->lists = target->lists ?: json_object();
    json_object_set(target->lists, path, json_at(whole, "items"));
    return json_incref(json_at(whole, "items"));
}

static bool scope_of(void *context, const char *group, const char *kind, KindScope *out, Err *err)
{
    Discovery *discovery = ((const ViewTarget *)context)->inventory->target->discovery;
    if (!discovery_refresh(discovery, DISCOVERY_MAX_AGE, err))
        return false;
    const Resource *resource = discovery_find(discovery, group, NULL, kind);
    if (!resource)
        trail_doubt();
    *out = !resource ? SCOPE_UNSERVED : resource->namespaced ? SCOPE_NAMESPACE : SCOPE_CLUSTER;
    return true;
}

void view_target_free(ViewTarget *target)
{
    json_decref(TAKE(target->lists));
}

ClusterView cluster_view_of(ViewTarget *target)
{
    return (ClusterView){list, scope_of, target};
}
