/* Tells whether content has changed, without the cluster that it is for. */
#include "render/content.h"

#include "io/loop.h"
#include "io/task.h"
#include "render/helm/chart.h"

typedef struct {
    Render render, twin;
    Digest *inputs;
} Fingerprint;

/* Twice, in different seconds, to find what is random or follows the clock. */
static bool fingerprint_chart(void *context, const HelmInput *input, Err *err)
{
    Fingerprint *print = context;
    AUTO_CHART HelmChart chart = {0};
    Digest inputs;
    if (!helm_input_digest(input, &inputs, err))
        return false;
    *print->inputs = inputs;
    return helm_chart_open(input, &chart, err) &&
           helm_chart_render(&chart, input, &print->render, err) &&
           (task_sleep(SECOND - clock_local() % SECOND) || err_cancelled(err)) &&
           helm_chart_render(&chart, input, &print->twin, err);
}

/* What both have, with null where they differ. */
static json_t *common_part(json_t *one, const json_t *other)
{
    if (!json_is_object(one) && !json_is_array(one))
        return json_equal(one, other) ? json_incref(one) : json_null();
    json_t *common = json_is_object(one) ? json_object() : json_array(), *part;
    const char *key;
    size_t i;
    json_object_foreach (one, key, part)
        if (json_object_get(other, key))
            json_object_set_new(common, key, common_part(part, json_object_get(other, key)));
    json_array_foreach (one, i, part)
        json_array_append_new(common, common_part(part, json_array_get(other, i)));
    return common;
}

static void add_object(Digest *digest, const char *json, const char *twin_json)
{
    AUTO_JSON json_t *object = json_loads(json, JSON_ALLOW_NUL, NULL);
    AUTO_JSON json_t *twin = json_loads(twin_json, JSON_ALLOW_NUL, NULL);
    AUTO_JSON json_t *common = common_part(object, twin);
    AUTO_FREE char *text = json_to_text(common);
    digest_add_text(digest, text);
}

bool content_fingerprint(const Content *content, Digest *objects, Digest *inputs, Err *err)
{
    *objects = *inputs = (Digest){""};
    Fingerprint print = {.inputs = inputs};
    Content offline = *content;
    offline.render_in_cluster = fingerprint_chart;
    offline.ask_cluster = NULL;
    offline.context = &print;
    bool ok = content_render(&offline, &print.render, err);
    if (ok)
        *objects = digest_of_text("");
    for (size_t i = 0; ok && i < print.render.count; i++)
        add_object(objects, print.render.objects[i].json,
                   (i < print.twin.count ? &print.twin : &print.render)->objects[i].json);
    render_free(&print.render);
    render_free(&print.twin);
    return ok;
}
