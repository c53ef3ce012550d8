/* Flux's Kustomization. */
#include "render/translate/flux.h"

#include "base/dns.h"

/* The name that Flux's manual gives it. */
#define USUAL_KEY_SECRET "sops-age"

static const Harmless harmless[] = {
    {"spec.force", "an object opts in, with convoy.kumodo.io/replace"},
    {"spec.validation", "the API server checks every object first"},
    {"spec.decryption.serviceAccountName", "convoy decrypts with age and PGP only"},
    {0},
};

static void convert_build(Origin *origin, json_t *settings)
{
    json_t *spec = origin->spec;
    json_object_set_new(settings, "generate", json_true());
    json_object_set_new(settings, "allowRemoteBases", json_true());
    json_set_text(settings, "namespace", take_namespace(origin, spec, "targetNamespace"));
    json_set_text(settings, "namePrefix", take_text(origin, spec, "namePrefix"));
    json_set_text(settings, "nameSuffix", take_text(origin, spec, "nameSuffix"));
    json_object_set_new(settings, "components", flux_take_text_list(origin, spec, "components"));
    json_object_set_new(settings, "ignoreMissingComponents",
                        flux_take_true(origin, spec, "ignoreMissingComponents"));
    json_object_set_new(settings, "buildMetadata",
                        flux_take_text_list(origin, spec, "buildMetadata"));
    json_object_set_new(settings, "commonMetadata", flux_take_common_metadata(origin));
    flux_take_patches(origin, spec, settings);
}

static void convert_decryption(Origin *origin, json_t *release)
{
    if (!take_if(origin, origin->spec, "decryption.provider", "sops"))
        return;
    const char *secret = take_name(origin, origin->spec, "decryption.secretRef.name");
    import_set(release, "spec.content", "decryption",
               json_pack("{s{ssso*}}", "secretRef", "name", secret ?: USUAL_KEY_SECRET, "optional",
                         secret ? NULL : json_true()));
    if (!secret)
        import_note(
            origin, EFFECT_NOTE, "spec.decryption",
            "Flux used keys of its own; an encrypted file needs the Secret " USUAL_KEY_SECRET
            " in this namespace");
}

static json_t *holder_of(Origin *origin, json_t *item)
{
    const char *kind = str_eq(json_str(item, "kind"), "Secret") ? "Secret" : "ConfigMap";
    if (!is_dns_subdomain(json_text(item, "name")) || !take_if(origin, item, "kind", kind))
        return NULL;
    return json_pack("{ssssso*}", "kind", kind, "name", take_name(origin, item, "name"), "optional",
                     flux_take_true(origin, item, "optional"));
}

static void convert_variables(Origin *origin, json_t *release)
{
    json_t *given = json_at(origin->spec, "postBuild");
    if (!json_is_object(given))
        return;
    take_if(origin, given, "substituteStrategy", "WithVariables");
    /* Whether an unset variable is an error is a setting of Flux's controller. */
    import_set(release, "spec.content", "postBuild",
               json_pack("{so*so*ss*sb}", "substitute",
                         flux_take_text_map(origin, given, "substitute"), "substituteFrom",
                         flux_take_list(origin, given, "substituteFrom", holder_of),
                         "substituteStrategy",
                         take_if(origin, given, "substituteStrategy", "Always") ? "Always" : NULL,
                         "allowUnset", true));
}

static void convert_health(Origin *origin, json_t *release)
{
    bool waits = take_switch(origin, origin->spec, "wait");
    bool checks = json_array_size(take_value(origin, origin->spec, "healthChecks", JSON_ARRAY));
    if (checks && !waits)
        import_note(origin, EFFECT_NOTE, "spec.healthChecks",
                    "the app's own objects are assessed, all of them");
    flux_set_health(origin, release, waits || checks,
                    take_duration(origin, origin->spec, "timeout"));
}

static void convert_policy(Origin *origin, json_t *release)
{
    json_t *spec = origin->spec;
    bool prunes = take_switch(origin, spec, "prune");
    if (prunes)
        import_set(release, "spec.syncPolicy.prune", "orphaned", json_true());
    bool deletes = prunes && !take_if(origin, spec, "deletionPolicy", "Orphan");
    deletes |= take_if(origin, spec, "deletionPolicy", "Delete") ||
               take_if(origin, spec, "deletionPolicy", "WaitForTermination");
    take_if(origin, spec, "deletionPolicy", "Orphan");
    take_if(origin, spec, "deletionPolicy", "MirrorPrune");
    if (!deletes)
        import_set(release, "spec.deletionPolicy", "keepWorkloads", json_true());
    const char *retry = take_duration(origin, spec, "retryInterval");
    if (retry)
        import_set(release, "spec.syncPolicy", "retryBackoff",
                   json_pack("{ssss}", "initial", retry, "max", retry));
    take_value(origin, spec, "force", JSON_FALSE);
    flux_take_ignored_fields(origin, release, "ignore", "Keep");
}

void import_kustomization(Origin *origin)
{
    FluxSource source;
    if (!flux_take_source(origin, json_at(origin->spec, "sourceRef"), "spec.sourceRef",
                          origin->namespace, &source))
        return;
    json_t *release = flux_release(origin);
    json_t *settings =
        import_folder(release, "kustomize", take_text(origin, origin->spec, "path"), NULL);
    flux_use_files(origin, release, source, "spec.sourceRef", settings);
    convert_build(origin, settings);
    convert_decryption(origin, release);
    convert_variables(origin, release);
    convert_health(origin, release);
    convert_policy(origin, release);
    import_note_rest(origin, harmless);
}
