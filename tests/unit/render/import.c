#include "unit.h"

#include "manifest/yaml/yaml.h"
#include "render/translate/import.h"

#define OBJECT(api, kind, name, spec)                                                              \
    "---\n{apiVersion: " api ", kind: " kind ", metadata: {namespace: ns, name: " name             \
    "}, spec: {" spec "}}\n"
#define GIT_REPO(more)                                                                             \
    OBJECT("fleet.cattle.io/v1alpha1", "GitRepo", "app", "repo: 'https://example.com/a', " more)

#define MANUAL "\"automatic\":false"

typedef struct {
    const char *name, *input;
    const char *has[3],
        *lacks[3]; /* in the objects as compact JSON, then "EFFECT FIELD;" of notes */
} Case;

static const Case cases[] = {
    {"a selector makes a Fleet",
     GIT_REPO("targets: [{clusterSelector: {matchLabels: {a: b}}}, {clusterName: c}]"),
     .has = {"\"kind\":\"Fleet\"", MANUAL, "manual spec.targets[1];"}},
    {"a cluster group does not become all clusters",
     GIT_REPO("targets: [{clusterGroup: g}]"),
     {"skipped spec.targets;"},
     {"Release"}},
    {"nor does a selector that is narrowed by one",
     GIT_REPO("targets: [{clusterGroup: g, clusterSelector: {}}]"), .lacks = {"Release"}},
};

static bool hold(void *objects, json_t *object, int line, Err *err)
{
    (void)line, (void)err;
    return json_array_append_new(objects, object) == 0;
}

static void check(void **state)
{
    const Case *c = *state;
    Err err;
    AUTO_JSON json_t *objects = json_array();
    if (!yaml_read_all("test", c->input, strlen(c->input), hold, objects, &err))
        fail_msg("%s", err.text);
    ImportRules rules = {.namespace = "default"};
    Import *import = import_new(&rules);
    size_t i;
    const json_t *each;
    json_array_foreach (objects, i, each)
        assert_true(import_add(import, each, "test", false, &err));
    AUTO_JSON json_t *result = import_run(import);
    import_free(import);

    AUTO_BUF Buf all = {0};
    json_write(json_at(result, "objects"), &all);
    json_array_foreach (json_at(result, "notes"), i, each) {
        buf_addf(&all, "%s %s;", json_text(each, "effect"), json_text(each, "field"));
        assert_false(str_contains(json_text(each, "message"), "hunter2"));
    }
    for (i = 0; i < COUNT(c->has); i++) {
        if (c->has[i])
            assert_contains(buf_text(&all), c->has[i]);
        if (c->lacks[i] && str_contains(buf_text(&all), c->lacks[i]))
            fail_msg("%s has %s", buf_text(&all), c->lacks[i]);
    }
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
