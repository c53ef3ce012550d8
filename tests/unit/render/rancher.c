/* What Rancher Fleet makes of a folder. The names are those that its own command gives. */
#include "unit.h"

#include "manifest/yaml/yaml.h"
#include "render/rancher/files.h"
#include "render/rancher/settings.h"
#include "render/rancher/values.h"

#define LONG "shop/aaaaaaaaaa/bbbbbbbbbb/cccccccccc/"
#define CUT "shop-aaaaaaaaaa-bbbbbbbbbb-cccccccccc-"

typedef struct {
    const char *name, *in, *want;
} Pair;

static const Pair names[] = {
    {"a plain path", "shop/charts/web", "shop-charts-web"},
    {"an underscore", "shop/charts/my_app", "shop-charts-my-app-dfd193ab"},
    {"a dot", "shop/charts/v1.2", "shop-charts-v1-2-c687ff1a"},
    {"capitals", "shop/Apps/Web", "shop-apps-web-b2c4a35d"},
    {"two dashes get no hash", "shop/a--b", "shop-a-b"},
    {"not ASCII", "shop/café", "shop-caf-17ce293d"},
    {"too long", LONG "dddddddddd/eeeeeeeeee", CUT "ddddddddd-72eba"},
    {"cut at a dash", LONG "dddddddd/eeeeeeeeee", CUT "dddddddd-d72f6"},
    {"too long and odd", LONG "dddddddddd/e_eeeeeeeee", CUT "ddddddddd-428a9"},
};

static void check_name(void **state)
{
    const Pair *c = *state;
    AUTO_FREE char *name = fleet_release_name(c->in);
    AUTO_FREE char *again = fleet_release_name(name);
    assert_string_equal(name, c->want);
    assert_string_equal(again, name);
}

static const struct Ignored {
    const char *name, *rules, *file;
    bool is_dir, want;
} ignored[] = {
    {"a name", "a.yaml", "a.yaml", false, true},
    {"a pattern", "# c\r\n*-dev.yaml \r\n", "a-dev.yaml", false, true},
    {"a comment", "#a", "#a", false, false},
    {"a folder's files", "old/*", "old", true, true},
    {"but no file of that name", "old/*", "old", false, false},
    {"a path matches nothing", "old/a.yaml", "a.yaml", false, false},
    {"nor does a last slash", "old/", "old", true, false},
};

static void check_ignored(void **state)
{
    const struct Ignored *c = *state;
    assert_int_equal(fleet_ignores(c->rules, c->file, c->is_dir), c->want);
}

#define ALL "clusterSelector: {}"

