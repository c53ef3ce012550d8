#include "kube/discovery.h"

#include "base/map.h"
#include "io/loop.h"

#include <stdio.h>

#define AGGREGATED(version)                                                                        \
    "application/json;g=apidiscovery.k8s.io;v=" version ";as=APIGroupDiscoveryList"
#define ACCEPT_DISCOVERY AGGREGATED("v2") "," AGGREGATED("v2beta1") ",application/json"
enum { KEY_SIZE = 512 };

/* Never freed before the Discovery, so that others may keep pointers across readings. */
typedef struct {
    Resource resource;
    unsigned reading; /* the last that listed it */
    bool listable, has_status;
    char names[];
} Known;

struct Discovery {
    Kube *kube;
    Map known;     /* by "group/version/kind" */
    Map preferred; /* by "group//kind"; from the last reading only */
    StrList down_groups;
    unsigned reading, readings_begun;
    Millis read_at;
    Mutex mutex;
};

Discovery *discovery_new(Kube *kube)
{
    Discovery *discovery = NEW(Discovery);
    discovery->kube = kube;
    return discovery;
}

void discovery_free(Discovery *discovery)
{
    if (!discovery)
        return;
    MAP_FREE_VALUES(&discovery->known, free);
    map_free(&discovery->preferred);
    strlist_free(&discovery->down_groups);
    free(discovery);
}

static const char *make_key(char key[KEY_SIZE], const char *group, const char *version,
                            const char *kind)
{
    snprintf(key, KEY_SIZE, "%s/%s/%s", group, str_or(version, ""), kind);
    return key;
}

static Known *intern(Discovery *discovery, const Resource *resource)
{
    char key[KEY_SIZE];
    make_key(key, resource->group, resource->version, resource->kind);
    Known *known = map_get(&discovery->known, key);
    if (known && str_eq(known->resource.plural, resource->plural) &&
        known->resource.namespaced == resource->namespaced)
        return known;
    /* A CRD was made again with another shape. The old one is put aside for those who hold it. */
    if (known) {
        AUTO_FREE char *aside = xasprintf("%s#%zu", key, discovery->known.count);
        known->reading = 0;
        map_put(&discovery->known, aside, known);
    }
    known = xcalloc(1, sizeof *known + strlen(resource->group) + strlen(resource->version) +
                           strlen(resource->kind) + strlen(resource->plural) + 4);
    known->resource = *resource;
    const char **names[] = {&known->resource.group, &known->resource.version, &known->resource.kind,
                            &known->resource.plural};
    char *at = known->names;
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *name = *names[i];
        *names[i] = at;
        at = stpcpy(at, name) + 1;
    }
    map_put(&discovery->known, key, known);
    return known;
}

/* Aggregated and per-version discovery name the same facts differently. */
static void add_resource(Discovery *discovery, const char *group, const char *version,
                         const json_t *entry)
{
    Resource resource = {
        .group = group,
        .version = version,
        .kind = str_or(json_str(entry, "responseKind.kind"), json_text(entry, "kind")),
        .plural = str_or(json_str(entry, "resource"), json_text(entry, "name")),
        .namespaced =
            str_eq(json_str(entry, "scope"), "Namespaced") || json_bool(entry, "namespaced", false),
    };
    if (!*resource.kind || strchr(resource.plural, '/'))
        return;
    char key[KEY_SIZE];
    /* Some groups serve one kind under two resources; the first stands. */
    if (discovery_find(discovery, group, version, resource.kind))
        return;
    Known *known = intern(discovery, &resource);
    known->reading = discovery->reading;
    known->has_status = json_find(json_at(entry, "subresources"), "subresource", "status") != NULL;
    known->listable |= json_has_text(json_at(entry, "verbs"), "list");
    if (!map_get(&discovery->preferred, make_key(key, group, NULL, resource.kind)))
        map_put(&discovery->preferred, key, known);
}

/* Versions come in order of preference. */
static void add_group(Discovery *discovery, const json_t *item)
{
    const char *group = json_text(item, "metadata.name");
    size_t i;
    const json_t *version;
    json_array_foreach (json_at(item, "versions"), i, version) {
        if (str_eq(json_str(version, "freshness"), "Stale"))
            strlist_add(&discovery->down_groups, group);
        const json_t *resources = json_at(version, "resources");
        for (size_t k = 0; k < json_array_size(resources); k++)
            add_resource(discovery, group, json_text(version, "version"),
                         json_array_get(resources, k));
    }
}

typedef struct {
    Kube *kube;
    json_t *roots[2]; /* of /api and /apis */
    json_t *versions; /* those still to be read one by one */
} Reading;

static bool read_root(void *context, size_t index, Err *err)
{
    Reading *reading = context;
    KubeRequest request = {.path = index ? "/apis" : "/api", .accept = ACCEPT_DISCOVERY};
    reading->roots[index] = kube_call(reading->kube, &request, err);
    return reading->roots[index] != NULL;
}

