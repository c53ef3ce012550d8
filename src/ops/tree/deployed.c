#include "ops/tree/deployed.h"

#include "kube/access.h"
#include "manifest/object.h"
#include "sync/report/listed.h"

static bool load(Kube *person, Target *target, const Subject *release, Inventory **out, Err *err)
{
    AUTO_JSON json_t *object = subject_get(person, release, err);
    *out = inventory_open(target, release->namespace, release->name);
    return object && inventory_load(*out, err);
}

json_t *deployed_history(Kube *person, Kube *keeper, const Subject *release, Err *err)
{
    CLEANUP(deployed_close)
    Deployed own = {.target = target_new_remote(NULL, person, keeper, LIVE_SNAPSHOT)};
    return load(person, own.target, release, &own.inventory, err) ? history_list(own.inventory)
                                                                  : NULL;
}

static const Resource *resource_of(const Deployed *deployed, const json_t *object)
{
    return discovery_find(deployed->target->discovery, json_text(object, "group"), NULL,
                          json_text(object, "kind"));
}

/* One of a kind that is not served is missing, which may be said. */
static bool may_list(const Deployed *deployed, const json_t *object, json_t *known, bool *out,
                     Err *err)
{
    Access access = {"list", resource_of(deployed, object),
                     .namespace = json_text(object, "namespace")};
    AUTO_FREE char *path =
        access.resource ? resource_path(access.resource, access.namespace, NULL) : NULL;
    *out = !path || json_is_true(json_object_get(known, path));
    if (!path || json_object_get(known, path))
        return true;
    if (!kube_may(deployed->target->kube, &access, out, err))
        return false;
    json_object_set_new(known, path, json_boolean(*out));
    return true;
}

static bool keep_readable(Deployed *deployed, Err *err)
{
    AUTO_JSON json_t *all = inventory_objects(deployed->inventory), *known = json_object();
    size_t i;
    json_t *object;
    json_array_foreach (all, i, object) {
        bool allowed;
        if (!may_list(deployed, object, known, &allowed, err))
            return false;
        AUTO_FREE ObjectId *id = object_id_of_json(object);
        json_set_text(object, "key", id->key);
        if (allowed)
            json_array_append(deployed->objects, object);
        else
            inventory_overlook(deployed->inventory, object);
        if (!allowed && !json_has_text(deployed->hidden, id->kind))
            json_array_append_new(deployed->hidden, json_string(id->kind));
    }
    return true;
}

bool deployed_open(Kube *person, Kube *keeper, const Subject *release, Deployed *out, Err *err)
{
    *out = (Deployed){target_new_remote(NULL, person, keeper, LIVE_SNAPSHOT),
                      .objects = json_array(), .hidden = json_array(), .lists = json_object()};
    if (!load(person, out->target, release, &out->inventory, err))
        return false;
    AUTO_FREE char *cluster = xstrdup(inventory_cluster(out->inventory));
    if (cluster) {
        if (!(out->visit = cluster_visit_open(person, cluster, err)))
            return false;
        inventory_close(out->inventory);
        target_free(out->target);
        out->target =
            target_new_remote(cluster, cluster_visit_kube(out->visit), keeper, LIVE_SNAPSHOT);
        if (!load(person, out->target, release, &out->inventory, err))
            return false;
    }
    return discovery_refresh(out->target->discovery, NEVER, err) && keep_readable(out, err);
}

void deployed_close(Deployed *deployed)
{
    inventory_close(deployed->inventory);
    target_free(deployed->target);
    cluster_visit_close(deployed->visit);
    json_decref(deployed->objects);
    json_decref(deployed->hidden);
    json_decref(deployed->lists);
    *deployed = (Deployed){0};
}

json_t *deployed_read(const Deployed *deployed, const json_t *object, Err *err)
{
    Subject subject = {resource_of(deployed, object), json_text(object, "namespace"),
                       json_text(object, "name")};
    if (subject.resource)
        return subject_get(deployed->target->kube, &subject, err);
    err_set(err, "the cluster does not serve the kind %s", json_text(object, "kind"));
    return NULL;
}

char *deployed_key(const json_t *whole)
{
    AUTO_FREE char *group = api_version_group(json_text(whole, "apiVersion"));
    AUTO_FREE ObjectId *id =
        object_id_new(group, json_text(whole, "kind"), json_text(whole, "metadata.namespace"),
                      json_text(whole, "metadata.name"));
    return xstrdup(id->key);
}
