#include "control/runtime/references.h"

typedef struct {
    LIST_HEAD(, Reference) references; /* never empty */
    char key[];
} Referrers;

char *reference_key(const json_t *object, const json_t *ref)
{
    return xasprintf("%s/%s",
                     str_or(json_str(ref, "namespace"), json_text(object, "metadata.namespace")),
                     json_text(ref, "name"));
}

bool metadata_by_key(Kube *kube, const Resource *resource, const char *key, json_t **out, Err *err)
{
    AUTO_FREE char *namespace = xstrndup(key, strcspn(key, "/"));
    const char *name = resource->namespaced ? strchr(key, '/') : NULL;
    AUTO_FREE char *path = resource_path(resource, namespace, name ? name + 1 : namespace);
    return kube_get(kube, path, ACCEPT_METADATA, out, err);
}

void reference_clear(Reference *reference)
{
    if (!reference->key)
        return;
    LIST_REMOVE(reference, link);
    const char *key = TAKE(reference->key);
    const Referrers *referrers = map_get(&reference->kind->referrers, key);
    if (LIST_EMPTY(&referrers->references))
        free(map_remove(&reference->kind->referrers, key));
}

void reference_set(Reference *reference, Managed *from, Reconciler *kind, const char *key)
{
    if (reference->kind == kind && str_eq(reference->key, key))
        return;
    reference_clear(reference);
    if (!key)
        return;
    Referrers *referrers = map_get(&kind->referrers, key);
    if (!referrers) {
        size_t size = strlen(key) + 1;
        referrers = xcalloc(1, sizeof *referrers + size);
        memcpy(referrers->key, key, size);
        map_put(&kind->referrers, key, referrers);
    }
    *reference = (Reference){.from = from, .kind = kind, .key = referrers->key};
    LIST_INSERT_HEAD(&referrers->references, reference, link);
}

Reference *referrer_next(const Managed *referent, const Reference *after)
{
    const Referrers *all = after ? NULL : map_get(&referent->reconciler->referrers, referent->key);
    Reference *next = after ? LIST_NEXT(after, link) : all ? LIST_FIRST(&all->references) : NULL;
    while (next && next->from->gone)
        next = LIST_NEXT(next, link);
    return next;
}

void kind_listen(Reconciler *kind, KindListener *listener)
{
    LIST_INSERT_HEAD(&kind->listeners, listener, link);
}

void kind_unlisten(KindListener *listener)
{
    LIST_REMOVE(listener, link);
}

void managed_notify(const Managed *managed, Notice notice)
{
    NO_WAIT("a notice");
    REFERRERS_EACH (managed, reference)
        reference->from->reconciler->ops->notice(reference->from, managed, notice);
    const KindListener *listener;
    LIST_FOREACH (listener, &managed->reconciler->listeners, link)
        listener->notice(listener->context, managed, notice);
}
