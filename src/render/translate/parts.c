#include "render/translate/work.h"

#include "base/digest.h"
#include "base/semver.h"
#include "source/kinds.h"

#include <ctype.h>

#define LOCAL_CLUSTER "local"

enum { LONGEST_SLUG = 63, LONGEST_URL = 2048 };

char *import_slug(const char *text)
{
    AUTO_BUF Buf slug = {0};
    for (bool gap = false; *text && slug.len + 1 < LONGEST_SLUG; text++) {
        bool kept = (unsigned char)*text < 128 && isalnum((unsigned char)*text);
        if (kept)
            buf_addf(&slug, "%s%c", gap && slug.len ? "-" : "", tolower((unsigned char)*text));
        gap = !kept;
    }
    return xasprintf("%s", str_or(buf_text(&slug), "imported"));
}

void import_set(json_t *object, const char *path, const char *key, json_t *value)
{
    if (value)
        json_object_set_new(json_ensure(object, path), key, value);
}

/* Gives the object that has the name from now on: this one, or one that had it before. */
static json_t *claim_name(Import *import, json_t *object)
{
    AUTO_FREE char *key =
        xasprintf("%s/%s/%s", json_text(object, "kind"), json_text(object, "metadata.namespace"),
                  json_text(object, "metadata.name"));
    if (!json_object_get(import->names, key))
        json_object_set(import->names, key, object);
    return json_object_get(import->names, key);
}

json_t *import_make(Origin *origin, const char *api, const char *kind, const char *name,
                    json_t *spec)
{
    AUTO_JSON json_t *object =
        json_pack("{sssss{ssss}so*}", "apiVersion", api, "kind", kind, "metadata", "name", name,
                  "namespace", origin->namespace, "spec", spec);
    json_t *holder = claim_name(origin->import, object);
    AUTO_FREE char *seed = spec ? json_to_text(spec) : xstrdup(origin->title);
    for (Digest end = digest_of_text(seed);
         holder != object && !(spec && json_equal(holder, object)); digest_add_text(&end, seed)) {
        AUTO_FREE char *start = import_slug(name);
        import_set(object, "metadata", "name", json_sprintf("%s-%.6s", start, end.hex));
        holder = claim_name(origin->import, object);
    }
    json_array_append(origin->made, holder);
    return holder;
}

json_t *import_release(Origin *origin, const char *kind, const char *name)
{
    json_t *release = import_make(origin, CORE_API, kind, name, NULL);
    if (!str_eq(json_str(release, "metadata.name"), name))
        import_note(origin, EFFECT_NOTE, "metadata.name", "another %s has it, so this one is %s",
                    kind, json_text(release, "metadata.name"));
    import_set(release, "spec.healthAssessment.globalRuleSetSelector.matchLabels",
               "convoy.kumodo.io/default", json_string("true"));
    import_set(release, "spec.syncPolicy", "createNamespace", json_false());
    return release;
}

static void use_cluster(Origin *origin, json_t *release, const char *name, json_t *spec)
{
    const json_t *cluster = import_make(origin, CORE_API, "Cluster", name, spec);
    import_set(release, "spec.clusterRef", "name", json_incref(json_at(cluster, "metadata.name")));
}

void import_use_local_cluster(Origin *origin, json_t *release)
{
    const ImportRules *rules = origin->import->rules;
    if (rules->cluster_name)
        import_set(release, "spec", "clusterRef",
                   json_pack("{ssss}", "name", rules->cluster_name, "namespace",
                             rules->cluster_namespace));
    else
        use_cluster(origin, release, LOCAL_CLUSTER,
                    json_pack("{ss}", "connectionMode", "inCluster"));
}

void import_use_remote_cluster(Origin *origin, json_t *release, const char *name,
                               const char *secret, const char *key)
{
    use_cluster(origin, release, name,
                json_pack("{sss{s{sss{s{ssss*}}}}}", "connectionMode", "agentless", "agentless",
                          "auth", "type", "kubeconfig", "kubeconfig", "secretRef", "name", secret,
                          "key", key));
}

void import_use_source(json_t *release, const json_t *source, json_t *details)
{
    const char *type = source_kind_for_object(json_text(source, "kind"))->type;
    const char *namespace = json_str(source, "metadata.namespace");
    json_set_text(details, "name", json_str(source, "metadata.name"));
    if (!str_eq(namespace, json_str(release, "metadata.namespace")))
        json_set_text(details, "namespace", namespace);
    import_set(release, "spec", "source", json_pack("{ssso}", "type", type, type, details));
}

