#include "render/rancher/bundle.h"

#include "io/file.h"
#include "render/content.h"
#include "render/rancher/chart.h"
#include "render/rancher/files.h"
#include "render/rancher/raw.h"
#include "render/rancher/values.h"

#define FETCHED_CHART ".chart" /* no file of a bundle is hidden, so none is there */
#define CHART_OUTPUT "fleet-manifests.yaml"

typedef struct {
    const Content *content;
    Node folder;
    FleetSettings settings;
    json_t *options;
    StrList files;
    View view; /* has the files at their paths in the source, so that errors show those */
} Job;

static void job_free(Job *job)
{
    node_free(&job->folder);
    fleet_settings_free(&job->settings);
    json_decref(job->options);
    strlist_free(&job->files);
    view_close(&job->view);
}

static bool find_folder(const Content *content, Node *out, Err *err)
{
    return node_find(content->root, content->paths.items[0], out, err) &&
           (out->is_dir || err_input(err, "%s: not a folder", out->shown));
}

json_t *fleet_bundle_options(const Content *content, FleetSettings *settings, Err *err)
{
    AUTO_NODE Node folder = {0};
    if (!find_folder(content, &folder, err) ||
        !fleet_settings_read(&folder, json_str(content->spec, "file"), settings, err))
        return NULL;
    json_t *options = fleet_options(settings->fields, json_at(content->spec, "cluster"));
    if (json_bool(content->spec, "forceNamespace", false))
        json_set_text(options, "namespace", content->namespace);
    return options;
}

/* A path below the bundle's folder, as fleet_files_list spells it; "" for the folder itself. NULL
 * if it is not there, or lies outside. */
static char *inner_path(const Job *job, const char *path)
{
    AUTO_NODE Node node = {0};
    Err absent;
    size_t len = strlen(job->folder.real);
    if (!node_find_from(&job->folder, path + strspn(path, "/"), &node, &absent) ||
        !str_starts(node.real, job->folder.real) || (node.real[len] && node.real[len] != '/'))
        return NULL;
    return xstrdup(node.real + len + strspn(node.real + len, "/"));
}

/* The folder that the options name at field, if the bundle has that file in it. */
static char *folder_with(const Job *job, const char *field, const char *file)
{
    AUTO_FREE char *folder = inner_path(job, json_text(job->options, field));
    AUTO_FREE char *path = folder ? path_join(folder, file) : NULL;
    return path && strlist_has(&job->files, path) ? TAKE(folder) : NULL;
}

static char *view_path(const Job *job, const char *path)
{
    const char *top = job->folder.real + strlen(job->folder.root);
    AUTO_FREE char *whole = path_join(top + strspn(top, "/"), path);
    size_t len = strlen(whole);
    return len ? xstrndup(whole, len - (whole[len - 1] == '/')) : xstrdup(".");
}

static bool copy_files(Job *job, const char *folder, Err *err)
{
    AUTO_FREE char *prefix = xasprintf("%s%s", folder, *folder ? "/" : "");
    for (size_t i = 0; i < job->files.count; i++) {
        AUTO_NODE Node file = {0};
        AUTO_FREE char *path = view_path(job, job->files.items[i]);
        if (str_starts(job->files.items[i], prefix) &&
            (!node_find_from(&job->folder, job->files.items[i], &file, err) ||
             !view_copy(&job->view, &file, path, err)))
            return false;
    }
    return true;
}

/* A kustomization may use any file of the bundle, and may list the file into which Fleet puts a
 * chart's output. */
static bool copy_kustomization(Job *job, const char *folder, Err *err)
{
    AUTO_FREE char *inner = path_join(folder, CHART_OUTPUT);
    AUTO_FREE char *output = view_path(job, inner);
    return copy_files(job, "", err) && view_write(&job->view, output, &(Buf){0}, err);
}

/* Takes over spec. */
static bool render_view(const Job *job, const char *type, json_t *spec, const json_t *values,
                        Render *out, Err *err)
{
    AUTO_JSON json_t *block = spec;
    AUTO_STRLIST StrList paths = {0};
    strlist_add(&paths, json_text(block, "path"));
    Content inner = *job->content;
    inner.renderer = renderer_named(type);
    inner.spec = block;
    inner.paths = paths;
    inner.namespace = fleet_namespace(job->options, job->content->namespace);
    inner.root = job->view.root;
    inner.checkout = NULL;
    inner.values = values;
    return inner.renderer->render(&inner, out, err);
}

static char *bundle_name(const Job *job)
{
    const Content *content = job->content;
    return fleet_release_name(str_or(json_str(job->options, "name"),
                                     str_or(json_str(content->spec, "name"), content->name)));
}

