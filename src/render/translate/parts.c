#include "render/translate/work.h"

#include "base/digest.h"
#include "base/dns.h"
#include "base/semver.h"
#include "source/kinds.h"

#include <ctype.h>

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

static json_t *new_object(const Origin *origin, const char *api, const char *kind, const char *name,
                          const char *from, json_t *spec)
{
    return json_pack("{sssss{sssss{ss}}so*}", "apiVersion", api, "kind", kind, "metadata", "name",
                     name, "namespace", origin->namespace, "annotations",
                     ANNOTATION_TRANSLATED_FROM, from, "spec", spec);
}

json_t *import_make(Origin *origin, const char *api, const char *kind, const char *name,
                    json_t *spec)
{
    AUTO_FREE char *lineage = import_lineage(origin);
    AUTO_JSON json_t *object = new_object(origin, api, kind, name, lineage, spec);
    const json_t *holder = claim_name(origin->import, object);
    if (!is_dns_subdomain(name))
        import_note(origin, EFFECT_SKIPPED, "metadata.name", "it gives no valid name for a %s",
                    kind);
    else if (holder != object && !(spec && json_equal(holder, object)))
        import_note(origin, EFFECT_SKIPPED, "metadata.name", "%s gives the %s %s too",
                    json_annotation(holder, ANNOTATION_TRANSLATED_FROM), kind, name);
    json_array_append(origin->made, object);
    return object;
}

json_t *import_make_shared(Origin *origin, const char *api, const char *kind, const char *name,
                           json_t *spec)
{
    AUTO_JSON json_t *object = new_object(origin, api, kind, name, TRANSLATED_FROM_SEVERAL, spec);
    AUTO_FREE char *start = import_slug(name);
    AUTO_FREE char *text = json_to_text(spec);
    const json_t *parent = origin->import->rules->parent;
    Digest end = digest_of_text(text);
    digest_add_text(&end, json_text(parent, "metadata.namespace"));
    digest_add_text(&end, json_text(parent, "metadata.name"));
    import_set(object, "metadata", "name", json_sprintf("%s-%.10s", start, end.hex));
    json_t *holder = claim_name(origin->import, object);
    json_array_append(origin->made, holder);
    return holder;
}

json_t *import_release(Origin *origin, const char *kind, const char *name)
{
    json_t *release = import_make(origin, CORE_API, kind, name, NULL);
    import_set(release, "spec.healthAssessment.globalRuleSetSelector.matchLabels",
               "convoy.kumodo.io/default", json_string("true"));
    import_set(release, "spec.syncPolicy", "createNamespace", json_false());
    return release;
}

void import_set_local_cluster(const Import *import, json_t *release)
{
    const char *name = import->rules->cluster_name ?: json_str(import->cluster, "metadata.name");
    const char *namespace =
        import->rules->cluster_namespace ?: json_str(import->cluster, "metadata.namespace");
    bool beside = str_eq(namespace, json_str(release, "metadata.namespace"));
    import_set(release, "spec", "clusterRef",
               json_pack("{ssss*}", "name", name, "namespace", beside ? NULL : namespace));
}

void import_use_local_cluster(Origin *origin, json_t *release)
{
    import_set_local_cluster(origin->import, release);
    if (origin->import->cluster)
        json_array_append(origin->made, origin->import->cluster);
}

/* One for each app, under a name that stays when the app moves to another parent. */
void import_use_remote_cluster(Origin *origin, json_t *release, const char *name,
                               const char *secret, const char *key)
{
    AUTO_FREE char *start = import_slug(name);
    AUTO_FREE char *own = xasprintf("%s-%.10s", start, digest_of_text(origin->title).hex);
    import_make(origin, CORE_API, "Cluster", own,
                json_pack("{sss{s{sss{s{ssss*}}}}}", "connectionMode", "agentless", "agentless",
                          "auth", "type", "kubeconfig", "kubeconfig", "secretRef", "name", secret,
                          "key", key));
    import_set(release, "spec.clusterRef", "name", json_string(own));
}

void import_use_source_named(json_t *release, const char *kind, const char *namespace,
                             const char *name, json_t *details)
{
    const char *type = source_kind_for_object(kind)->type;
    details = details ?: json_object();
    json_set_text(details, "name", name);
    if (!str_eq(namespace, json_str(release, "metadata.namespace")))
        json_set_text(details, "namespace", namespace);
    import_set(release, "spec", "source", json_pack("{ssso}", "type", type, type, details));
}

void import_use_source(json_t *release, const json_t *source, json_t *details)
{
    import_use_source_named(release, json_text(source, "kind"),
                            json_str(source, "metadata.namespace"),
                            json_str(source, "metadata.name"), details);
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

void import_report_drift(Origin *origin, json_t *release)
{
    if (!json_bool(origin->import->rules->options, "correctDrift", false))
        import_set(release, "spec.syncPolicy", "selfHeal", json_false());
}
