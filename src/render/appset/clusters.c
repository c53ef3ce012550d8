/* The clusters generator: an item for each of Argo CD's cluster Secrets. */
#include "render/appset/run.h"

#include "base/codec.h"
#include "kube/selector.h"
#include "render/argocd/project.h"

static json_t *decoded(const json_t *secret, const char *key)
{
    AUTO_BUF Buf text = {0};
    base64_decode(json_text(json_at(secret, "data"), key), &text);
    AUTO_FREE char *printable = str_printable_copy(buf_text(&text));
    return json_string(printable);
}

static json_t *item_of(const json_t *secret)
{
    json_t *name = decoded(secret, "name");
    AUTO_JSON json_t *annotations = json_deep_copy(json_at(secret, "metadata.annotations"));
    /* It holds the credentials. */
    json_object_del(annotations, "kubectl.kubernetes.io/last-applied-configuration");
    return json_pack("{sosososos{sO*sO*}}", "name", name, "nameNormalized",
                     appset_normalized(json_string_value(name)), "server",
                     decoded(secret, "server"), "project", decoded(secret, "project"), "metadata",
                     "labels", json_at(secret, "metadata.labels"), "annotations", annotations);
}

bool appset_clusters(Run *run, const json_t *clusters, json_t *items, Err *err)
{
    const ClusterView *view = run->set->cluster;
    if (view && !run->secrets &&
        !(run->secrets = view->list(view->context, &resource_secrets, run->set->namespace, err)))
        return false;
    const json_t *selector = json_at(clusters, "selector"), *secret;
    bool selects = json_object_size(json_at(selector, "matchLabels")) ||
                   json_array_size(json_at(selector, "matchExpressions"));
    size_t i;
    json_array_foreach (run->secrets, i, secret) {
        if (!str_eq(json_label(secret, "argocd.argoproj.io/secret-type"), "cluster") ||
            (selects && !selector_matches(selector, json_at(secret, "metadata.labels"))))
            continue;
        AUTO_JSON json_t *item = item_of(secret);
        json_array_append_new(items, run->go ? json_incref(item) : appset_flatten(item));
    }
    /* This cluster needs no Secret, and without one has no labels to select it by. */
    if (!selects && !json_find(items, "server", ARGOCD_LOCAL_SERVER))
        json_array_append_new(items, json_pack("{ssssssss}", "name", ARGOCD_LOCAL_NAME,
                                               "nameNormalized", ARGOCD_LOCAL_NAME, "server",
                                               ARGOCD_LOCAL_SERVER, "project", ""));
    return true;
}
