/* Reading a collection page by page. */
#pragma once

#include "api/resource.h"
#include "kube/client.h"

typedef struct {
    const Resource *resource;
    const char *namespace;       /* NULL or "" for all */
    const char *labels, *fields; /* selectors; optional */
    bool metadata_only;
    bool cached; /* from the server's cache: quick, but in one piece, and perhaps a moment old */
} Collection;

/* object is borrowed. Returning false ends the listing early, which is no failure. */
typedef bool ListFn(void *context, json_t *object);

/* Items lack apiVersion and kind, unless they are custom resources. If the listing outlasts the
 * server's snapshot, the error's status is 410. *version (optional) is where a watch would begin;
 * the caller frees it. */
bool kube_list(Kube *kube, const Collection *collection, ListFn *each, void *context,
               char **version, Err *err);
/* The first `most` items as an array. */
json_t *kube_list_some(Kube *kube, const Collection *collection, size_t most, Err *err);

/* The first 100 Events about an object. */
json_t *kube_events_of(Kube *kube, const json_t *object, Err *err);

/* The collection's path with its selectors. The caller frees it. */
char *collection_path(const Collection *collection);

/* kube_get of one object of a collection. */
bool kube_read(Kube *kube, const Resource *resource, const char *namespace, const char *name,
               const char *accept, json_t **out, Err *err);
