/* Finds out whether helm has deployed a chart before convoy. */
#include "sync/produce/chart.h"

#include "kube/list.h"
#include "sync/store/store.h"

enum { MOST_PROBED = 4 };

typedef struct {
    int64_t revision;
    bool uninstalled; /* with --keep-history */
} Newest;

static bool note_record(void *context, json_t *secret)
{
    Newest *newest = context;
    int64_t revision;
    if (str_to_int(json_label(secret, "version"), &revision) && revision > newest->revision &&
        revision < INT32_MAX)
        *newest = (Newest){revision, str_eq(json_label(secret, "status"), "uninstalled")};
    return true;
}

bool helm_recorded_revision(Kube *kube, const char *namespace, const char *name, uint32_t *out,
                            Err *err)
{
    AUTO_FREE char *labels = xasprintf("owner=helm,name=%s", name);
    Collection records = {&resource_secrets, namespace, labels, NULL, .metadata_only = true};
    Newest newest = {0};
    /* A 400 is about a name that helm will refuse too, and in better words. */
    if (!kube_list(kube, &records, note_record, &newest, NULL, err) &&
        err->status != HTTP_FORBIDDEN && err->status != HTTP_BAD_REQUEST)
        return err_wrap(err, "cannot look for a Helm release %s", name);
    *out = newest.uninstalled ? 0 : (uint32_t)newest.revision;
    return true;
}

/* NULL for an object that proves nothing, as it may outlive `helm uninstall`. */
static char *telling_path(const Discovery *discovery, const RenderedObject *rendered,
                          const char *namespace)
{
    AUTO_JSON json_t *object = rendered->shared_crd ? NULL : json_loads(rendered->json, 0, NULL);
    const char *api_version = json_text(object, "apiVersion");
    AUTO_FREE char *group = api_version_group(api_version);
    const Resource *resource = discovery_find(discovery, group, api_version_version(api_version),
                                              json_text(object, "kind"));
    if (!resource || object_hook(object) != HOOK_NONE || object_keep(object) != KEEP_NO)
        return NULL;
    return resource_path(resource, str_or(json_str(object, "metadata.namespace"), namespace),
                         json_text(object, "metadata.name"));
}

bool helm_evident_revision(const Inventory *inventory, const Render *render, const char *namespace,
                           const char *name, uint32_t *out, Err *err)
{
    const Target *target = inventory->target;
    *out = 0;
    for (size_t i = render->count, probed = 0; i-- > 0 && probed < MOST_PROBED;) {
        AUTO_FREE char *path = telling_path(target->discovery, &render->objects[i], namespace);
        AUTO_JSON json_t *live = NULL;
        if (!path)
            continue;
        probed++;
        if (!kube_get(target->kube, path, ACCEPT_METADATA, &live, err) &&
            err->status != HTTP_NOT_FOUND && err->status != HTTP_FORBIDDEN)
            return false;
        if (!str_eq(json_annotation(live, "meta.helm.sh/release-name"), name))
            continue;
        /* Flux keeps the records beside its HelmRelease. */
        bool ok = helm_recorded_revision(target->kube, inventory->namespace, name, out, err);
        *out = MAX(*out, 1);
        return ok;
    }
    return true;
}
