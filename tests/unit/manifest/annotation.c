#include "manifest/check/inspect.h"
#include "manifest/json_path.h"
#include "manifest/krane.h"
#include "manifest/testing.h"

#define OBJECT(metadata) "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, " metadata "}}"
#define ANNOTATED(annotations) OBJECT("annotations: {" annotations "}")
#define LABELLED(labels) OBJECT("labels: {" labels "}")
#define ARGO "argocd.argoproj.io/"
#define FLUX "kustomize.toolkit.fluxcd.io/"
#define MEANT(name) "did you mean " ANNOTATION_PREFIX name "?"

typedef struct {
    const char *name, *object;
    const char *error, *warning;
} KeyCase;

static const KeyCase keys[] = {
    {"another case", ANNOTATED("convoy.kumodo.io/Prune: never"), .error = MEANT("prune")},
    {"a slip in the name", ANNOTATED("convoy.kumodo.io/prnue: never"), .error = MEANT("prune")},
    {"half a name", ANNOTATED("convoy.kumodo.io/wave: '1'"), .error = MEANT("sync-wave")},
    {"a slip in the prefix", ANNOTATED("convoy.komodo.io/prune: never"), .error = MEANT("prune")},
    {"the prefix's case", ANNOTATED("Convoy.Kumodo.IO/prune: never"), .error = MEANT("prune")},
    {"half a prefix", ANNOTATED("kumodo.io/prune: never"), .error = MEANT("prune")},
    {"an API group", ANNOTATED("core.convoy.kumodo.io/prune: never"), .error = MEANT("prune")},
    {"no slash", ANNOTATED("convoy.kumodo.io.prune: never"), .error = MEANT("prune")},
    {"nothing like it", ANNOTATED("convoy.kumodo.io/colour: red"), .error = "unknown key"},
    {"as a label", LABELLED("convoy.kumodo.io/prune: never"), .error = "metadata.annotations"},
    {"a label as an annotation", ANNOTATED("convoy.kumodo.io/default: 'true'"),
     .error = "metadata.labels"},
    {"an exported object", .object = OBJECT("labels: {convoy.kumodo.io/owner: a}, annotations: "
                                            "{convoy.kumodo.io/release: a/b}")},
    {"someone else's", .object = ANNOTATED("convoy.lab/outcome: ok, convoy.example.com/prune: x, "
                                           "kumodo.io/team: a, prune: never")},
    {"honoured and harmless",
     .object = ANNOTATED(ARGO "sync-options: 'Prune=false, ServerSideApply=true', " FLUX
                              "ssa: ifnotpresent, link.argocd.argoproj.io/docs: x")},
    {"reported", ANNOTATED(ARGO "sync-options: 'Prune=false,Validate=false'"),
     .warning = "Validate=false does not work as in Argo CD"},
    {"half a replacement", ANNOTATED(ARGO "sync-options: Replace=true"), .warning = "Replace=true"},
    {"a whole one", .object = ANNOTATED(ARGO "sync-options: 'Replace=true,Force=true'")},
    {"an unknown value", ANNOTATED(ARGO "sync-options: Prune=flase"), .warning = "Prune=flase"},
    {"an unknown key", ANNOTATED("helm.sh/resource-polcy: keep"),
     .warning = "did you mean helm.sh/resource-policy?"},
    {"a protection in the wrong place", LABELLED("helm.sh/resource-policy: keep"),
     .warning = "label helm.sh/resource-policy: it has no effect"},
    {"idle on a hook", ANNOTATED(ARGO "hook: PreSync, " FLUX "ssa: IfNotPresent"),
     .warning = "no effect on a hook"},
    {"a tool's own kind",
     .object = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: "
               "{name: a, annotations: {" ARGO "novel: x, " ARGO "skip-reconcile: x}}}"},
    {"a bad timeout", ANNOTATED(KRANE_PREFIX "timeout-override: 25h"), .error = "1s to 24h"},
    {"a bad rollout", ANNOTATED(KRANE_OLD_PREFIX "required-rollout: 120%"), .error = "percentage"},
    {"no conditions", ANNOTATED(KRANE_PREFIX "instance-rollout-conditions: '{}'"),
     .error = "success_conditions"},
};

