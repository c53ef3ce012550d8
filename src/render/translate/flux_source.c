/* Flux's sources. Each is converted when it is first used. */
#include "render/translate/work.h"

static const Harmless harmless[] = {
    {"spec.timeout", "convoy has limits of its own"},
    {"spec.layerSelector", "every layer is unpacked"},
    {"spec.passCredentials", "credentials go only to the source's own host"},
    {"spec.accessFrom", "see allowedNamespaces"},
    {"spec.gitImplementation", "convoy runs git"},
    {0},
};

static json_t *secret_key(const char *secret, const char *key)
{
    return json_pack("{ssss}", "name", secret, "key", key);
}

/* The Secret is not read, so its keys are taken to be the usual ones. */
static void convert_git_login(Origin *origin, const char *url, json_t *spec)
{
    bool is_ssh = str_starts(url, "ssh://");
    const char *secret = is_ssh || str_starts(url, "http://") || str_starts(url, "https://")
                             ? take_name(origin, origin->spec, "secretRef.name")
                             : NULL;
    if (secret && is_ssh) {
        json_t *hosts = secret_key(secret, "known_hosts");
        json_set_text(hosts, "kind", "Secret");
        json_object_set_new(spec, "auth",
                            json_pack("{sss{soso}}", "type", "sshKey", "sshKey", "sshKeyRef",
                                      secret_key(secret, "identity"), "knownHostsRef", hosts));
    } else if (secret) {
        json_object_set_new(spec, "auth", import_password_auth(origin, "spec.secretRef", secret));
    }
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

static void convert_git(Origin *origin, const char *url, json_t *spec)
{
    json_object_set_new(spec, "submodules",
                        json_boolean(take_switch(origin, origin->spec, "recurseSubmodules")));
    convert_git_login(origin, url, spec);
    origin->details = json_pack("{so}", "ref", git_ref(origin));
}

static void convert_registry(Origin *origin, const char *url, json_t *spec)
{
    if (!str_starts(url, "oci://") && !str_starts(url, "http://") && !str_starts(url, "https://"))
        import_note(origin, EFFECT_SKIPPED, "spec.url", "it is no http, https or oci address");
    if (take_switch(origin, origin->spec, "insecure") && str_starts(url, "oci://"))
        json_object_set_new(spec, "plainHTTP", json_true());
    if (take_name(origin, origin->spec, "secretRef.name"))
        import_note(origin, EFFECT_MANUAL, "spec.secretRef",
                    "the user's name is in the Secret; give the registry an auth.basic");
    const char *certificates = take_name(origin, origin->spec, "certSecretRef.name");
    if (certificates) {
        import_set(spec, "tls", "caRef", secret_key(certificates, "ca.crt"));
        import_note(origin, EFFECT_NOTE, "spec.certSecretRef", "only its ca.crt is used");
    }
}

/* The URL's last part is the artifact's name. */
static void convert_artifact(Origin *origin, const char *url, json_t *spec)
{
    const char *last = strrchr(url, '/');
    if (!str_starts(url, "oci://") || last <= url + strlen("oci://") || !last[1]) {
        import_note(origin, EFFECT_SKIPPED, "spec.url", "it is not oci://HOST/NAME");
        return;
    }
    json_object_set_new(spec, "url", json_stringn(url, (size_t)(last - url)));
    const char *digest = take_text(origin, origin->spec, "ref.digest");
    const char *semver = take_text(origin, origin->spec, "ref.semver");
    const char *tag = take_text(origin, origin->spec, "ref.tag");
    origin->details =
        json_pack("{s{ssss*}}", "artifact", "name", last + 1, "version", digest ?: semver ?: tag);
}

static void convert(Origin *origin)
{
    origin->visited = true;
    AUTO_FREE char *url = import_take_url(origin, origin->spec, "url", "spec.url");
    if (!url)
        return;
    json_t *spec = json_pack("{ssss*}", "url", url, "interval",
                             take_duration(origin, origin->spec, "interval"));
    origin->suspended = take_switch(origin, origin->spec, "suspend");
    take_if(origin, origin->spec, "provider", "generic");
    const char *kind = origin->kind;
    if (str_eq(kind, "GitRepository")) {
        convert_git(origin, url, spec);
    } else if (str_eq(kind, "OCIRepository")) {
        kind = "OCIRegistry";
        convert_registry(origin, url, spec);
        convert_artifact(origin, url, spec);
    } else {
        kind = "HelmRegistry";
        convert_registry(origin, url, spec);
        /* The URL says as much. */
        take_text(origin, origin->spec, "type");
    }
    import_make(origin, SOURCE_API, kind, origin->name, spec);
    import_note_rest(origin, harmless);
}

const Origin *import_flux_source(Origin *origin, json_t *reference, const char *field)
{
    const char *kind = take_text(origin, reference, "kind");
    const char *name = take_name(origin, reference, "name");
    const char *namespace =
        str_or(take_namespace(origin, reference, "namespace"), origin->namespace);
    take_text(origin, reference, "apiVersion");
    if (!name || json_object_size(reference) ||
        !(str_eq(kind, "GitRepository") || str_eq(kind, "HelmRepository") ||
          str_eq(kind, "OCIRepository"))) {
        import_note(origin, EFFECT_SKIPPED, field,
                    "it names no GitRepository, HelmRepository or OCIRepository");
        return NULL;
    }
    Origin *source = import_find(origin->import, FLUX_SOURCE_GROUP, kind, namespace, name);
    if (source && !source->visited)
        convert(source);
    if (!source || source->skipped) {
        import_note(origin, EFFECT_SKIPPED, field, "%s %s/%s %s", kind, namespace, name,
                    source ? "is not converted" : "is not in the input");
        return NULL;
    }
    if (source->manual)
        import_note(origin, EFFECT_MANUAL, field, "%s is not carried over whole", source->title);
    origin->suspended |= source->suspended;
    json_array_extend(origin->made, source->made);
    return source;
}
