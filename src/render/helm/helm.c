/* Renders a chart with `helm template`. */
#include "render/helm/chart.h"

#include "base/log.h"
#include "io/file.h"
#include "io/loop.h"
#include "render/common/readable.h"
#include "render/common/shared.h"
#include "render/helm/files.h"
#include "render/helm/output.h"
#include "render/helm/post_render.h"
#include "render/helm/version.h"
#include "source/files/program.h"

/* A render holds Secrets, which should not touch a disk. */
#define IN_MEMORY "/dev/shm"
enum { RELEASE_NAME_MAX = 53, NAME_HASH_DIGITS = 8, SMALL_CHART_BYTES = 256 * 1024 };

char *helm_release_name(const char *name)
{
    if (strlen(name) <= RELEASE_NAME_MAX)
        return xstrdup(name);
    int kept = RELEASE_NAME_MAX - NAME_HASH_DIGITS - 1;
    while (kept > 1 && strchr(".-", name[kept - 1]))
        kept--;
    return xasprintf("%.*s-%.*s", kept, name, NAME_HASH_DIGITS, digest_of_text(name).hex);
}

/* All but the folders. */
static void add_template_arguments(StrList *argv, const HelmInput *input)
{
    static const char *const fixed[] = {"helm", "template", "--include-crds", "--values=-"};
    for (size_t i = 0; i < COUNT(fixed); i++)
        strlist_add(argv, fixed[i]);
    if (input->api_server) {
        strlist_add(argv, "--dry-run=server");
        strlist_add(argv, "--disable-openapi-validation");
    }
    strlist_addf(argv, "--namespace=%s", str_or(input->namespace, "default"));
    const char *kube_version =
        str_or(json_str(input->settings, "kubeVersion"), input->kube_version);
    if (!str_empty(kube_version))
        strlist_addf(argv, "--kube-version=%s", kube_version);
    for (size_t i = 0; i < input->values.integers.count; i++)
        strlist_addf(argv, "--set=%s", input->values.integers.items[i]);
    if (input->upgrade)
        strlist_add(argv, "--is-upgrade");
    if (input->skip_schema)
        strlist_add(argv, "--skip-schema-validation");
    /* Helm 3 takes the capabilities from flags even with a server. */
    for (size_t i = 0; input->api_versions && i < input->api_versions->count; i++)
        strlist_addf(argv, "--api-versions=%s", input->api_versions->items[i]);
    const json_t *claimed = json_at(input->settings, "apiVersions");
    for (size_t i = 0; i < json_array_size(claimed); i++)
        strlist_addf(argv, "--api-versions=%s", json_string_value(json_array_get(claimed, i)));
}

static bool run_helm(const HelmChart *chart, const HelmInput *input, const char *output, Err *err)
{
    AUTO_STRLIST StrList argv = {0};
    add_template_arguments(&argv, input);
    /* With a server, helm would refuse what it prints if a kind is not served yet. What it writes
     * to files, it leaves unchecked. */
    strlist_addf(&argv, "--output-dir=%s", output);
    AUTO_FREE char *name = helm_release_name(str_or(input->release_name, ""));
    strlist_add(&argv, "--");
    strlist_add(&argv, name);
    strlist_add(&argv, chart->copy.real);
    AUTO_FREE char *server = xasprintf("HELM_KUBEAPISERVER=%s", str_or(input->api_server, ""));
    /* For a small chart, collecting garbage while it starts is a quarter of helm's time. */
    const char *collect = chart->bytes < SMALL_CHART_BYTES ? "GOGC=400" : "GOGC=100";
    /* A home that cannot exist: no plugins, repositories or cache, and nothing to clean up. */
    const char *const env[] = {"HOME=/proc/self/no-home",
                               "KUBECONFIG=/dev/null",
                               "HELM_NO_PLUGINS=1",
                               server,
                               collect,
                               NULL};
    Command command = {.argv = (const char *const *)argv.items,
                       .env = env,
                       .input = input->values.document.data,
                       .input_len = input->values.document.len,
                       .timeout = 5 * MINUTE,
                       .party = input->root};
    return program_run(PROGRAM_RENDERS, &command, NULL, NULL, err);
}

static bool render_alone(const HelmChart *chart, const HelmInput *input, Render *out, Err *err)
{
    AUTO_FREE char *dir = dir_make_temp(file_is_dir(IN_MEMORY) ? IN_MEMORY : input->scratch, err);
    if (!dir)
        return false;
    /* One folder down, so that even a chart named ".." stays inside. */
    AUTO_FREE char *output = path_join(dir, "out");
    bool ok = dir_make(output, err) && run_helm(chart, input, output, err) &&
              helm_output_read(output, out, err);
    dir_remove(dir);
    return ok;
}

typedef struct {
    const HelmChart *chart;
    const HelmInput *input;
    Render *out;
    bool has_run;
} Run;

/* [[json, place, shared_crd]] */
static json_t *render_for_all(void *context, bool *own, Err *err)
{
    Run *run = context;
    run->has_run = true;
    if (!render_alone(run->chart, run->input, run->out, err) ||
        !helm_chart_is_whole(run->chart, err))
        return NULL;
    *own = run->input->has_looked_up(run->input->context);
    json_t *objects = json_array();
    for (size_t i = 0; !*own && i < run->out->count; i++) {
        const RenderedObject *object = &run->out->objects[i];
        json_array_append_new(objects,
                              json_pack("[oob]", json_string_nocheck(object->json),
                                        json_string_nocheck(object->place), object->shared_crd));
    }
    return objects;
}

