/* Flux's sources, and the references to them. */
#include "render/translate/flux.h"

static const Harmless harmless[] = {
    {"spec.timeout", "convoy has limits of its own"},
    {"spec.passCredentials", "credentials go only to the source's own host"},
    {"spec.accessFrom", "see allowedNamespaces"},
    {"spec.gitImplementation", "convoy runs git"},
    {0},
};

static json_t *secret_key(const char *secret, const char *key)
{
    return json_pack("{ssss}", "name", secret, "key", key);
}

/* The Secret is not read here. Its keys tell the controller what kind of login it is. */
static void convert_login(Origin *origin, const char *type, json_t *spec)
{
    const char *secret = take_name(origin, origin->spec, "secretRef.name");
    if (secret)
        json_object_set_new(
            spec, "auth",
            json_pack("{sss{s{ss}}}", "type", type, type, "secretRef", "name", secret));
}

static void convert_ssh_login(Origin *origin, json_t *spec)
{
    const char *secret = take_name(origin, origin->spec, "secretRef.name");
    if (!secret)
        return;
    json_t *hosts = secret_key(secret, "known_hosts");
    json_set_text(hosts, "kind", "Secret");
    json_object_set_new(spec, "auth",
                        json_pack("{sss{soso}}", "type", "sshKey", "sshKey", "sshKeyRef",
                                  secret_key(secret, "identity"), "knownHostsRef", hosts));
}

/* In Flux's order of precedence. */
static json_t *git_ref(Origin *origin)
{
    json_t *ref = json_at(origin->spec, "ref");
    const char *name = json_text(ref, "name");
    AUTO_JSON json_t *commit = import_git_ref(json_text(ref, "commit"), "branch");
    AUTO_JSON json_t *named = import_git_ref(name, "other");
    const char *semver = take_text(origin, ref, "semver"), *tag = take_text(origin, ref, "tag");
    const char *branch = str_or(take_text(origin, ref, "branch"), "master");
    if (take_text(origin, ref, "commit")) {
        take_text(origin, ref, "name");
        if (!json_at(commit, "commit"))
            import_note(origin, EFFECT_SKIPPED, "spec.ref.commit", "convoy needs the full hash");
        return TAKE(commit);
    }
    if (take_text(origin, ref, "name")) {
        if (!str_starts(name, "refs/") || json_at(named, "other"))
            import_note(origin, EFFECT_SKIPPED, "spec.ref.name", "it is no branch and no tag");
        return TAKE(named);
    }
    return json_pack("{ss}", semver ? "semver" : tag ? "tag" : "branch", semver ?: tag ?: branch);
}

static bool is_http(const char *url)
{
    return str_starts(url, "http://") || str_starts(url, "https://");
}

/* NULL if the origin is skipped. */
static json_t *start_source(Origin *origin)
{
    AUTO_FREE char *url = import_take_url(origin, origin->spec, "url", "spec.url");
    if (!url)
        return NULL;
    origin->suspended = take_switch(origin, origin->spec, "suspend");
    if (origin->suspended)
        import_note(origin, EFFECT_MANUAL, "spec.suspend", "it is suspended");
    take_if(origin, origin->spec, "provider", "generic");
    return json_pack("{ssss*}", "url", url, "interval",
                     take_duration(origin, origin->spec, "interval"));
}

static void finish_source(Origin *origin, json_t *spec)
{
    import_make(origin, SOURCE_API, origin->row->becomes, origin->name, spec);
    import_note_rest(origin, harmless);
}

/* Even an empty one turns the usual patterns off. */
static void convert_ignore(Origin *origin, json_t *spec)
{
    if (json_is_string(json_at(origin->spec, "ignore")))
        json_set_text(spec, "ignore", take_text(origin, origin->spec, "ignore") ?: "\n");
}

void import_flux_git(Origin *origin)
{
    json_t *spec = start_source(origin);
    if (!spec)
        return;
    json_object_set_new(spec, "ref", git_ref(origin));
    json_object_set_new(spec, "submodules",
                        json_boolean(take_switch(origin, origin->spec, "recurseSubmodules")));
    convert_ignore(origin, spec);
    if (str_starts(json_str(spec, "url"), "ssh://"))
        convert_ssh_login(origin, spec);
    else if (is_http(json_str(spec, "url")))
        convert_login(origin,
                      take_if(origin, origin->spec, "provider", "github") ? "githubApp" : "secret",
                      spec);
    finish_source(origin, spec);
}

static void convert_registry(Origin *origin, json_t *spec)
{
    if (take_switch(origin, origin->spec, "insecure") && !is_http(json_str(spec, "url")))
        json_object_set_new(spec, "plainHTTP", json_true());
    convert_login(origin, "secret", spec);
    const char *certificates = take_name(origin, origin->spec, "certSecretRef.name");
    if (certificates) {
        import_set(spec, "tls", "caRef", secret_key(certificates, "ca.crt"));
        import_note(origin, EFFECT_NOTE, "spec.certSecretRef", "only its ca.crt is used");
    }
}