static bool read_version(void *context, size_t index, Err *err)
{
    const Reading *reading = context;
    json_t *version = json_array_get(reading->versions, index);
    const char *name = json_text(version, "groupVersion");
    AUTO_FREE char *path = xasprintf("/%s/%s", strchr(name, '/') ? "apis" : "api", name);
    KubeRequest request = {.path = path, .timeout = 10 * SECOND};
    AUTO_JSON json_t *list = kube_call(reading->kube, &request, err);
    if (list)
        json_object_set(version, "resources", json_at(list, "resources"));
    else
        json_set_text(version, "freshness", "Stale");
    return list || err->kind != ERR_CANCELLED;
}

/* Servers before 1.27 answer with group names only. This gives the answer the aggregated shape. */
static void upgrade_old_root(Reading *reading, json_t *root)
{
    if (str_eq(json_str(root, "kind"), "APIGroupDiscoveryList"))
        return;
    json_t *groups = json_at(root, "groups");
    groups =
        groups ? json_incref(groups)
               : json_pack("[{s:[{s:s,s:s}]}]", "versions", "groupVersion", "v1", "version", "v1");
    json_object_set_new(root, "items", groups);
    size_t i;
    json_t *group;
    json_array_foreach (groups, i, group) {
        json_set_text(json_ensure(group, "metadata"), "name", json_str(group, "name"));
        json_array_extend(reading->versions, json_at(group, "versions"));
    }
}

static bool read_all(Discovery *discovery, Err *err)
{
    Reading reading = {.kube = discovery->kube, .versions = json_array()};
    bool ok = task_each(COUNT(reading.roots), COUNT(reading.roots), read_root, &reading, err);
    for (size_t i = 0; ok && i < COUNT(reading.roots); i++)
        upgrade_old_root(&reading, reading.roots[i]);
    ok = ok && task_each(json_array_size(reading.versions), 16, read_version, &reading, err);
    if (ok) {
        discovery->reading = discovery->readings_begun;
        map_free(&discovery->preferred);
        strlist_free(&discovery->down_groups);
    }
    for (size_t i = 0; i < COUNT(reading.roots); i++) {
        const json_t *groups = json_at(reading.roots[i], "items");
        for (size_t k = 0; ok && k < json_array_size(groups); k++)
            add_group(discovery, json_array_get(groups, k));
        json_decref(reading.roots[i]);
    }
    json_decref(reading.versions);
    return ok;
}

bool discovery_refresh(Discovery *discovery, Millis max_age, Err *err)
{
    if (discovery->reading && clock_steady() - discovery->read_at < max_age)
        return true;
    unsigned begun_before = discovery->readings_begun;
    Millis asked_at = clock_steady();
    if (!mutex_lock(&discovery->mutex, err))
        return false;
    bool ok = discovery->reading > begun_before ||
              (discovery->reading && max_age > 0 && asked_at - discovery->read_at < max_age);
    if (!ok) {
        Millis began_at = clock_steady();
        discovery->readings_begun++;
        ok = read_all(discovery, err);
        if (ok)
            discovery->read_at = began_at;
    }
    mutex_unlock(&discovery->mutex);
    return ok;
}

const Resource *discovery_find(const Discovery *discovery, const char *group, const char *version,
                               const char *kind)
{
    char key[KEY_SIZE];
    const Known *known = map_get(version ? &discovery->known : &discovery->preferred,
                                 make_key(key, group, version, kind));
    return known && known->reading && known->reading == discovery->reading ? &known->resource
                                                                           : NULL;
}

const Resource *discovery_expect(Discovery *discovery, const Resource *resource)
{
    return discovery_find(discovery, resource->group, resource->version, resource->kind)
               ?: &intern(discovery, resource)->resource;
}

bool discovery_has_status(const Discovery *discovery, const Resource *resource)
{
    char key[KEY_SIZE];
    const Known *known = map_get(&discovery->known,
                                 make_key(key, resource->group, resource->version, resource->kind));
    return known && known->has_status;
}

bool discovery_is_down(const Discovery *discovery, const char *group)
{
    return strlist_has(&discovery->down_groups, group);
}

const char *discovery_any_down(const Discovery *discovery)
{
    return discovery->down_groups.count ? discovery->down_groups.items[0] : NULL;
}

const Resource **discovery_listable(const Discovery *discovery, size_t *count)
{
    const Resource **resources = NULL;
    *count = 0;
    MAP_EACH (&discovery->preferred, entry) {
        const Known *known = entry->value;
        if (known->listable && known->resource.namespaced)
            *ARRAY_PUSH(resources, *count) = &known->resource;
    }
    return resources;
}

const Resource **discovery_served(const Discovery *discovery, size_t *count)
{
    const Resource **resources = NULL;
    *count = 0;
    MAP_EACH (&discovery->known, entry) {
        const Known *known = entry->value;
        if (known->reading && known->reading == discovery->reading)
            *ARRAY_PUSH(resources, *count) = &known->resource;
    }
    return resources;
}