json_t *import_content(json_t *release, const char *type)
{
    json_t *content = json_ensure(release, "spec.content");
    json_set_text(content, "type", type);
    return json_ensure(content, type);
}

json_t *import_folder(json_t *release, const char *type, const char *path, const char *namespace)
{
    json_t *settings = import_content(release, type);
    bool is_chart = str_eq(type, "helm");
    path = str_or(path, "");
    path += strspn(path, "/");
    json_set_text(settings, is_chart ? "releaseNamespace" : "targetNamespace", namespace);
    if (!str_eq(type, "manifests"))
        json_set_text(settings, "path", path);
    else if (*path)
        json_object_set_new(settings, "paths", json_pack("[s]", path));
    /* All three tools fetch a chart's dependencies. */
    if (is_chart)
        json_set_text(settings, "dependencyMode", "resolve");
    return settings;
}

void import_add_values(json_t *release, const char *type, json_t *details)
{
    json_t *helm = import_content(release, "helm");
    if (!json_at(helm, "values"))
        json_object_set_new(helm, "values", json_array());
    json_array_append_new(json_at(helm, "values"),
                          json_pack("{ssso}", "type", type, type, details));
}

char *import_take_url(Origin *origin, json_t *node, const char *key, const char *field)
{
    const char *url = take_text(origin, node, key);
    if (!url || strlen(url) > LONGEST_URL || url[0] == '-' || strpbrk(url, " \t\r\n\v\f")) {
        import_note(origin, EFFECT_SKIPPED, field, "it is missing, or is no address");
        return NULL;
    }
    const char *scheme_end = strstr(url, "://"), *host = scheme_end ? scheme_end + 3 : url;
    /* The last one, since a password may hold any character. An ssh user is no secret. */
    const char *at = strrchr(host, '@');
    bool is_ssh = !scheme_end || str_starts(url, "ssh://");
    bool has_login = at && (!is_ssh || memchr(host, ':', (size_t)(at - host)));
    const char *rest = has_login ? at + 1 : host;
    int kept = (int)strcspn(rest, "?#");
    if (has_login || rest[kept])
        import_note(origin, EFFECT_MANUAL, field,
                    "its login or query is left out; give the source an auth from a Secret");
    if (kept == 0 || rest[0] == '-') {
        import_note(origin, EFFECT_SKIPPED, field, "it names no host");
        return NULL;
    }
    return xasprintf("%.*s%.*s", (int)(host - url), url, kept, rest);
}

json_t *import_git_ref(const char *text, const char *fallback)
{
    static const char heads[] = "refs/heads/", tags[] = "refs/tags/";
    size_t len = strlen(text);
    Version version;
    if ((len == 40 || len == 64) && strspn(text, "0123456789abcdef") == len)
        return json_pack("{ss}", "commit", text);
    if (str_starts(text, heads) && text[strlen(heads)])
        return json_pack("{ss}", "branch", text + strlen(heads));
    if (str_starts(text, tags) && text[strlen(tags)])
        return json_pack("{ss}", "tag", text + strlen(tags));
    if (strpbrk(text, "*^~<>=| "))
        return json_pack("{ss}", "semver", text);
    bool is_version = strchr(text, '.') && version_parse(text, &version);
    return json_pack("{ss}", is_version ? "tag" : fallback, text);
}

json_t *import_look(const Origin *origin, const char *url, const char *path)
{
    const ImportRules *rules = origin->import->rules;
    return rules->look ? rules->look(rules->context, url, str_or(path, ".")) : NULL;
}

const char *import_folder_type(const json_t *folder)
{
    const char *type = folder ? "manifests" : NULL;
    size_t i;
    const json_t *file;
    json_array_foreach (json_at(folder, "files"), i, file) {
        const char *name = json_string_value(file);
        if (str_eq(name, "Chart.yaml"))
            return "helm";
        if (str_eq(name, "kustomization.yaml") || str_eq(name, "kustomization.yml") ||
            str_eq(name, "Kustomization"))
            type = "kustomize";
    }
    return type;
}

json_t *import_password_auth(Origin *origin, const char *field, const char *secret)
{
    import_note(origin, EFFECT_NOTE, field,
                "its password is sent as a token; if the user's name matters, write auth.basic");
    return json_pack("{sss{s{ssss}}}", "type", "token", "token", "tokenRef", "name", secret, "key",
                     "password");
}

void import_note_drift(Origin *origin, const char *field)
{
    if (!origin->import->rules->correct_drift)
        import_note(origin, EFFECT_MANUAL, field,
                    "drift was not corrected, and an automatic Release corrects it; "
                    "--correct-drift accepts that");
}
