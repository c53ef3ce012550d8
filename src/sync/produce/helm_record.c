/* Reads the Secret in which Helm keeps a release's deployed revision. */
#include "sync/produce/random_values.h"

#include "base/codec.h"
#include "kube/list.h"
#include "render/helm/files.h"

/* NULL if it is damaged. Helm encodes it, and the Secret does so once more. */
static json_t *decode(const json_t *secret)
{
    AUTO_BUF Buf stored = {0}, packed = {0}, text = {0};
    Err err;
    return base64_decode(json_text(secret, "data.release"), &stored) &&
                   base64_decode(buf_text(&stored), &packed) &&
                   gzip_expand(packed.data, packed.len, MANIFEST_MAX_BYTES, &text, &err)
               ? json_parse(text.data, text.len, &err)
               : NULL;
}

static bool read_record(Kube *kube, const char *namespace, const HelmInput *input, json_t **out,
                        Err *err)
{
    AUTO_FREE char *name = helm_release_name(input->release_name);
    AUTO_FREE char *labels = xasprintf("owner=helm,status=deployed,name=%s", name);
    Collection records = {&resource_secrets, namespace, .labels = labels};
    AUTO_JSON json_t *secrets = kube_list_some(kube, &records, 2, err);
    if (!secrets)
        return err->status == HTTP_FORBIDDEN || err->status == HTTP_BAD_REQUEST ||
               err_wrap(err, "cannot look for a Helm release %s", name);
    AUTO_JSON json_t *record =
        json_array_size(secrets) == 1 ? decode(json_array_get(secrets, 0)) : NULL;
    if (str_eq(json_str(record, "namespace"), input->namespace))
        *out = TAKE(record);
    return true;
}

static bool read_chart_file(const HelmChart *chart, const char *path, Buf *out)
{
    AUTO_NODE Node file = {0};
    Err err;
    return node_find(chart->copy.real, path, &file, &err) &&
           node_read(&file, CHART_MAX_BYTES, out, &err);
}

/* Flux adds a digest to the version, and a chart in Git may be edited without a new one. */
static bool has_chart(const json_t *record, const HelmChart *chart)
{
    AUTO_BUF Buf text = {0};
    Err err;
    AUTO_JSON json_t *definition =
        read_chart_file(chart, "Chart.yaml", &text)
            ? yaml_read_one_as_helm("Chart.yaml", buf_text(&text), text.len, &err)
            : NULL;
    const char *ours = json_text(definition, "version");
    const char *theirs = json_text(record, "chart.metadata.version");
    size_t len = strcspn(ours, "+"), i;
    bool same = len == strcspn(theirs, "+") && strncmp(ours, theirs, len) == 0;
    const json_t *template;
    json_array_foreach (json_at(record, "chart.templates"), i, template) {
        AUTO_BUF Buf present = {0}, recorded = {0};
        same = same && read_chart_file(chart, json_text(template, "name"), &present) &&
               base64_decode(json_text(template, "data"), &recorded) &&
               str_eq(buf_text(&present), buf_text(&recorded));
    }
    return same;
}

static bool has_values(const json_t *record, const HelmInput *input)
{
    Err err;
    AUTO_JSON json_t *ours = yaml_read_one("values", buf_text(&input->values.document),
                                           input->values.document.len, &err);
    const json_t *theirs = json_at(record, "config");
    return json_equal(ours, theirs) ||
           (ours && !json_object_size(ours) && !json_object_size(theirs));
}

static bool add_object(void *objects, json_t *object, int line UNUSED, Err *err UNUSED)
{
    return json_array_append_new(objects, object) == 0;
}

static bool add_manifest(json_t *objects, const json_t *holder)
{
    const char *text = json_text(holder, "manifest");
    Err err;
    return yaml_read_all_as_helm("manifest", text, strlen(text), add_object, objects, &err);
}

bool helm_deployed_objects(Kube *kube, const HelmChart *chart, const HelmInput *input,
                           const char *also_in, json_t **out, Err *err)
{
    AUTO_JSON json_t *record = NULL;
    if (!read_record(kube, input->namespace, input, &record, err) ||
        (!record && !str_eq(also_in, input->namespace) &&
         !read_record(kube, also_in, input, &record, err)))
        return false;
    AUTO_JSON json_t *objects = json_array();
    bool fits = record && has_values(record, input) && has_chart(record, chart) &&
                add_manifest(objects, record);
    size_t i;
    const json_t *hook;
    json_array_foreach (json_at(record, "hooks"), i, hook)
        fits = fits && add_manifest(objects, hook);
    *out = fits ? TAKE(objects) : NULL;
    return true;
}
