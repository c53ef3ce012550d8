/* A Release's spec.content, and the values, variables and keys that it refers to. */
#include "control/release/attempt.h"

#include "control/cluster/cluster.h"
#include "manifest/values.h"
#include "render/inputs/values_from.h"
#include "render/mutate/expand.h"

Content release_content(const json_t *object)
{
    const char *type = json_text(object, "spec.content.type");
    return content_of_spec(type, json_object_get(json_at(object, "spec.content"), type));
}

static const json_t *values_of(const json_t *object)
{
    const json_t *content = json_at(object, "spec.content");
    return json_at(json_object_get(content, json_text(content, "type")), "values");
}

bool release_reads_values(const json_t *object)
{
    const json_t *values = values_of(object);
    const json_t *mutations = json_at(object, "mutations");
    return mutations_read_kind(mutations, "ConfigMap") ||
           mutations_read_kind(mutations, "Secret") || json_find(values, "type", "configMap") ||
           json_find(values, "type", "secret") ||
           json_at(object, "spec.content.postBuild.substituteFrom") ||
           json_at(object, "spec.content.argocd.projectRef") ||
           json_at(object, "spec.content.decryption");
}

static void free_kube(Kube **kube)
{
    kube_free(*kube);
}

static bool suppose_holder(const Pass *pass, const char *kind, const char *name, json_t **out,
                           Err *err)
{
    AUTO_FREE char *key =
        xasprintf("%s/%s/%s", kind, json_text(pass->object, "metadata.namespace"), name);
    const json_t *holder = json_object_get(pass->supposed->holders, key);
    if (!holder)
        return true;
    pass->supposed->used = holder;
    json_decref(*out);
    *out = json_deep_copy(json_at(holder, "object"));
    return !json_at(holder, "isHidden") || err_set(err, "%s %s is made from a Secret", kind, name);
}

/* They stand beside the Release, also when its cluster is another. */
static bool get_holder(void *context, const char *kind, const char *name, json_t **out, Err *err)
{
    const Pass *pass = context;
    Release *release = pass->release;
    readers_add(release, own_connection(release->managed.controller), kind,
                json_text(pass->object, "metadata.namespace"), name);
    CLEANUP(free_kube)
    Kube *own = release->link.user
                    ? kube_new_as(release->link.target->store, release->link.user, NULL)
                    : NULL;
    AUTO_FREE char *path =
        resource_path(str_eq(kind, "Secret") ? &resource_secrets : &resource_config_maps,
                      json_text(pass->object, "metadata.namespace"), name);
    /* Also for one that is supposed, as this shows that the account may read it. */
    return kube_get(own ? own : release->link.target->store, path, NULL, out, err) &&
           (!pass->supposed || suppose_holder(pass, kind, name, out, err));
}

Holders release_holders(Pass *pass)
{
    return (Holders){get_holder, pass};
}

typedef struct {
    Release *release;
    const char *namespace;
} ClusterPlace;

static bool get_from_cluster(void *context, const char *kind, const char *name, json_t **out,
                             Err *err)
{
    const ClusterPlace *place = context;
    AUTO_FREE char *path = resource_path(
        str_eq(kind, "Secret") ? &resource_secrets : &resource_config_maps, place->namespace, name);
    const Link *link = &place->release->link;
    readers_add(place->release, link->connection, kind, place->namespace, name);
    return kube_get(link->target->kube, path, NULL, out, err);
}

static bool add_values(Attempt *attempt, const json_t *entry, const Holders *holders, Err *err)
{
    const Pass *pass = attempt->pass;
    const char *type = json_text(entry, "type");
    json_t *block = json_object_get(entry, type);
    if (str_eq(type, "gitRepository"))
        return source_read_values(&pass->release->managed, pass->object, block, attempt->decryption,
                                  attempt->values, err);
    ClusterPlace place = {pass->release, json_str(block, "clusterNamespace")};
    Holders on_cluster = {get_from_cluster, &place};
    if (str_eq(type, "configMap") || str_eq(type, "secret"))
        return values_from_holder(entry, place.namespace ? &on_cluster : holders,
                                  attempt->decryption, &attempt->secrets, attempt->values, err);
    if (!str_eq(type, "inline"))
        json_array_append_new(attempt->values, helm_values_step(entry));
    else if (json_is_object(block))
        json_array_append(attempt->values, block);
    return true;
}

bool attempt_read_references(Attempt *attempt, Err *err)
{
    const json_t *object = attempt->pass->object;
    const json_t *decryption = json_at(object, "spec.content.decryption");
    const json_t *post_build = json_at(object, "spec.content.postBuild");
    Holders holders = release_holders(attempt->pass);
    if (decryption &&
        !(attempt->decryption = decryption_read(decryption, &holders, &attempt->secrets, err)))
        return err_wrap(err, "spec.content.decryption");
    if (post_build &&
        !(attempt->variables = variables_read(post_build, &holders, &attempt->secrets, err)))
        return err_wrap(err, "spec.content.postBuild");
    if (!project_read(json_at(object, "spec.content.argocd"), &holders, &attempt->project, err))
        return false;
    attempt->values = json_array();
    size_t i;
    const json_t *entry;
    json_array_foreach (values_of(object), i, entry)
        if (!add_values(attempt, entry, &holders, err))
            return err_wrap(err, "spec.content.%s.values[%zu]",
                            json_text(object, "spec.content.type"), i);
    return true;
}
