/* What is the same for the objects of every converter. */
#include "manifest/object.h"
#include "render/translate/work.h"
#include "source/kinds.h"

enum { MOST_ANCESTORS = 64 };

char *import_lineage(const Origin *origin)
{
    AUTO_FREE char *above = origin->generator ? import_lineage(origin->generator) : NULL;
    return xasprintf("%s%s%s", str_or(above, ""), above ? TRANSLATED_FROM_SEPARATOR : "",
                     origin->title);
}

static void annotate(json_t *object, const char *key, const char *value)
{
    json_set_text(json_ensure(object, "metadata.annotations"), key, value);
}

/* Only those that tell the parent how to apply and prune it. With a tracking label, the old tool
 * could take a Release for its own and prune it. */
static void carry_annotations(const Origin *origin, json_t *object)
{
    static const char *const keys[] = {
        "argocd.argoproj.io/sync-wave",      "argocd.argoproj.io/sync-options",
        "kustomize.toolkit.fluxcd.io/prune", "kustomize.toolkit.fluxcd.io/reconcile",
        "kustomize.toolkit.fluxcd.io/ssa",   "helm.sh/resource-policy",
        "objectset.rio.cattle.io/prune",     (ANNOTATION_PREFIX "prune"),
    };
    for (size_t i = 0; i < COUNT(keys); i++) {
        const char *value =
            json_annotation(origin->object, keys[i]) ?: json_label(origin->object, keys[i]);
        if (value && !json_annotation(object, keys[i]))
            annotate(object, keys[i], value);
    }
}

static char *key_of(const json_t *object)
{
    return xasprintf("Release/%s/%s", json_text(object, "metadata.namespace"),
                     json_text(object, "metadata.name"));
}

static char *source_key_of(const json_t *release)
{
    const char *type = json_text(release, "spec.source.type");
    const json_t *ref = json_object_get(json_at(release, "spec.source"), type);
    return xasprintf("%s/%s/%s", source_kind_named(type)->resource.kind,
                     json_str(ref, "namespace") ?: json_text(release, "metadata.namespace"),
                     json_text(ref, "name"));
}

json_t *import_ancestors(const json_t *parent)
{
    json_t *ancestors =
        json_deep_copy(json_at(parent, "spec.nestedApps.ancestors")) ?: json_array();
    AUTO_FREE char *key = key_of(parent);
    AUTO_FREE char *source = source_key_of(parent);
    if (parent)
        json_array_append_new(ancestors, json_string(key));
    if (parent && !json_has_text(ancestors, source))
        json_array_append_new(ancestors, json_string(source));
    return ancestors;
}

static bool is_on_this_cluster(const Origin *origin, const json_t *release)
{
    AUTO_JSON json_t *probe = json_object();
    import_set(probe, "metadata", "namespace", json_string(origin->namespace));
    import_set_local_cluster(origin->import, probe);
    return json_equal(json_at(probe, "spec.clusterRef"), json_at(release, "spec.clusterRef"));
}

static void pass_options_on(const Origin *origin, json_t *release, json_t *ancestors)
{
    AUTO_JSON json_t *references = json_array();
    json_array_extend(references, json_at(release, "spec.nestedApps.references"));
    size_t i;
    json_t *reference;
    /* Only a tool's own apps look its objects up. */
    json_array_foreach (origin->import->references, i, reference)
        if (str_contains(json_str(reference, "apiVersion"), "fluxcd.io/") ==
                str_ends(origin->group, "fluxcd.io") &&
            !str_eq(origin->kind, "HelmRelease"))
            json_array_append(references, reference);
    const json_t *given = origin->import->rules->options;
    import_set(release, "spec", "nestedApps",
               json_pack("{sbsO*sO*sO*sO*sO*}", "follow", true, "correctDrift",
                         json_at(given, "correctDrift"), "leaveOut", json_at(given, "leaveOut"),
                         "allowedNamespaces", json_at(given, "allowedNamespaces"), "ancestors",
                         json_array_size(ancestors) ? ancestors : NULL, "references",
                         json_array_size(references) ? references : NULL));
}

/* A FluxInstance's sync is the root, though the apps below it are what installs it. */
static bool is_of_operator(const Origin *origin)
{
    return origin->generator && str_eq(origin->generator->kind, "FluxInstance");
}

/* The root follows its own definition. Where one of its descendants holds that, the two must not
 * wait for each other's health or deletion. */
