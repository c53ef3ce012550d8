/* The Flux operator's FluxInstance. Its controllers are left out, and its sync is the root. */
#include "render/translate/work.h"

/* Whether a patch may be meant for the objects of the sync, and not for the controllers. */
static bool patches_sync(const json_t *patch)
{
    static const char *const kinds[] = {"Kustomization", "GitRepository", "OCIRepository"};
    const char *kind = json_str(patch, "target.kind") ?: json_text(patch, "patch");
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (str_contains(kind, kinds[i]))
            return true;
    return false;
}

void import_flux_instance(Origin *origin)
{
    const json_t *sync = json_at(origin->spec, "sync"), *patch;
    import_note(origin, EFFECT_NOTE, "spec.distribution", "left out: it would install Flux");
    if (!sync)
        return;
    size_t i;
    json_array_foreach (json_at(origin->spec, "kustomize.patches"), i, patch) {
        AUTO_FREE char *field = xasprintf("spec.kustomize.patches[%zu]", i);
        if (patches_sync(patch))
            import_note(origin, EFFECT_SKIPPED, field, "it patches the objects of spec.sync");
    }
    const char *kind = str_or(json_str(sync, "kind"), "GitRepository");
    const char *name = str_or(json_str(sync, "name"), origin->namespace);
    json_t *source =
        json_pack("{sssss{ss}s{sO*sssO*}}", "apiVersion", FLUX_SOURCE_GROUP "/v1", "kind", kind,
                  "metadata", "name", name, "spec", "url", json_at(sync, "url"), "interval",
                  str_or(json_str(sync, "interval"), "1m"), "provider", json_at(sync, "provider"));
    import_set(source, "spec.ref", str_eq(kind, "GitRepository") ? "name" : "tag",
               json_incref(json_at(sync, "ref")));
    if (!str_empty(json_str(sync, "pullSecret")))
        import_set(source, "spec.secretRef", "name", json_incref(json_at(sync, "pullSecret")));
    import_generate(origin, source);
    bool has_tenants = json_bool(origin->spec, "cluster.multitenant", false);
    import_generate(origin,
                    json_pack("{sssss{ss}s{sssbsO*ss*s{ssss}}}", "apiVersion",
                              "kustomize.toolkit.fluxcd.io/v1", "kind", "Kustomization", "metadata",
                              "name", name, "spec", "interval", "10m0s", "prune", true, "path",
                              json_at(sync, "path"), "serviceAccountName",
                              has_tenants ? "kustomize-controller" : NULL, "sourceRef", "kind",
                              kind, "name", name));
}