/* chart is in the view already. */
static bool run_chart(Job *job, const char *chart, bool resolves, const char *kustomization,
                      Render *out, Err *err)
{
    const Content *content = job->content;
    json_t *values =
        fleet_values(&job->folder, job->options, json_at(content->spec, "cluster"), err);
    if (!values) {
        err_wrap(err, "helm");
        return fleet_settings_blame(&job->settings, "helm", err);
    }
    AUTO_JSON json_t *layers = json_pack("[o]", values);
    json_array_extend(layers, (json_t *)content->values);
    AUTO_FREE char *name = bundle_name(job);
    AUTO_FREE char *path = view_path(job, chart);
    json_t *spec =
        json_pack("{sssssssssb}", "path", path, "releaseName",
                  str_or(json_str(job->options, "helm.releaseName"), name), "crds", "create",
                  "dependencyMode", resolves ? "resolve" : "vendored", "skipSchemaValidation",
                  json_bool(job->options, "helm.skipSchemaValidation", false));
    if (kustomization) {
        AUTO_FREE char *after = view_path(job, kustomization);
        json_object_set_new(spec, "postRenderers",
                            json_pack("[{s{ss}}]", "kustomize", "path", after));
    }
    return render_view(job, "helm", spec, layers, out, err);
}

static bool render_own_chart(Job *job, const char *chart, const char *kustomization, Render *out,
                             Err *err)
{
    AUTO_NODE Node files = {0};
    bool missing = false;
    return (kustomization || copy_files(job, chart, err)) &&
           (json_bool(job->options, "helm.disableDependencyUpdate", false) ||
            (node_find_from(&job->folder, chart, &files, err) &&
             fleet_chart_prepare(&files, &job->view, &missing, err))) &&
           run_chart(job, chart, missing, kustomization, out, err);
}

static bool render_remote_chart(Job *job, const char *address, const char *kustomization,
                                Render *out, Err *err)
{
    AUTO_FREE char *path = view_path(job, FETCHED_CHART);
    return fleet_chart_fetch(job->content->resolver, address, json_at(job->options, "helm"),
                             &job->view, path, err)
               ? run_chart(job, FETCHED_CHART, false, kustomization, out, err)
               : fleet_settings_blame(&job->settings, "helm.chart", err);
}

static bool write_text(Job *job, const char *name, const char *text, Err *err)
{
    AUTO_FREE char *path = view_path(job, name);
    return view_write(&job->view, path, &(Buf){.data = (char *)text, .len = strlen(text)}, err);
}

/* With templates among them, all files become a chart, which prints the others as they are. */
static bool render_plain(Job *job, Render *out, Err *err)
{
    AUTO_JSON json_t *templates = json_object();
    if (!fleet_raw_render(&job->folder, &job->files, json_at(job->options, "yaml.overlays"), out,
                          templates, err))
        return false;
    if (!json_object_size(templates))
        return true;
    AUTO_BUF Buf objects = {0};
    while (out->count) {
        buf_addf(&objects, "---\n%s\n", out->objects[out->count - 1].json);
        render_remove(out, out->count - 1);
    }
    AUTO_FREE char *name = bundle_name(job);
    AUTO_FREE char *definition = xasprintf("{apiVersion: v2, name: '%s', version: v0.0.0}", name);
    if (!view_open(&job->view, err) || !write_text(job, "Chart.yaml", definition, err) ||
        !write_text(job, "objects", buf_text(&objects), err) ||
        !write_text(job, "templates/objects", "{{ .Files.Get \"objects\" }}", err))
        return false;
    const char *template;
    const json_t *source;
    json_object_foreach (templates, template, source) {
        AUTO_NODE Node file = {0};
        AUTO_FREE char *path = view_path(job, template);
        if (!node_find_from(&job->folder, json_string_value(source), &file, err) ||
            !view_copy(&job->view, &file, path, err))
            return false;
    }
    return run_chart(job, "", false, NULL, out, err);
}

static bool render(const Content *content, Render *out, Err *err)
{
    CLEANUP(job_free) Job job = {.content = content};
    if (!content->root)
        return err_input(err, "a bundle needs a source");
    if (!(job.options = fleet_bundle_options(content, &job.settings, err)) ||
        !find_folder(content, &job.folder, err) ||
        !fleet_files_list(&job.folder, json_str(content->spec, "file"), job.settings.fields,
                          &job.files, err))
        return false;
    const char *address = fleet_chart_address(&job.folder, json_at(job.options, "helm"));
    AUTO_FREE char *chart = address ? NULL : folder_with(&job, "helm.chart", "Chart.yaml");
    AUTO_FREE char *kustomization = folder_with(&job, "kustomize.dir", "kustomization.yaml");
    /* Fleet would deploy the folder's other files in its place, and delete the chart's objects. */
    if (!address && !chart && *json_text(job.options, "helm.chart")) {
        err_input(err, "helm.chart: is no folder of the bundle with a Chart.yaml");
        return fleet_settings_blame(&job.settings, "helm.chart", err);
    }
    if (!address && !chart && !kustomization)
        return render_plain(&job, out, err);
    if (!view_open(&job.view, err) ||
        (kustomization && !copy_kustomization(&job, kustomization, err)))
        return false;
    if (address)
        return render_remote_chart(&job, address, kustomization, out, err);
    if (chart)
        return render_own_chart(&job, chart, kustomization, out, err);
    AUTO_FREE char *path = view_path(&job, kustomization);
    return render_view(&job, "kustomize", json_pack("{ss}", "path", path), NULL, out, err);
}

const Renderer fleet_bundle_renderer = {
    .type = "fleetBundle", .namespace_key = "namespace", .reads_cluster = true, .render = render};