static void keep_root(const Origin *origin, json_t *release)
{
    const ImportRules *rules = origin->import->rules;
    AUTO_FREE char *key = key_of(release);
    AUTO_FREE char *parent = key_of(rules->parent);
    if (!str_eq(key, parent)) {
        annotate(release, ANNOTATION_PREFIX "keep", "true");
        annotate(release, ANNOTATION_PREFIX "ignore-health", "true");
        json_object_del(json_at(release, "spec.nestedApps"), "ancestors");
        json_object_del(json_at(release, "spec.nestedApps"), "references");
        return;
    }
    import_set(release, "spec", "nestedApps", json_deep_copy(rules->options));
    if (is_on_this_cluster(origin, release))
        import_set(release, "spec", "clusterRef",
                   json_deep_copy(json_at(rules->parent, "spec.clusterRef")));
}

/* False if the Release is another's to deploy. */
static bool inherit_in_release(Origin *origin, json_t *release)
{
    const ImportRules *rules = origin->import->rules;
    AUTO_JSON json_t *ancestors = import_ancestors(rules->parent);
    AUTO_FREE char *key = key_of(release);
    /* An app for another cluster leaves its nested apps to the tool that runs there. */
    if (is_on_this_cluster(origin, release))
        pass_options_on(origin, release, ancestors);
    /* Without an account it could act as the controller, where its parent cannot. */
    if (!json_at(release, "spec.serviceAccountName"))
        json_set_text(json_at(release, "spec"), "serviceAccountName",
                      json_str(rules->parent, "spec.serviceAccountName"));
    if (origin->manual)
        import_set(release, "spec.syncPolicy", "automatic", json_false());
    if (!str_eq(json_str(release, "kind"), "Release"))
        return true;
    if (str_eq(json_string_value(json_array_get(ancestors, 0)), key) || is_of_operator(origin))
        keep_root(origin, release);
    else if (json_has_text(ancestors, key))
        return import_note(origin, EFFECT_NOTE, "", "left out: its parent deploys it");
    else if (json_array_size(ancestors) > MOST_ANCESTORS)
        return import_note(origin, EFFECT_SKIPPED, "metadata",
                           "it is nested below over %d Releases and sources", MOST_ANCESTORS);
    return true;
}

static void allow_namespace(json_t *object, const char *namespace)
{
    json_t *spec = json_at(object, "spec");
    if (!spec || str_eq(namespace, json_str(object, "metadata.namespace")) ||
        json_has_text(json_at(spec, "allowedNamespaces"), namespace))
        return;
    if (!json_at(spec, "allowedNamespaces"))
        json_object_set_new(spec, "allowedNamespaces", json_array());
    json_array_append_new(json_at(spec, "allowedNamespaces"), json_string(namespace));
}

/* Who wrote a source and an app into one render lets the one use the other. */
static void allow_use(const Origin *origin, const json_t *release)
{
    AUTO_FREE char *key = source_key_of(release);
    allow_namespace(json_object_get(origin->import->names, key), origin->namespace);
}

void import_inherit(Origin *origin)
{
    AUTO_FREE char *lineage = import_lineage(origin);
    const json_t *allowed = json_at(origin->import->rules->options, "allowedNamespaces");
    for (size_t i = json_array_size(origin->made); i-- > 0;) {
        json_t *object = json_array_get(origin->made, i);
        const char *kind = json_text(object, "kind");
        bool is_local_cluster = object == origin->import->cluster;
        if (is_local_cluster)
            allow_namespace(object, origin->namespace);
        if (is_local_cluster || str_eq(json_str(object, "apiVersion"), SOURCE_API))
            for (size_t k = 0; k < json_array_size(allowed); k++)
                allow_namespace(object, json_string_value(json_array_get(allowed, k)));
        if (str_eq(json_annotation(object, ANNOTATION_TRANSLATED_FROM), lineage))
            carry_annotations(origin, object);
        /* Taking the operator out of a repository must not take all apps with it. */
        if (is_of_operator(origin) && !is_local_cluster)
            annotate(object, ANNOTATION_PREFIX "keep", "true");
        if (origin->suspended && (str_eq(kind, "Release") || str_eq(kind, "Fleet")))
            import_set(object, "spec", "paused", json_true());
        if (str_starts(kind, "Release"))
            allow_use(origin, object);
        if (str_starts(kind, "Release") && !inherit_in_release(origin, object))
            json_array_clear(origin->made);
        i = MIN(i, json_array_size(origin->made));
    }
}