void import_flux_charts(Origin *origin)
{
    json_t *spec = start_source(origin);
    if (!spec)
        return;
    const char *url = json_str(spec, "url");
    if (!is_http(url) && !str_starts(url, "oci://"))
        import_note(origin, EFFECT_SKIPPED, "spec.url", "it is no http, https or oci address");
    take_text(origin, origin->spec, "type"); /* the URL says as much */
    convert_registry(origin, spec);
    finish_source(origin, spec);
}

/* An artifact of one of these types has one such layer, and convoy unpacks that. */
static void take_usual_layer(Origin *origin)
{
    json_t *selector = json_at(origin->spec, "layerSelector");
    take_if(origin, selector, "mediaType", "application/vnd.cncf.helm.chart.content.v1.tar+gzip");
    take_if(origin, selector, "mediaType", "application/vnd.cncf.flux.content.v1.tar+gzip");
    take_if(origin, selector, "operation", "copy");
    take_if(origin, selector, "operation", "extract");
}

/* The URL's last part is the artifact's name. */
void import_flux_oci(Origin *origin)
{
    json_t *spec = start_source(origin);
    if (!spec)
        return;
    AUTO_FREE char *url = xstrdup(json_text(spec, "url"));
    char *last = strrchr(url, '/');
    if (!str_starts(url, "oci://") || last <= url + strlen("oci://") || !last[1]) {
        import_note(origin, EFFECT_SKIPPED, "spec.url", "it is not oci://HOST/NAME");
        json_decref(spec);
        return;
    }
    *last = '\0';
    json_set_text(spec, "url", url);
    const char *digest = take_text(origin, origin->spec, "ref.digest");
    const char *semver = take_text(origin, origin->spec, "ref.semver");
    const char *tag = take_text(origin, origin->spec, "ref.tag");
    if (digest || !semver)
        take_text(origin, origin->spec, "ref.semverFilter");
    json_object_set_new(
        spec, "artifact",
        json_pack("{ssss*}", "name", last + 1, "version", digest ?: semver ?: tag));
    take_usual_layer(origin);
    convert_ignore(origin, spec);
    convert_registry(origin, spec);
    finish_source(origin, spec);
}

bool flux_take_source(Origin *origin, json_t *reference, const char *field, const char *namespace,
                      FluxSource *out)
{
    *out = (FluxSource){take_text(origin, reference, "kind"),
                        take_namespace(origin, reference, "namespace") ?: namespace,
                        take_name(origin, reference, "name")};
    take_text(origin, reference, "apiVersion");
    return (out->kind && out->name && str_empty(json_str(reference, "namespace"))) ||
           import_note(origin, EFFECT_SKIPPED, field, "it names no source");
}

/* Without a parent nothing holds a source, so its users must. */
static void share_fate(Origin *origin, FluxSource source, const char *field)
{
    Origin *found =
        import_find(origin->import, FLUX_SOURCE_GROUP, source.kind, source.namespace, source.name);
    if (origin->import->rules->parent)
        return;
    if (!found) {
        import_note(origin, EFFECT_NOTE, field, "%s %s/%s is not in the input, and is waited for",
                    source.kind, source.namespace, source.name);
        return;
    }
    import_visit(found);
    origin->suspended |= found->suspended;
    if (found->skipped)
        import_note(origin, EFFECT_SKIPPED, field, "%s is not converted", found->title);
    else if (found->manual)
        import_note(origin, EFFECT_MANUAL, field, "%s is not carried over whole", found->title);
}

void flux_use_source(Origin *origin, json_t *release, FluxSource source, const char *field,
                     json_t *details)
{
    AUTO_JSON json_t *like =
        json_pack("{ssss}", "apiVersion", FLUX_SOURCE_GROUP "/v1", "kind", source.kind);
    import_use_source_named(release, import_kind_of(like)->becomes, source.namespace, source.name,
                            details);
    share_fate(origin, source, field);
}

void flux_use_files(Origin *origin, json_t *release, FluxSource source, const char *field,
                    json_t *settings)
{
    if (str_eq(source.kind, "ExternalArtifact") &&
        json_object_set_new(settings, "copy", flux_resolve_artifact(origin, &source, field)) != 0)
        return;
    if (!str_eq(source.kind, "GitRepository") && !str_eq(source.kind, "OCIRepository")) {
        import_note(origin, EFFECT_SKIPPED, field, "it names no GitRepository or OCIRepository");
        return;
    }
    import_set(settings, "ignore", "type", json_string("sourceignore"));
    flux_use_source(origin, release, source, field, NULL);
}
