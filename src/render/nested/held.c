/* What stands for an app that cannot be translated. Nothing that it had may leave the render, or
 * its parent would prune it. */
#include "base/dns.h"
#include "manifest/object.h"
#include "render/nested/nested.h"
#include "render/translate/work.h"
#include "source/kinds.h"

#define NOT_TRANSLATED "not-translated"

typedef struct {
    const json_t *release; /* the parent */
    json_t *objects;
    json_t *present; /* the keys of objects */
} Holding;

char *nested_hold_message(const json_t *app)
{
    const char *field = json_text(app, "field");
    return xasprintf("%s: %s: %s%s%s", json_text(app, "place"), json_text(app, "object"), field,
                     *field ? ": " : "", json_text(app, "message"));
}

static char *key_of(const json_t *object)
{
    return xasprintf("%s/%s/%s", json_text(object, "kind"), json_text(object, "metadata.namespace"),
                     json_text(object, "metadata.name"));
}

static bool add(const Holding *holding, json_t *object)
{
    AUTO_FREE char *key = key_of(object);
    if (json_object_get(holding->present, key))
        return false;
    json_object_set_new(holding->present, key, json_true());
    return json_array_append(holding->objects, object) == 0;
}

/* If a Release or a source that this render comes from were held, the commit that mends it could
 * never arrive. */
static bool is_lifeline(const json_t *release, const char *kind, const char *namespace,
                        const char *name)
{
    AUTO_JSON json_t *ancestors = import_ancestors(release);
    AUTO_FREE char *key = xasprintf("%s/%s/%s", kind, namespace, name);
    return json_has_text(ancestors, key);
}

static void set_hold(json_t *object, const json_t *app)
{
    AUTO_FREE char *message = nested_hold_message(app);
    import_set(object, "spec.hold", "message", json_string(message));
    /* Or the later waves of an app of apps would wait for it. */
    if (str_starts(json_str(app, "object"), "Application"))
        import_set(object, "metadata.annotations", ANNOTATION_PREFIX "ignore-health",
                   json_string("true"));
}

/* Whether it now shows the cause. */
static bool hold_object(const Holding *holding, json_t *object, const json_t *app)
{
    const char *kind = json_text(object, "kind");
    if (str_eq(kind, "Fleet"))
        import_set(object, "spec", "paused", json_true());
    if ((!str_eq(kind, "Release") && !source_kind_for_object(kind)) ||
        is_lifeline(holding->release, kind, json_text(object, "metadata.namespace"),
                    json_text(object, "metadata.name")))
        return false;
    set_hold(object, app);
    /* What is not translated may say that its objects are to stay. */
    if (str_eq(kind, "Release"))
        import_set(object, "spec.deletionPolicy", "keepWorkloads", json_true());
    return true;
}

static json_t *placeholder(const Holding *holding, const json_t *app, const char *kind,
                           const char *name)
{
    const char *home = str_or(json_str(holding->release, "metadata.namespace"), "default");
    const char *namespace = json_text(app, "becomes.namespace");
    namespace = is_dns_label(namespace) ? namespace : home;
    bool is_release = str_eq(kind, "Release");
    json_t *object =
        json_pack("{sssss{sssss{sO}}}", "apiVersion", is_release ? CORE_API : SOURCE_API, "kind",
                  kind, "metadata", "name", name, "namespace", namespace, "annotations",
                  ANNOTATION_TRANSLATED_FROM, json_at(app, "from"));
    set_hold(object, app);
    if (!is_release) {
        import_set(object, "spec", "url",
                   json_sprintf("%s://" NOT_TRANSLATED ".invalid",
                                str_eq(kind, "OCIRegistry") ? "oci" : "https"));
        return object;
    }
    const json_t *cluster = json_at(holding->release, "spec.clusterRef");
    const char *cluster_namespace = str_or(json_str(cluster, "namespace"), home);
    import_set(object, "spec.hold", "placeholder", json_true());
    import_set(object, "spec", "clusterRef",
               json_pack("{ssss*}", "name", json_text(cluster, "name"), "namespace",
                         str_eq(cluster_namespace, namespace) ? NULL : cluster_namespace));
    import_use_source_named(object, "GitRepository", namespace, NOT_TRANSLATED, NULL);
    import_set(object, "spec.content", "type", json_string("manifests"));
    /* It may take the place of a Release that `convoy import` made. */
    import_set(object, "spec.deletionPolicy", "keepWorkloads", json_true());
    json_set_text(json_at(object, "spec"), "serviceAccountName",
                  json_str(holding->release, "spec.serviceAccountName"));
    return object;
}