/* want is part of the options for the cluster below, or of the error. */
static const Pair options[] = {
    {"the first match wins",
     "targetCustomizations: [{clusterName: b, namespace: x}, {" ALL ", namespace: first}, {" ALL
     ", namespace: second}]",
     "\"namespace\":\"first\""},
    {"or all of them",
     "{targetCustomizationMode: AllMatches, yaml: {overlays: [a]}, targetCustomizations: [{" ALL
     ", yaml: {overlays: [b]}}, {" ALL ", yaml: {overlays: [c]}}]}",
     "\"overlays\":[\"a\",\"b\",\"c\"]"},
    {"no criterion matches nothing", "{namespace: own, targetCustomizations: [{namespace: x}]}",
     "\"namespace\":\"own\""},
    {"all criteria must match",
     "{namespace: own, targetCustomizations: [{clusterName: a, clusterGroup: us, namespace: x}]}",
     "\"namespace\":\"own\""},
    {"a display name", "targetCustomizations: [{clusterName: Shop, doNotDeploy: true}]",
     "\"doNotDeploy\":true"},
    {"a group's labels",
     "targetCustomizations: [{clusterGroupSelector: {matchLabels: {tier: 1}}, namespace: x}]",
     "\"namespace\":\"x\""},
    {"a label that YAML takes for a boolean",
     "targetCustomizations: [{clusterSelector: {matchLabels: {gpu: true}}, namespace: x}]",
     "\"namespace\":\"x\""},
    {"keys in any case", "Helm: {releasename: a, VERSION: 1.5}",
     "{\"releaseName\":\"a\",\"version\":\"1.5\"}"},
    {"false turns nothing off",
     "{keepResources: true, targetCustomizations: [{" ALL ", keepResources: false}]}",
     "\"keepResources\":true"},
    {"a later helm block has the file's version",
     "{targetCustomizationMode: AllMatches, helm: {version: one}, targetCustomizations: [{" ALL
     ", helm: {version: two}}, {" ALL ", helm: {force: true}}]}",
     "\"version\":\"one\""},
    {"values files need a named chart", "helm: {valuesFiles: [a]}", "\"valuesLayers\":[{}]"},
    {"a patch replaces the one for the same object",
     "{diff: {comparePatches: [{kind: A, jsonPointers: [/a]}]}, targetCustomizations: [{" ALL
     ", diff: {comparePatches: [{kind: A, jsonPointers: [/b]}]}}]}",
     "[{\"jsonPointers\":[\"/b\"],\"kind\":\"A\"}]"},
    {"an unknown field", "name: a\nhelm:\n  chart: c\n  vesion: 1\n",
     "f.yaml:4: helm.vesion: unknown field; did you mean version?"},
    {"a switch as text", "name: a\npaused: 'true'\n", "f.yaml:2: paused: must be true or false"},
    {"one overlay for a list", "yaml:\n  overlays: a\n", "f.yaml:2: yaml.overlays: must be a list"},
    {"values as text", "helm:\n  values: a\n", "f.yaml:2: helm.values: must be a mapping"},
    {"a name for a dependency", "dependsOn:\n- a\n", "f.yaml:1: dependsOn[0]: must be a mapping"},
    {"a bad namespace", "\nnamespace: A_b\n", "f.yaml:2: namespace: not the name"},
};

static void check_options(void **state)
{
    static const char facts[] =
        "{name: a, labels: {gpu: 'true', management.cattle.io/cluster-display-name: Shop}, "
        "groups: {eu: {tier: '1'}}}";
    const Pair *c = *state;
    Err err;
    AUTO_JSON json_t *cluster = yaml_read_one("cluster", facts, strlen(facts), &err);
    AUTO_BUF Buf text = {0};
    buf_adds(&text, c->in);
    AUTO_FLEET_SETTINGS FleetSettings settings = {0};
    AUTO_JSON json_t *result = fleet_settings_parse("f.yaml", &text, &settings, &err)
                                   ? fleet_options(settings.fields, cluster)
                                   : NULL;
    AUTO_FREE char *shown = result ? json_to_text(result) : xstrdup(err.text);
    assert_contains(shown, c->want);
}

static const Pair templates[] = {
    {"delimiters", "a: ${- 1.5 -}", "a: {{- 1.5 -}}"},
    {"helm's own stay text", "{{ x }}", "{{\"{\"}}{{\"{\"}} x }}"},
    {"a string may hold anything", "${ \"}.a\\\"\" `$b.c` }", "{{ \"}.a\\\"\" `$b.c` }}"},
    {"so may a comment", "${/* it's } */}", "{{/* it's } */}}"},
    {"a result's field, and a method", "${ (f).A $v.B 1 }", "{{ (f).A $v.B 1 }}"},
    {"a field must exist", "${$.a}",
     "{{(and (or (not (kindIs \"map\" $)) (hasKey $ \"a\") (fail \"the cluster has no $.a\")) "
     "$.a)}}"},
    {"no end", "${ \"} ", "a ${ is not closed"},
};

static void check_template(void **state)
{
    const Pair *c = *state;
    Err err;
    AUTO_BUF Buf out = {0};
    assert_string_equal(fleet_template_convert(c->in, &out, &err) ? buf_text(&out) : err.text,
                        c->want);
}

int main(void)
{
    return RUN_TABLE(names, check_name) + RUN_TABLE(ignored, check_ignored) +
           RUN_TABLE(options, check_options) + RUN_TABLE(templates, check_template);
}