static bool render_shared(const HelmChart *chart, const HelmInput *input, Render *out, Err *err)
{
    Run run = {chart, input, out, false};
    SharedRun shared = {chart->files, chart->traits.random, render_for_all, &run};
    AUTO_STRLIST StrList argv = {0};
    add_template_arguments(&argv, input);
    strlist_addf(&argv, "%u %s", chart->revision, str_or(input->release_name, ""));
    strlist_add(&argv, buf_text(&input->values.document));
    for (size_t i = 0; i < argv.count; i++)
        digest_add_text(&shared.inputs, argv.items[i]);
    AUTO_JSON json_t *objects = shared_run(&shared, err);
    for (size_t i = 0; !run.has_run && i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        *ARRAY_PUSH(out->objects, out->count) =
            (RenderedObject){xstrdup(json_string_value(json_array_get(object, 0))),
                             xstrdup(json_string_value(json_array_get(object, 1))),
                             json_is_true(json_array_get(object, 2))};
        out->bytes += json_string_length(json_array_get(object, 0));
    }
    return objects != NULL;
}

bool helm_chart_render(HelmChart *chart, const HelmInput *input, Render *out, Err *err)
{
    if (!helm_chart_set_revision(chart, MAX(input->revision, 1), err))
        return false;
    out->pause = loop_let_others_run;
    bool ok = (input->has_looked_up ? render_shared : render_alone)(chart, input, out, err);
    ok = helm_chart_is_whole(chart, err) && chart_check_readable(ok, out, &chart->copy, err);
    if (!ok)
        node_hide_root(&chart->copy, err);
    return ok && helm_post_render(input, out, err);
}

bool helm_input_digest(const HelmInput *input, Digest *out, Err *err)
{
    AUTO_NODE Node chart = {0};
    *out = (Digest){""};
    if (!node_find_unless(input->ignore, input->root, input->path, &chart, err))
        return false;
    digest_add_text(out, input->release_name);
    digest_add_text(out, str_or(input->namespace, "default"));
    digest_add_text(out, buf_text(&input->values.document));
    /* What follows counts only where it is set, so that stored renders stay in use. */
    for (size_t i = 0; i < input->values.integers.count; i++)
        digest_add_text(out, input->values.integers.items[i]);
    if (input->values.defaults.len)
        digest_add_text(out, buf_text(&input->values.defaults));
    AUTO_JSON json_t *claims =
        json_pack("{s:O*,s:O*}", "version", json_at(input->settings, "kubeVersion"), "apis",
                  json_at(input->settings, "apiVersions"));
    AUTO_FREE char *claimed = json_to_text(claims);
    if (json_object_size(claims))
        digest_add_text(out, claimed);
    if (!helm_post_render_digest(input, out, err))
        return false;
    if (input->skip_schema)
        digest_add_text(out, "unvalidated");
    bool whole;
    if (!helm_version_digest(input, &chart, out, &whole, err))
        return false;
    if (whole)
        return true;
    for (size_t i = 0; input->dependencies && i < input->dependencies->count; i++) {
        const Dependency *dependency = &input->dependencies->items[i];
        if (!chart_digest_files(&dependency->files,
                                checkout_is_packaged_chart(dependency->checkout), out, err))
            return false;
    }
    return chart_digest_files(&chart, input->packaged, out, err);
}

bool helm_render_once(const HelmInput *input, Render *out, Err *err)
{
    AUTO_CHART HelmChart chart = {0};
    if (!helm_chart_open(input, &chart, err))
        return false;
    if (chart.traits.lookup)
        log_warn("the chart uses lookup, which cannot be checked without a cluster and finds "
                 "nothing here; `convoy diff` gives it the cluster's objects");
    return helm_chart_render(&chart, input, out, err);
}

static bool render(const Content *content, Render *out, Err *err)
{
    AUTO_DEPENDENCIES Dependencies dependencies = {0};
    AUTO_HELM_VALUES HelmValues values = {0};
    AUTO_IGNORE Ignore *ignore = ignore_new(content->root, json_at(content->spec, "ignore"));
    const char *path = content->paths.items[0];
    if ((str_eq(json_str(content->spec, "dependencyMode"), "resolve") &&
         !chart_dependencies_resolve(content->root, path, content->resolver, &dependencies, err)) ||
        !helm_values_read(content, ignore, &values, err))
        return false;
    HelmInput input = {.root = content->root,
                       .path = path,
                       .commit = content->commit,
                       .packaged = checkout_is_packaged_chart(content->checkout),
                       .release_name =
                           str_or(json_str(content->spec, "releaseName"), content->name),
                       .namespace = content->namespace,
                       .values = values,
                       .settings = content->spec,
                       .ignore = ignore,
                       .skip_schema = json_bool(content->spec, "skipSchemaValidation", false),
                       .dependencies = &dependencies,
                       .scratch = content->scratch};
    return content->render_in_cluster ? content->render_in_cluster(content->context, &input, err)
                                      : helm_render_once(&input, out, err);
}

static bool recognizes(const char *path)
{
    return dir_holds(path, "Chart.yaml") || str_ends(path, ".tgz");
}

const Renderer helm_renderer = {.type = "helm",
                                .namespace_key = "releaseNamespace",
                                .reads_cluster = true,
                                .render = render,
                                .recognizes = recognizes};