static void add_placeholder(const Holding *holding, const json_t *app)
{
    const char *kind = json_str(app, "becomes.kind"), *name = json_text(app, "becomes.name");
    bool may_have_its_name =
        kind && (str_eq(kind, "Release") || source_kind_for_object(kind)) &&
        is_dns_subdomain(name) &&
        !is_lifeline(holding->release, kind, json_text(app, "becomes.namespace"), name);
    AUTO_JSON json_t *own = may_have_its_name ? placeholder(holding, app, kind, name) : NULL;
    if (own && add(holding, own))
        return;
    Digest end = digest_of_text(json_text(app, "from"));
    digest_add_text(&end, json_text(holding->release, "metadata.name"));
    AUTO_FREE char *start = import_slug(name);
    AUTO_FREE char *other = xasprintf("%s-%.6s.held", start, end.hex);
    AUTO_JSON json_t *beside = placeholder(holding, app, "Release", other);
    add(holding, beside);
}

/* The held app that an object of the last render belongs to: its own, or a generator above it. */
static const json_t *holder_of(const json_t *held, const json_t *object)
{
    AUTO_FREE char *from = xstrdup(json_annotation(object, ANNOTATION_TRANSLATED_FROM));
    for (char *end = from ? from + strlen(from) : NULL; end;
         end = strrchr(from, TRANSLATED_FROM_SEPARATOR[0])) {
        *end = '\0';
        if (json_object_get(held, from))
            return json_object_get(held, from);
    }
    return NULL;
}

static void collect_names(json_t *value, json_t *names)
{
    const char *key;
    size_t i;
    json_t *member;
    if (json_str(value, "name"))
        json_object_set_new(names, json_str(value, "name"), json_true());
    json_object_foreach (value, key, member)
        collect_names(member, names);
    json_array_foreach (value, i, member)
        collect_names(member, names);
}

void nested_hold(const json_t *release, const json_t *apps, const json_t *last, json_t *objects)
{
    AUTO_JSON json_t *present = json_object();
    AUTO_JSON json_t *held = json_object();
    AUTO_JSON json_t *shown = json_object();
    AUTO_JSON json_t *used = json_object();
    Holding holding = {release, objects, present};
    size_t i;
    json_t *each;
    json_array_foreach (objects, i, each) {
        AUTO_FREE char *key = key_of(each);
        json_object_set_new(present, key, json_true());
    }
    json_array_foreach (apps, i, each)
        if (json_at(each, "message"))
            json_object_set(held, json_text(each, "from"), each);
    json_array_foreach (last, i, each) {
        const json_t *app = holder_of(held, each);
        AUTO_JSON json_t *kept = app ? json_deep_copy(each) : NULL;
        if (!kept || !add(&holding, kept))
            continue;
        collect_names(json_at(kept, "spec"), used);
        if (hold_object(&holding, kept, app))
            json_object_set_new(shown, json_text(app, "from"), json_true());
    }
    json_array_foreach (last, i, each)
        if (str_eq(json_annotation(each, ANNOTATION_TRANSLATED_FROM), TRANSLATED_FROM_SEVERAL) &&
            json_object_get(used, json_text(each, "metadata.name")))
            add(&holding, each);
    const char *from;
    json_object_foreach (held, from, each)
        if (!json_object_get(shown, from))
            add_placeholder(&holding, each);
}
