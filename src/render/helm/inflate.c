#include "render/helm/inflate.h"

#include "io/file.h"
#include "manifest/values.h"
#include "render/helm/assembly.h"
#include "render/kustomize/fields.h"

enum { MAX_CHARTS = 100 };

typedef struct {
    Inflation *inflation;
    Stage *stage;
    const Node *dir;
    const char *folder;     /* its path in the view */
    const char *chart_home; /* as the kustomization has it */
    const char *home;       /* in its place */
} Job;

void inflation_free(Inflation *inflation)
{
    free(inflation->cluster.kube_version);
    strlist_free(&inflation->cluster.api_versions);
}

static bool check_entry(json_t *entry, Err *err)
{
    static const char *const known[] = {
        "name",       "version",      "repo",        "releaseName",           "namespace",
        "valuesFile", "valuesInline", "valuesMerge", "additionalValuesFiles", "includeCRDs",
        "skipHooks",  "skipTests",    "apiVersions", "kubeVersion",           "nameTemplate",
        "debug",      "devel"};
    const char *key;
    json_t *value;
    json_object_foreach (entry, key, value)
        if (!STR_IN(key, known))
            return err_input(err, "%s: unknown field", key);
    if (!*json_text(entry, "name"))
        return err_input(err, "name: missing");
    if (*json_text(entry, "releaseName") == '-')
        return err_input(err, "releaseName: begins with a dash");
    return !str_contains(json_str(entry, "nameTemplate"), "{{") ||
           err_input(err, "nameTemplate: templates are not supported; use releaseName");
}

static bool stage_values_file(const Job *job, const char *field, json_t *entry, Err *err)
{
    const char *path = json_string_value(entry);
    if (str_empty(path))
        return !entry || json_is_null(entry) || path || err_input(err, "%s: not a path", field);
    if (path_is_download(path))
        return !job->dir->root || refuse_remote(field, err);
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    if (!stage_read(job->stage, job->dir, path, &file, &text, err))
        return false;
    if (file.is_dir)
        return err_input(err, "%s: %s is a folder", field, file.shown);
    /* helm splits the path of a values file at commas. */
    if (job->dir->root && strchr(job->folder, ','))
        return err_input(err, "%s: the kustomization's path has a comma in it", field);
    AUTO_JSON json_t *values = values_read(file.shown, &text, err);
    return values &&
           stage_write_private(job->stage, job->dir, "values.yaml", &text, "", entry, err);
}

/* As kustomize does, it takes a chart that is in the source before one in a registry. */
static bool find_chart(const Job *job, const json_t *entry, Dependency *out, Err *err)
{
    const char *name = json_text(entry, "name"), *repo = json_text(entry, "repo");
    const char *version = json_text(entry, "version");
    AUTO_FREE char *path = *repo && *version
                               ? xasprintf("%s/%s-%s/%s", job->chart_home, name, version, name)
                               : path_join(job->chart_home, name);
    if (node_find_from(job->dir, path, &out->files, err))
        return true;
    if (!out->files.missing || !*repo)
        return false;
    node_free(&out->files);
    const DependencyResolver *resolver = job->inflation->content->resolver;
    /* Among the user's own files, the user's own helm pulls it. */
    if (!resolver)
        return !job->dir->root || err_input(err, "there is no way to fetch from %s here", repo);
    out->name = xstrdup(name);
    return dependency_fetch(resolver, repo, version, out, err);
}

static bool stage_chart(const Job *job, json_t *entry, Err *err)
{
    AUTO_DEPENDENCIES Dependencies found = {0};
    Dependency *chart = ARRAY_PUSH(found.items, found.count);
    if (!find_chart(job, entry, chart, err))
        return false;
    if (!chart->files.real)
        return true;
    AUTO_FREE char *name = xasprintf("chart-%zu", job->inflation->charts);
    AUTO_FREE char *folder = xasprintf("%s/%s/%s", job->folder, job->home, name);
    AUTO_NODE Node copy = {0};
    json_object_set_new(entry, "name", json_string(name));
    json_object_del(entry, "repo");
    bool ok = view_make_dir(&job->stage->view, folder, err) &&
              node_find(job->stage->view.root, folder, &copy, err) &&
              chart_assemble(&chart->files, checkout_is_packaged_chart(chart->checkout), NULL,
                             copy.real, err) &&
              (!job->dir->root || chart_check_schemas(&copy, err));
    if (!ok && copy.real)
        err_reword(err, copy.real, ".");
    return ok;
}

static bool add_capabilities(Inflation *inflation, json_t *entry, Err *err)
{
    const Content *content = inflation->content;
    const Capabilities *cluster = &inflation->cluster;
    if (!cluster->kube_version && content->ask_cluster &&
        !content->ask_cluster(content->context, &inflation->cluster, err))
        return false;
    if (!*json_text(entry, "kubeVersion"))
        json_set_text(entry, "kubeVersion", cluster->kube_version);
    if (!json_is_array(json_at(entry, "apiVersions")))
        json_object_set_new(entry, "apiVersions", json_array());
    for (size_t i = 0; i < cluster->api_versions.count; i++)
        json_array_append_new(json_at(entry, "apiVersions"),
                              json_string(cluster->api_versions.items[i]));
    return true;
}

static bool stage_entry(const Job *job, json_t *entry, Err *err)
{
    if (++job->inflation->charts > MAX_CHARTS)
        return err_input(err, "more than %d charts", MAX_CHARTS);
    if (!check_entry(entry, err) ||
        !stage_values_file(job, "valuesFile", json_at(entry, "valuesFile"), err))
        return false;
    size_t i;
    json_t *file;
    json_array_foreach (json_at(entry, "additionalValuesFiles"), i, file)
        if (!stage_values_file(job, "additionalValuesFiles", file, err))
            return false;
    return stage_chart(job, entry, err) && add_capabilities(job->inflation, entry, err);
}

bool stage_helm_charts(void *inflation, Stage *stage, const Node *dir, json_t *kustomization,
                       Err *err)
{
    AUTO_FREE char *chart_home =
        xstrdup(str_or(json_str(kustomization, "helmGlobals.chartHome"), "charts"));
    AUTO_FREE char *folder = stage_path_of(stage, dir);
    AUTO_FREE char *home = stage_private_name(stage);
    json_object_set_new(kustomization, "helmGlobals", json_pack("{s:s}", "chartHome", home));
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(kustomization, "helmCharts"), i, entry)
        if (!stage_entry(&(Job){inflation, stage, dir, folder, chart_home, home}, entry, err))
            return err_wrap(err, "helmCharts[%zu]", i);
    return true;
}
