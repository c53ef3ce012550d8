#include "manifest/render.h"
#include "manifest/testing.h"

#define POD(name) "{apiVersion: v1, kind: Pod, metadata: {name: " name "}}"

typedef struct {
    const char *name, *text;
    const char *want; /* "PLACE APIVERSION KIND NAME;" for each object, or the error */
} Case;

static const Case cases[] = {
    {"documents keep their order and place", "---\n" POD("b") "\n---\n\n" POD("a"),
     "f:2 v1 Pod b;f:5 v1 Pod a;"},
    {"a List", "{apiVersion: v1, kind: List, items: [" POD("a") ", " POD("b") "]}",
     "f:1 items[0] v1 Pod a;f:1 items[1] v1 Pod b;"},
    {"a List without apiVersion", "{kind: List, items: [" POD("a") "]}", "f:1 items[0] v1 Pod a;"},
    {"nested lists", "{kind: List, items: [{kind: List, items: [" POD("a") "]}]}",
     "f:1 items[0] items[0] v1 Pod a;"},
    {"a typed list lends its kind",
     "{apiVersion: batch/v1, kind: JobList, items: [{metadata: {name: a}}, " POD("b") "]}",
     "f:1 items[0] batch/v1 Job a;f:1 items[1] v1 Pod b;"},
    {"a list with null items", "{apiVersion: v1, kind: PodList, items: null}", ""},
    {"a list without items", "{apiVersion: v1, kind: List}", ""},
    {"a kind that only ends in List", "{apiVersion: x/v1, kind: AllowList, metadata: {name: a}}",
     "f:1 x/v1 AllowList a;"},
    {"items of a plain List need a kind", "{apiVersion: v1, kind: List, items: [{metadata: {}}]}",
     "f:1 items[0]: not a Kubernetes object: it has no apiVersion and no kind"},
    {"half a type is not completed",
     "{apiVersion: v1, kind: PodList, items: [{kind: Pod, metadata: {}}]}",
     "f:1 items[0]: Pod: apiVersion: missing"},
    {"items that are no list", "{kind: List, items: 3}", "f:1: items: a number, not a list"},
    {"a null item", "{kind: List, items: [null]}", "f:1 items[0]: null, not a Kubernetes object"},
    {"plain text", "hello", "f:1: a string, not a Kubernetes object"},
    {"a bare list", "- " POD("a"), "f:1: a list, not a Kubernetes object"},
    {"a values file", "replicas: 2",
     "f:1: not a Kubernetes object: it has no apiVersion and no kind"},
    {"no kind", "apiVersion: v1", "f:1: kind: missing"},
    {"a numeric apiVersion", "{apiVersion: 1, kind: Pod}",
     "f:1: Pod: apiVersion: a number, not a string; put it in quotes"},
    {"no metadata", "{apiVersion: v1, kind: Pod}", "f:1: Pod: metadata: missing"},
    {"metadata of another type", "{apiVersion: v1, kind: Pod, metadata: []}",
     "f:1: Pod: metadata: a list, not a mapping"},
    {"a kustomization", "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}",
     "f:1: a Kustomization is input for kustomize, not a manifest"},
};

static void check(void **state)
{
    const Case *row = *state;
    AUTO_RENDER Render render = {0};
    Err err;
    if (!render_add_text(&render, "f", row->text, strlen(row->text), &err)) {
        assert_string_equal(err.text, row->want);
        assert_int_equal(err.kind, ERR_INPUT);
        return;
    }
    AUTO_BUF Buf got = {0};
    size_t bytes = 0;
    for (size_t i = 0; i < render.count; i++) {
        AUTO_JSON json_t *object = parse_yaml(render.objects[i].json);
        buf_addf(&got, "%s %s %s %s;", render.objects[i].place, json_text(object, "apiVersion"),
                 json_text(object, "kind"), json_text(object, "metadata.name"));
        bytes += strlen(render.objects[i].json);
    }
    assert_string_equal(buf_text(&got), row->want);
    assert_int_equal(render.bytes, bytes);
}

static void limits_hold(void **state)
{
    (void)state;
    AUTO_JSON json_t *pod = parse_yaml(POD("a"));
    AUTO_RENDER Render many = {0};
    Err err;
    while (render_add_document(&many, pod, "here", &err))
        assert_true(many.count <= RENDER_MAX_OBJECTS);
    assert_string_equal(err.text, "here: more than 100000 objects");
    AUTO_RENDER Render large = {.bytes = RENDER_MAX_BYTES - 1};
    assert_false(render_add_document(&large, pod, "here", &err));
    assert_string_equal(err.text, "here: more than 256 MiB of objects");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(limits_hold)};
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}
