#include "unit.h"

#include "manifest/check/fleet_keys.h"
#include "manifest/yaml/yaml.h"

typedef struct {
    const char *name, *text;
    const char *error; /* NULL if it is valid */
} Case;

static const Case cases[] = {
    {"Fleet's keys",
     "{name: a, labels: {a: b}, dependsOn: [{selector: {matchLabels: {a: b}}}], helm: {chart: c, "
     "valuesFrom: [{secretKeyRef: {name: n, key: k}}]}, targetCustomizations: [{name: prod, "
     "clusterSelector: {matchExpressions: [{key: k, operator: In, values: [v]}]}, yaml: {overlays: "
     "[o]}}], diff: {comparePatches: [{operations: [{op: remove, path: /a}]}]}}",
     NULL},
    {"values are the chart's", "helm: {values: {schedule: {freezes: []}}}", NULL},
    {"a label may have any name", "labels: {schedule: nightly}", NULL},
    {"Fleet takes any case", "helm: {releasename: a}", NULL},
    {"convoy's keys take one case", "defaultnamespace: a", "did you mean defaultNamespace?"},
    {"a freeze too far left", "{schedule: {cron: a}, freezes: []}",
     "freezes: unknown field; it belongs directly under schedule"},
    {"a schedule too far right", "helm: {chart: c, schedule: {cron: a}}",
     "helm.schedule: unknown field; it belongs at the top"},
    {"a schedule among labels", "labels: {schedule: {cron: a}}", "labels.schedule.cron: unknown"},
    {"a schedule for one target", "targetCustomizations: [{name: a}, {schedule: {}}]",
     "targetCustomizations[1].schedule: unknown"},
    {"a namespace too far right", "kustomize: {dir: d, namespace: n}", "kustomize.namespace"},
    {"a slip", "shedule: {}", "did you mean schedule?"},
    {"a word of nobody's", "colour: red", "colour: unknown field; check its spelling"},
    {"nothing after schedule", "schedule:", "schedule: empty"},
    {"an empty schedule", "schedule: {}", "schedule: empty"},
    {"a zone is no schedule", "schedule: {timeZone: UTC, freezes: null}", "schedule: empty"},
    {"no freezes, on purpose", "schedule: {freezes: []}", NULL},
};

static void check(void **state)
{
    const Case *c = *state;
    Err err;
    AUTO_JSON json_t *document = yaml_read_one("fleet.yaml", c->text, strlen(c->text), &err);
    assert_true(json_is_object(document));
    const char *key;
    const json_t *value;
    if (fleet_keys_check(document, &key, &value, &err)) {
        assert_null(c->error);
        return;
    }
    if (!c->error)
        fail_msg("%s", err.text);
    assert_contains(err.text, c->error);
    assert_contains(err.text, key);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
