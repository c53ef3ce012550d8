/* The Flux operator's FluxInstance. Its controllers are left out, and its sync is the root. */
#include "manifest/ignore/target.h"
#include "manifest/yaml/yaml.h"
#include "render/mutate/patch.h"
#include "render/translate/work.h"

typedef struct {
    const json_t *target; /* optional */
    json_t *object;
    PatchBudget budget;
} Patching;

static bool apply_operations(Patching *patching, const json_t *operations, Err *err)
{
    size_t i;
    const json_t *operation;
    json_array_foreach (operations, i, operation)
        if (!json_patch_check(operation, err) ||
            !json_patch_apply(operation, patching->object, &patching->budget, err))
            return false;
    return true;
}

static bool names(const json_t *patch, const json_t *object)
{
    return str_eq(json_text(patch, "kind"), json_text(object, "kind")) &&
           str_eq(json_text(patch, "metadata.name"), json_text(object, "metadata.name"));
}

static bool apply_document(void *context, json_t *owned, int line UNUSED, Err *err)
{
    Patching *patching = context;
    AUTO_JSON json_t *patch = owned;
    if (!patching->target && !names(patch, patching->object))
        return true;
    if (json_is_array(patch))
        return apply_operations(patching, patch, err);
    if (!json_is_object(patch))
        return err_input(err, "it is no patch");
    /* As in kustomize, a merge does not rename its target. */
    json_object_del(patch, "apiVersion");
    json_object_del(patch, "kind");
    json_object_del(json_at(patch, "metadata"), "name");
    json_object_del(json_at(patch, "metadata"), "namespace");
    return strategic_merge(patch, patching->object, &patching->budget, err);
}

static bool apply_patch(Patching *patching, const json_t *entry, Err *err)
{
    const char *text = json_text(entry, "patch");
    bool matches;
    patching->target = json_at(entry, "target");
    return ignore_target_matches(patching->target, patching->object, &matches, err) &&
           (!matches || yaml_read_all("patch", text, strlen(text), apply_document, patching, err));
}

/* Takes over object. The patches that are for the controllers do not match it. */
static void generate_patched(Origin *origin, json_t *object)
{
    import_set(object, "metadata", "namespace", json_string(origin->namespace));
    AUTO_JSON json_t *before = json_deep_copy(object);
    Patching patching = {.object = object};
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(origin->spec, "kustomize.patches"), i, entry) {
        Err err;
        if (apply_patch(&patching, entry, &err) &&
            ((names(before, object) &&
              json_equal(json_at(before, "apiVersion"), json_at(object, "apiVersion"))) ||
             err_input(&err, "it renames or deletes an object of spec.sync")))
            continue;
        AUTO_FREE char *field = xasprintf("spec.kustomize.patches[%zu]", i);
        import_note(origin, EFFECT_SKIPPED, field, "%s", err.text);
        json_decref(object);
        object = TAKE(before);
        break;
    }
    import_generate(origin, object);
}

void import_flux_instance(Origin *origin)
{
    const json_t *sync = json_at(origin->spec, "sync");
    import_note(origin, EFFECT_NOTE, "spec.distribution", "left out: it would install Flux");
    if (!sync)
        return;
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
    generate_patched(origin, source);
    bool has_tenants = json_bool(origin->spec, "cluster.multitenant", false);
    generate_patched(origin,
                     json_pack("{sssss{ss}s{sssbsO*ss*s{ssss}}}", "apiVersion",
                               "kustomize.toolkit.fluxcd.io/v1", "kind", "Kustomization",
                               "metadata", "name", name, "spec", "interval", "10m0s", "prune", true,
                               "path", json_at(sync, "path"), "serviceAccountName",
                               has_tenants ? "kustomize-controller" : NULL, "sourceRef", "kind",
                               kind, "name", name));
}
