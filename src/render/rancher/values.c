#include "render/rancher/values.h"

#include "manifest/values.h"
#include "manifest/yaml/yaml.h"
#include "render/rancher/settings.h"
#include "render/template/go_template.h"

#define LABEL_PREFIX "global.fleet.clusterLabels."

/* A file wins over the values beside it. */
static bool add_layer(const Node *folder, const json_t *layer, json_t *values, Err *err)
{
    AUTO_JSON json_t *own = json_object();
    fleet_merge_values(own, json_at(layer, "values"));
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(layer, "valuesFiles"), i, entry) {
        const char *path = json_string_value(entry);
        AUTO_NODE Node file = {0};
        AUTO_BUF Buf text = {0};
        bool found = node_find_from(folder, path + strspn(path, "/"), &file, err) &&
                     node_read(&file, MANIFEST_MAX_BYTES, &text, err);
        AUTO_JSON json_t *read = found ? values_read(file.shown, &text, err) : NULL;
        if (!read)
            return err_wrap(err, "valuesFiles[%zu]", i);
        fleet_merge_values(own, read);
    }
    fleet_merge_values(values, own);
    return true;
}

/* Only members of mappings are replaced, and a missing label is "". */
static void fill_labels(json_t *values, const json_t *labels)
{
    const char *key;
    size_t i;
    json_t *member;
    json_object_foreach (values, key, member) {
        const char *text = json_string_value(member);
        if (str_starts(text, LABEL_PREFIX))
            json_string_set(
                member,
                str_or(json_string_value(json_object_get(labels, text + strlen(LABEL_PREFIX))),
                       ""));
        fill_labels(member, labels);
    }
    json_array_foreach (values, i, member)
        if (json_is_object(member))
            fill_labels(member, labels);
}

static bool run_template(const char *text, const json_t *data, Buf *out, Err *err)
{
    AUTO_JSON json_t *rows = json_pack("[O]", data);
    AUTO_JSON json_t *results = go_templates_run(&(GoTemplate){"template", text}, 1, rows, err);
    if (results)
        buf_adds(out, json_string_value(json_array_get(json_array_get(results, 0), 0)));
    return results != NULL;
}

static json_t *expand(const char *text, const json_t *cluster, Err *err)
{
    static const char *const maps[][2] = {{"ClusterLabels", "labels"},
                                          {"ClusterAnnotations", "annotations"},
                                          {"ClusterValues", "values"}};
    AUTO_JSON json_t *data = json_pack("{ssss}", "ClusterName", json_text(cluster, "name"),
                                       "ClusterNamespace", json_text(cluster, "namespace"));
    for (size_t i = 0; i < COUNT(maps); i++)
        json_object_update(json_ensure(data, maps[i][0]), json_at(cluster, maps[i][1]));
    AUTO_BUF Buf template = {0};
    AUTO_BUF Buf result = {0};
    if (!str_contains(text, "${"))
        buf_adds(&result, text);
    else if (!fleet_template_convert(text, &template, err) ||
             !run_template(buf_text(&template), data, &result, err))
        return NULL;
    return yaml_read_one_as_helm("its result", buf_text(&result), result.len, err);
}

/* Fleet's template is the values as YAML, so their quoting decides the type of a result. helm's
 * toYaml is the same writer. */
static json_t *expand_values(json_t *values, const json_t *cluster, Err *err)
{
    AUTO_FREE char *text = json_to_text(values);
    if (!str_contains(text, "${"))
        return json_incref(values);
    AUTO_BUF Buf yaml = {0};
    if (!run_template("{{ toYaml . }}\n", values, &yaml, err))
        return NULL;
    AUTO_JSON json_t *expanded = expand(buf_text(&yaml), cluster, err);
    if (expanded && !json_is_object(expanded) && !json_is_null(expanded))
        err_input(err, "its result is not a mapping");
    else if (expanded)
        return json_is_null(expanded) ? json_object() : TAKE(expanded);
    return NULL;
}

json_t *fleet_values(const Node *folder, const json_t *options, const json_t *cluster, Err *err)
{
    AUTO_JSON json_t *values = json_object();
    const json_t *layers = json_at(options, "valuesLayers"), *template;
    for (size_t i = 0; i < json_array_size(layers); i++)
        if (!add_layer(folder, json_array_get(layers, i), values, err))
            return NULL;
    fill_labels(values, json_at(cluster, "labels"));
    if (json_bool(options, "helm.disablePreProcess", false))
        return TAKE(values);
    AUTO_JSON json_t *expanded = expand_values(values, cluster, err);
    if (!expanded) {
        err_wrap(err, "values");
        return NULL;
    }
    const char *key;
    json_object_foreach (json_at(options, "helm.templateValues"), key, template)
        if (json_object_set_new(expanded, key, expand(json_string_value(template), cluster, err))) {
            err_wrap(err, "templateValues.%s", key);
            return NULL;
        }
    return TAKE(expanded);
}
