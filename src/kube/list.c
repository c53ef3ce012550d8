#include "kube/list.h"

char *collection_path(const Collection *collection)
{
    char *path = resource_path(collection->resource, collection->namespace, NULL);
    path_add_query(&path, "labelSelector", collection->labels);
    path_add_query(&path, "fieldSelector", collection->fields);
    return path;
}

bool kube_list(Kube *kube, const Collection *collection, ListFn *each, void *context,
               char **version, Err *err)
{
    AUTO_FREE char *next_page = NULL;
    do {
        AUTO_FREE char *path = collection_path(collection);
        /* A page is held as a tree, so its size bounds our memory. */
        path_add_query(&path, "limit", collection->metadata_only ? "500" : "100");
        path_add_query(&path, "continue", next_page);
        path_add_query(&path, "resourceVersion", collection->cached && !next_page ? "0" : NULL);
        KubeRequest request = {.path = path,
                               .accept = collection->metadata_only ? ACCEPT_METADATA_LIST : NULL};
        AUTO_JSON json_t *page = kube_call(kube, &request, err);
        if (!page)
            return false;
        if (version)
            str_assign(version, json_text(page, "metadata.resourceVersion"));
        size_t i;
        json_t *object;
        json_array_foreach (json_at(page, "items"), i, object)
            if (!each(context, object))
                return true;
        str_assign(&next_page, json_str(page, "metadata.continue"));
    } while (!str_empty(next_page));
    return true;
}

typedef struct {
    json_t *items;
    size_t most;
} Gathered;

static bool gather(void *context, json_t *object)
{
    Gathered *gathered = context;
    json_array_append(gathered->items, object);
    return json_array_size(gathered->items) < gathered->most;
}

json_t *kube_list_some(Kube *kube, const Collection *collection, size_t most, Err *err)
{
    AUTO_JSON json_t *items = json_array();
    return kube_list(kube, collection, gather, &(Gathered){items, most}, NULL, err) ? TAKE(items)
                                                                                    : NULL;
}

bool kube_read(Kube *kube, const Resource *resource, const char *namespace, const char *name,
               const char *accept, json_t **out, Err *err)
{
    AUTO_FREE char *path = resource_path(resource, namespace, name);
    return kube_get(kube, path, accept, out, err);
}

json_t *kube_events_of(Kube *kube, const json_t *object, Err *err)
{
    enum { MOST_EVENTS = 100 };
    AUTO_FREE char *fields = xasprintf("involvedObject.uid=%s", json_text(object, "metadata.uid"));
    const char *namespace = str_or(json_str(object, "metadata.namespace"), "default");
    return kube_list_some(kube, &(Collection){&resource_events, namespace, .fields = fields},
                          MOST_EVENTS, err);
}