static void check_key(void **state)
{
    const KeyCase *row = *state;
    AUTO_JSON json_t *object = parse_yaml(row->object);
    ObjectRules rules;
    Err err = {0};
    AUTO_STRLIST StrList warnings = {0};
    assert_int_equal(object_inspect(object, &rules, NULL, &warnings, &err), !row->error);
    assert_contains(err.text, str_or(row->error, ""));
    assert_true(object_inspect_stored(object, &rules, &err));
    assert_int_equal(warnings.count, row->warning != NULL);
    if (row->warning)
        assert_contains(warnings.items[0], row->warning);
}

static void every_row_is_honoured_harmless_or_named(void **state)
{
    (void)state;
    for (const Annotation *row = annotation_table; row->key; row++) {
        AUTO_JSON json_t *object =
            json_pack("{s:{s:{s:s}}}", "metadata", row->use & AS_LABEL ? "labels" : "annotations",
                      row->key, str_or(row->value, "x"));
        AUTO_STRLIST StrList faults = {0}, warnings = {0};
        annotations_check(object, &faults, &warnings);
        assert_int_equal(faults.count, 0);
        assert_int_equal(warnings.count, row->treatment == REPORTED);
        if (warnings.count)
            assert_contains(warnings.items[0], row->key);
        assert_true(row->mark == MARK_NONE || object_has_mark(object, row->mark));
    }
}

typedef struct {
    const char *text;
    Millis want; /* 0 if it is refused */
} TimeoutCase;

static const TimeoutCase timeouts[] = {
    {"45s", 45 * SECOND},
    {"1H30M", 90 * MINUTE},
    {"PT0.25H", 15 * MINUTE},
    {"P1D", 24 * HOUR},
    {"0s", 0},
    {"60", 0},
    {"P1M", 0},
    {"soon", 0},
};

static void check_timeout(void **state)
{
    const TimeoutCase *row = *state;
    AUTO_JSON json_t *object = json_pack("{s:{s:{s:s}}}", "metadata", "annotations",
                                         KRANE_PREFIX "timeout-override", row->text);
    Millis got;
    assert_int_equal(krane_timeout(object, MARK_TIMEOUT, &got, &(Err){0}), row->want != 0);
    assert_int_equal(got, row->want);
}

typedef struct {
    const char *path;
    const char *want; /* NULL for no match */
    bool invalid;
} PathCase;

static const PathCase paths[] = {
    {"$.s.phase", .want = "Up"},
    {"s.phase", .want = "Up"},
    {"$['s'][\"a.b\"]", .want = "1"},
    {"$.s.list[-1].type", .want = "B"},
    {"$.s.list[2]", .want = NULL},
    {"$.s.list[*].size", .want = "2"},
    {"$.s.list[?(@.type == \"B\")].size", .want = "2"},
    {"$.s.list[?(@.type!='A')].type", .want = "B"},
    {"$.s.list[?(@.size == 2)].type", .want = "B"},
    {"$.s.list[?(@.type == 'C')]", .want = NULL},
    {"$..phase", .invalid = true},
    {"$.s.list[?(@.size > 1)]", .invalid = true},
    {"$.s.list[0", .invalid = true},
};

static void check_path(void **state)
{
    const PathCase *row = *state;
    AUTO_JSON json_t *root =
        parse_yaml("s: {phase: Up, a.b: 1, list: [{type: A}, {type: B, size: 2}]}");
    assert_int_equal(json_path_check(row->path, &(Err){0}), !row->invalid);
    const json_t *found = json_path_first(root, row->path);
    if (row->want)
        assert_same_value(found, row->want);
    else
        assert_null(found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_row_is_honoured_harmless_or_named)};
    return RUN_TABLE(keys, check_key) + RUN_TABLE(timeouts, check_timeout) +
           RUN_TABLE(paths, check_path) + cmocka_run_group_tests(tests, NULL, NULL);
}
