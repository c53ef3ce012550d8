/* Renders a chart with `helm template`. */
#include "source/content.h"

#include "io/file.h"
#include "io/loop.h"
#include "manifest/yaml.h"
#include "source/chart_assembly.h"
#include "source/chart_files.h"
#include "source/helm_output.h"
#include "source/program.h"

enum { RELEASE_NAME_MAX = 53, NAME_HASH_DIGITS = 8 };

/* A null stays in the result: it is what tells helm to drop the chart's own default. */
static void merge_into(json_t *merged, json_t *layer)
{
    const char *key;
    json_t *value;
    json_object_foreach (layer, key, value) {
        json_t *earlier = json_object_get(merged, key);
        if (json_is_object(earlier) && json_is_object(value))
            merge_into(earlier, value);
        else
            json_object_set_new(merged, key, json_deep_copy(value));
    }
}

static bool write_values(const json_t *layers, Buf *out, Err *err)
{
    AUTO_JSON json_t *merged = json_object();
    for (size_t i = 0; i < json_array_size(layers); i++) {
        json_t *layer = json_array_get(layers, i);
        if (!json_is_object(layer) && !json_is_null(layer))
            return err_input(err, "values[%zu] must be a mapping", i);
        merge_into(merged, layer);
    }
    yaml_write(merged, out);
    return true;
}

static char *short_release_name(const char *name)
{
    if (strlen(name) <= RELEASE_NAME_MAX)
        return xstrdup(name);
    int kept = RELEASE_NAME_MAX - NAME_HASH_DIGITS - 1;
    while (kept > 1 && strchr(".-", name[kept - 1]))
        kept--;
    return xasprintf("%.*s-%.*s", kept, name, NAME_HASH_DIGITS, digest_of_text(name).hex);
}

static void add_template_arguments(StrList *argv, const HelmInput *input, const Node *chart)
{
    static const char *const fixed[] = {"helm", "template", "--include-crds", "--values=-"};
    for (size_t i = 0; i < COUNT(fixed); i++)
        strlist_add(argv, fixed[i]);
    strlist_addf(argv, "--namespace=%s", str_or(input->namespace, "default"));
    if (!str_empty(input->kube_version))
        strlist_addf(argv, "--kube-version=%s", input->kube_version);
    if (input->upgrade)
        strlist_add(argv, "--is-upgrade");
    if (input->skip_schema)
        strlist_add(argv, "--skip-schema-validation");
    /* One each, as helm from before 2023 takes a list with commas for one version. */
    for (size_t i = 0; input->api_versions && i < input->api_versions->count; i++)
        strlist_addf(argv, "--api-versions=%s", input->api_versions->items[i]);
    AUTO_FREE char *name = short_release_name(str_or(input->release_name, ""));
    strlist_add(argv, "--");
    strlist_add(argv, name);
    strlist_add(argv, chart->real);
}

static bool run_helm(const char *root, const char *const *argv, const Buf *input, Buf *out,
                     Err *err)
{
    /* A home that cannot exist: no plugins, repositories or cache, and nothing to clean up. */
    static const char *const env[] = {"HOME=/proc/self/no-home", "KUBECONFIG=/dev/null",
                                      "HELM_NO_PLUGINS=1", NULL};
    Command command = {.argv = argv,
                       .env = env,
                       .input = input->data,
                       .input_len = input->len,
                       .timeout = 5 * MINUTE,
                       .limit = RENDER_MAX_BYTES,
                       .party = root};
    if (program_run(PROGRAM_RENDERS, &command, out, NULL, err))
        return strlen(buf_text(out)) == out->len || err_input(err, "the chart renders a NUL byte");
    char *advice = strstr(err->text, "\n\nUse --debug flag");
    if (advice)
        *advice = '\0';
    return false;
}

static bool render_chart(const HelmInput *input, const Node *chart, const Buf *values, Render *out,
                         Err *err)
{
    AUTO_STRLIST StrList argv = {0};
    AUTO_BUF Buf output = {0};
    AUTO_BUF Buf crd_files = {0};
    add_template_arguments(&argv, input, chart);
    if (!run_helm(input->root, (const char *const *)argv.items, values, &output, err))
        return false;
    const char *show_crds[] = {"helm", "show", "crds", "--", chart->real, NULL};
    if (helm_output_has_crds(buf_text(&output)) &&
        !run_helm(input->root, show_crds, &(Buf){0}, &crd_files, err))
        return false;
    out->pause = loop_let_others_run;
    return helm_output_read(buf_text(&output), buf_text(&crd_files), out, err);
}

static bool gather_inputs(const HelmInput *input, Node *chart, Buf *values, Digest *digest,
                          Err *err)
{
    *digest = (Digest){""};
    if (!node_find(input->root, input->path, chart, err) ||
        !write_values(input->values, values, err))
        return false;
    digest_add_text(digest, input->release_name);
    digest_add_text(digest, str_or(input->namespace, "default"));
    digest_add_text(digest, buf_text(values));
    if (input->skip_schema)
        digest_add_text(digest, "unvalidated");
    for (size_t i = 0; input->dependencies && i < input->dependencies->count; i++) {
        const Dependency *dependency = &input->dependencies->items[i];
        if (!chart_digest_files(&dependency->files,
                                checkout_is_packaged_chart(dependency->checkout), digest, err))
            return false;
    }
    return chart_digest_files(chart, input->packaged, digest, err);
}

static bool render_fetched(const HelmInput *input, const Node *chart, const Buf *values,
                           Render *out, Err *err)
{
    AUTO_FREE char *dir = dir_make_temp(input->scratch, err);
    if (!dir)
        return false;
    AUTO_NODE Node assembled = {0};
    bool ok = node_find(dir, ".", &assembled, err) &&
              chart_assemble(chart, input->packaged, input->dependencies, assembled.real, err) &&
              (input->skip_schema || chart_check_schemas(&assembled, err)) &&
              render_chart(input, &assembled, values, out, err);
    if (!ok) {
        node_hide_root(&assembled, err);
        node_hide_root(chart, err);
    }
    dir_remove(dir);
    return ok;
}

bool content_helm_inputs(const HelmInput *input, Digest *out, Err *err)
{
    AUTO_NODE Node chart = {0};
    AUTO_BUF Buf values = {0};
    return gather_inputs(input, &chart, &values, out, err);
}

bool content_helm(const HelmInput *input, Render *out, Err *err)
{
    AUTO_NODE Node chart = {0};
    AUTO_BUF Buf values = {0};
    if (!gather_inputs(input, &chart, &values, &out->inputs, err))
        return false;
    return input->root ? render_fetched(input, &chart, &values, out, err)
                       : render_chart(input, &chart, &values, out, err);
}
