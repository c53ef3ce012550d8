/* One source of an Application, as a Release's source and content. */
#include "render/translate/argo/argo.h"

#include "base/dns.h"
#include "manifest/yaml/yaml.h"
#include "render/argocd/settings.h"

/* "shop" for "https://git.example.com/team/shop.git", and the host where there is no path. */
static char *name_of_url(const char *url)
{
    AUTO_FREE char *copy = xstrdup(url);
    while (str_ends(copy, "/"))
        copy[strlen(copy) - 1] = '\0';
    if (str_ends(copy, ".git"))
        copy[strlen(copy) - strlen(".git")] = '\0';
    return import_slug(basename(copy));
}

/* repo_url is what Argo CD finds its login by, which may be for one project only. */
static const json_t *make_source(Origin *origin, const char *kind, const char *url,
                                 const char *repo_url)
{
    const char *project = json_str(origin->object, "spec.project")
                              ?: json_text(origin->object, "spec.template.spec.project");
    bool is_named = is_dns_subdomain(project) && !str_eq(project, "default");
    AUTO_JSON json_t *login = json_pack("{ss*ss*}", "project", is_named ? project : NULL, "repoURL",
                                        str_eq(url, repo_url) ? NULL : repo_url);
    AUTO_FREE char *name = name_of_url(url);
    return import_make_shared(origin, SOURCE_API, kind, name,
                              json_pack("{sssss{sssO*}}", "url", url, "interval", "3m", "auth",
                                        "type", "argocd", "argocd",
                                        json_object_size(login) ? login : NULL));
}

static const json_t *git_source_of(Origin *origin, const char *url, const char *revision,
                                   json_t **details)
{
    const json_t *repository = make_source(origin, "GitRepository", url, url);
    *details = json_pack("{sO}", "name", json_at(repository, "metadata.name"));
    if (str_empty(revision) || str_eq(revision, "HEAD"))
        return repository;
    AUTO_JSON json_t *ref = import_git_ref(revision, "revision");
    /* What looks like a version may be a branch. */
    bool guessed = json_at(ref, "tag") && !str_starts(revision, "refs/");
    json_object_set_new(*details, "ref",
                        guessed ? json_pack("{ss}", "revision", revision) : TAKE(ref));
    return repository;
}

const json_t *argo_source(Origin *origin, const char *url, const char *chart, const char *revision,
                          json_t **details)
{
    const char *last = strrchr(url, '/');
    if (!chart && str_starts(url, "oci://") && last > url + strlen("oci://") && last[1]) {
        AUTO_FREE char *registry = xstrndup(url, (size_t)(last - url));
        *details = json_pack("{s{ssss*}}", "artifact", "name", last + 1, "version", revision);
        return make_source(origin, "OCIRegistry", registry, url);
    }
    if (chart) {
        /* Argo CD writes a registry of charts without its scheme. With it, the chart is in it. */
        bool whole = str_starts(url, "oci://") && str_eq(last + 1, chart);
        AUTO_FREE char *registry =
            xasprintf("%s%.*s", str_contains(url, "://") ? "" : "oci://",
                      (int)(whole ? (size_t)(last - url) : strlen(url)), url);
        *details = json_pack("{s{ssss*}}", "chart", "name", chart, "version", revision);
        return make_source(origin, "HelmRegistry", registry, url);
    }
    return git_source_of(origin, url, revision, details);
}

/* The source that "$NAME/..." names, as it was written; or NULL. */
static const json_t *lender_of(const Origin *origin, const char *file)
{
    if (file[0] != '$' || !strchr(file, '/'))
        return NULL;
    AUTO_FREE char *name = xstrndup(file + 1, strcspn(file + 1, "/"));
    return json_find(json_at(origin->object, "spec.sources"), "ref", name);
}

static bool is_same_revision(const json_t *one, const json_t *other)
{
    return str_eq(json_str(one, "repoURL"), json_str(other, "repoURL")) &&
           str_eq(str_or(json_str(one, "targetRevision"), "HEAD"),
                  str_or(json_str(other, "targetRevision"), "HEAD")) &&
           !*json_text(one, "chart");
}

static void borrow_file(Origin *origin, const json_t *lender, const char *path, const char *field,
                        json_t *block)
{
    AUTO_JSON json_t *copy = json_deep_copy(lender);
    AUTO_FREE char *url = import_take_url(origin, copy, "repoURL", field);
    AUTO_JSON json_t *env = argocd_env(block, NULL);
    AUTO_FREE char *whole = argocd_expand(env, path);
    if (str_contains(path, "ARGOCD_APP_REVISION"))
        import_note(origin, EFFECT_SKIPPED, field,
                    "the revision cannot name another source's file");
    if (!url || !*whole || json_is_number(json_at(lender, "targetRevision"))) {
        import_note(origin, EFFECT_SKIPPED, field, "it names no file, or no revision");
        return;
    }
    json_t *details;
    git_source_of(origin, url, json_str(lender, "targetRevision"), &details);
    json_object_set_new(details, "paths", json_pack("[s]", whole + strspn(whole, "/")));
    if (json_bool(block, "helm.ignoreMissingValueFiles", false))
        json_object_set_new(details, "optional", json_true());
    if (!json_at(block, "values")) {
        json_object_set_new(block, "values", json_array());
        import_set(block, "application", "valuesRepoURLs", json_array());
    }
    json_array_append_new(json_at(block, "values"),
                          json_pack("{ssso}", "type", "gitRepository", "gitRepository", details));
    json_array_append_new(json_at(block, "application.valuesRepoURLs"), json_string(url));
}

