/* Finds the kind of each object of a render: in the cluster, or in a CRD beside it. */
#include "sync/observe/kinds.h"

#include "manifest/annotation.h"

void resolver_expect(KindResolver *resolver, const json_t *crd)
{
    size_t i;
    const json_t *version;
    json_array_foreach (json_at(crd, "spec.versions"), i, version) {
        Resource resource = resource_of_crd(crd, version);
        AUTO_FREE char *key =
            xasprintf("%s/%s/%s", resource.group, resource.version, resource.kind);
        if (json_at(version, "subresources.status"))
            map_put(&resolver->reporting_kinds, key, resolver);
        if (json_bool(version, "served", false) && *resource.plural)
            map_put(&resolver->rendered_kinds, key,
                    (void *)discovery_expect(resolver->discovery, &resource));
    }
}

const Resource *resolver_find(KindResolver *resolver, const json_t *object, Item *item, Err *err)
{
    const char *api_version = json_text(object, "apiVersion"), *kind = json_text(object, "kind");
    AUTO_FREE char *group = api_version_group(api_version);
    const char *version = api_version_version(api_version);
    Discovery *discovery = resolver->discovery;
    const Resource *resource = discovery_find(discovery, group, version, kind);
    AUTO_FREE char *key =
        resource && !resolver->reporting_kinds.count ? NULL : xasprintf("%s/%s", api_version, kind);
    item->has_status = key && map_get(&resolver->reporting_kinds, key);
    if (resource || (resource = map_get(&resolver->rendered_kinds, key)))
        return resource;
    if (!resolver->discovery_is_fresh) {
        resolver->discovery_is_fresh = true;
        return discovery_refresh(discovery, 0, err) ? resolver_find(resolver, object, item, err)
                                                    : NULL;
    }
    item->awaits_kind = resolver->may_wait && !group_is_built_in(group) &&
                        (resolver->all_wait || object_has_mark(object, MARK_AWAIT_KIND) ||
                         object_has_mark(object, MARK_IGNORE));
    if (item->awaits_kind)
        return kind_guess(discovery, object);
    const Resource *other = discovery_find(discovery, group, NULL, kind);
    if (discovery_is_down(discovery, group))
        err_set(err, "the API %s is registered, but does not answer", api_version);
    else if (other)
        err_input(err, "apiVersion: the cluster does not serve %s in %s; it has %s%s%s", kind,
                  api_version, group, *group ? "/" : "", other->version);
    else
        err_input(err,
                  "kind: unknown kind %s in %s: the cluster does not serve it, and no CRD here "
                  "defines it",
                  kind, api_version);
    err->status = err->kind == ERR_INPUT && !other ? HTTP_NOT_FOUND : 0;
    return NULL;
}

void resolver_clear(KindResolver *resolver)
{
    map_free(&resolver->rendered_kinds);
    map_free(&resolver->reporting_kinds);
}