/* The renderer reads the chart's own files first. So from the first file of another source on, all
 * become entries of the block's values. */
static void sort_value_files(Origin *origin, const json_t *source, const char *field, json_t *block)
{
    AUTO_JSON json_t *own = json_array();
    size_t i;
    json_t *each;
    json_array_foreach (json_at(block, "helm.valueFiles"), i, each) {
        const char *file = json_string_value(each);
        const json_t *lender = lender_of(origin, file);
        AUTO_FREE char *place = xasprintf("%s.helm.valueFiles[%zu]", field, i);
        AUTO_FREE char *path = lender ? xstrdup(strchr(file, '/'))
                               : file[0] == '/'
                                   ? xstrdup(file)
                                   : xasprintf("%s/%s", json_text(block, "path"), file);
        if (!json_at(block, "values") && (!lender || is_same_revision(source, lender)))
            json_array_append_new(own, json_string(lender ? path : file));
        else if (lender || !*json_text(source, "chart"))
            borrow_file(origin, lender ?: source, path, place, block);
        else
            import_note(origin, EFFECT_SKIPPED, place,
                        "a file of the chart must come before those of other sources");
    }
    if (json_at(block, "helm.valueFiles"))
        import_set(block, "helm", "valueFiles", TAKE(own));
    json_array_foreach (json_at(block, "helm.fileParameters"), i, each) {
        AUTO_FREE char *place = xasprintf("%s.helm.fileParameters[%zu]", field, i);
        if (lender_of(origin, json_text(each, "path")))
            import_note(origin, EFFECT_SKIPPED, place, "it cannot be a file of another source");
    }
}

/* A null removes a default of the chart, and only text brings it safely through kubectl. */
static void keep_nulls(json_t *helm)
{
    json_t *object = json_at(helm, "valuesObject");
    AUTO_FREE char *compact = object ? json_to_text(object) : NULL;
    if (!json_is_object(object) || !str_contains(compact, "\":null"))
        return;
    AUTO_BUF Buf text = {0};
    yaml_write(object, &text);
    json_set_text(helm, "values", buf_text(&text));
    json_object_del(helm, "valuesObject");
}

static bool take_settings(Origin *origin, json_t *source, const char *field, json_t *block)
{
    static const char *const kinds[] = {"helm", "kustomize", "directory"};
    AUTO_JSON json_t *given = json_object();
    for (size_t i = 0; i < COUNT(kinds); i++)
        json_object_set(given, kinds[i], take_value(origin, source, kinds[i], JSON_OBJECT));
    BadSetting bad;
    if (!argocd_settings_check(given, &bad)) {
        AUTO_FREE char *whole = xasprintf("%s.%s", field, bad.field);
        return import_note(origin, EFFECT_SKIPPED, whole, "%s", bad.cause);
    }
    AUTO_JSON json_t *settings = argocd_settings_of(given);
    if (json_object_size(settings) > 1)
        return import_note(origin, EFFECT_SKIPPED, field,
                           "only one of helm, kustomize and directory may have settings");
    keep_nulls(json_at(settings, "helm"));
    return json_object_update(block, settings) == 0;
}

void argo_use_source(Origin *origin, json_t *source, const char *field, json_t *release)
{
    AUTO_JSON json_t *whole = json_deep_copy(source);
    AUTO_FREE char *url_field = xasprintf("%s.repoURL", field);
    AUTO_FREE char *plugin_field = xasprintf("%s.plugin", field);
    AUTO_FREE char *url = import_take_url(origin, source, "repoURL", url_field);
    const char *path = take_text(origin, source, "path"),
               *chart = take_text(origin, source, "chart");
    const char *revision = take_text(origin, source, "targetRevision");
    json_t *block = import_content(release, "argocd");
    take_text(origin, source, "name");
    take_text(origin, source, "ref");
    if (json_is_object(json_at(source, "plugin")))
        import_note(origin, EFFECT_SKIPPED, plugin_field, "convoy runs no plugins");
    else if (!path && !chart && !str_starts(url, "oci://"))
        import_note(origin, EFFECT_SKIPPED, field, "it needs a path or a chart");
    if (origin->skipped || !take_settings(origin, source, field, block))
        return;
    json_t *details;
    const json_t *repository = argo_source(origin, url, chart, revision, &details);
    import_use_source(release, repository, details);
    json_set_text(block, "path", chart || !path ? NULL : path + strspn(path, "/"));
    json_set_text(json_at(block, "application"), "repoURL", url);
    json_set_text(json_at(block, "application"), "targetRevision", revision);
    sort_value_files(origin, whole, field, block);
}
