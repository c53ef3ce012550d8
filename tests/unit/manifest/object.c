#include "manifest/object.h"
#include "manifest/testing.h"

#define ANNOTATED(annotations) "metadata: {annotations: {" annotations "}}"
#define ARGO "argocd.argoproj.io/"
#define FLUX "kustomize.toolkit.fluxcd.io/"

typedef struct {
    const char *name, *object;
    WaveRule want;
    const char *error;
} WaveCase;

static const WaveCase waves[] = {
    {"defaults", "metadata: {}", .want = {0, WAIT_FOR_APPLIED, 30000}},
    {"all three",
     ANNOTATED(ANNOTATION_WAVE ": '-5', " ANNOTATION_STRATEGY
                               ": waitForHealthyWithTimeout, " ANNOTATION_TIMEOUT ": 2m"),
     .want = {-5, WAIT_FOR_HEALTHY_WITH_TIMEOUT, 120000}},
    {"the least wave", ANNOTATED(ANNOTATION_WAVE ": '-2147483648'"),
     .want = {INT32_MIN, WAIT_FOR_APPLIED, 30000}},
    {"Argo CD's wave waits for health", ANNOTATED(ARGO "sync-wave: '2'"),
     .want = {2, WAIT_FOR_HEALTHY, 30000}},
    {"our wave hides Argo CD's", ANNOTATED(ARGO "sync-wave: x, " ANNOTATION_WAVE ": '1'"),
     .want = {1, WAIT_FOR_APPLIED, 30000}},
    {"our strategy applies to Argo CD's wave",
     ANNOTATED(ARGO "sync-wave: '2', " ANNOTATION_STRATEGY ": waitForApplied"),
     .want = {2, WAIT_FOR_APPLIED, 30000}},
    {"too large", ANNOTATED(ANNOTATION_WAVE ": '2147483648'"), .error = "not a 32-bit integer"},
    {"a fraction", ANNOTATED(ANNOTATION_WAVE ": '1.5'"), .error = ANNOTATION_WAVE ": \"1.5\""},
    {"a space", ANNOTATED(ANNOTATION_WAVE ": ' 1'"), .error = ANNOTATION_WAVE},
    {"empty", ANNOTATED(ANNOTATION_WAVE ": ''"), .error = ANNOTATION_WAVE},
    {"null", ANNOTATED(ANNOTATION_WAVE ": null"), .error = ANNOTATION_WAVE},
    {"unquoted", ANNOTATED(ANNOTATION_WAVE ": 1"), .error = "put it in quotes"},
    {"a bad Argo CD wave", ANNOTATED(ARGO "sync-wave: first"), .error = ARGO "sync-wave"},
    {"a bad strategy", ANNOTATED(ANNOTATION_STRATEGY ": healthy"), .error = ANNOTATION_STRATEGY},
    {"a timeout without a unit", ANNOTATED(ANNOTATION_TIMEOUT ": '30'"),
     .error = ANNOTATION_TIMEOUT},
    {"a timeout of nothing", ANNOTATED(ANNOTATION_TIMEOUT ": 0s"), .error = "more than 0"},
};

static void check_wave(void **state)
{
    const WaveCase *row = *state;
    AUTO_JSON json_t *object = parse_yaml(row->object);
    WaveRule rule;
    Err err;
    assert_int_equal(object_wave(object, &rule, &err), !row->error);
    if (row->error) {
        assert_contains(err.text, row->error);
        assert_int_equal(err.kind, ERR_INPUT);
        return;
    }
    assert_int_equal(rule.number, row->want.number);
    assert_int_equal(rule.strategy, row->want.strategy);
    assert_int_equal(rule.timeout, row->want.timeout);
}

typedef struct {
    const char *name, *object;
    HookKind hook;
    KeepRule keep;
    bool replace;
} MarkCase;

static const MarkCase marks[] = {
    {"unmarked", "metadata: {}", .hook = HOOK_NONE},
    {"a Helm hook", ANNOTATED("helm.sh/hook: pre-install"), .hook = HOOK_LIFECYCLE},
    {"Helm tests", ANNOTATED("helm.sh/hook: 'test, test-success'"), .hook = HOOK_SKIP},
    {"a test that is also a hook", ANNOTATED("helm.sh/hook: 'test,post-install'"),
     .hook = HOOK_LIFECYCLE},
    {"an empty hook", ANNOTATED("helm.sh/hook: ' '"), .hook = HOOK_NONE},
    {"an Argo CD hook", ANNOTATED(ARGO "hook: PreSync"), .hook = HOOK_LIFECYCLE},
    {"Argo CD's Skip", ANNOTATED(ARGO "hook: Skip"), .hook = HOOK_SKIP},
    {"prune never", ANNOTATED("convoy.kumodo.io/prune: never"), .keep = KEEP_PROTECTED},
    {"krane's prefix", ANNOTATED("krane.shopify.io/prune: never"), .keep = KEEP_PROTECTED},
    {"a misspelling protects", ANNOTATED("kubernetes-deploy.shopify.io/prune: nevr"),
     .keep = KEEP_PROTECTED},
    {"protection beats keeping",
     ANNOTATED("helm.sh/resource-policy: keep, convoy.kumodo.io/prune: never"),
     .keep = KEEP_PROTECTED},
    {"Helm's keep", ANNOTATED("helm.sh/resource-policy: ' Keep '"), .keep = KEEP_QUIETLY},
    {"Argo CD's Prune=false", ANNOTATED(ARGO "sync-options: 'Validate=false, Prune=false'"),
     .keep = KEEP_QUIETLY},
    {"another Argo CD option", ANNOTATED(ARGO "sync-options: PruneLast=true"), .keep = KEEP_NO},
    {"Flux's label", "metadata: {labels: {" FLUX "prune: disabled}}", .keep = KEEP_QUIETLY},
    {"Argo CD's Delete=false", ANNOTATED(ARGO "sync-options: Delete=false"),
     .keep = KEEP_ON_DELETE},
    {"keeping always beats keeping in a deletion",
     ANNOTATED(ARGO "sync-options: 'Delete=confirm,Prune=confirm'"), .keep = KEEP_QUIETLY},
    {"a hotfix", ANNOTATED(FLUX "reconcile: disabled"), .keep = KEEP_QUIETLY},
    {"IfNotPresent is pruned", ANNOTATED(FLUX "ssa: IfNotPresent"), .keep = KEEP_NO},
    {"Fleet's label", "metadata: {labels: {objectset.rio.cattle.io/prune: 'false'}}",
     .keep = KEEP_QUIETLY},
    {"replace", ANNOTATED(ANNOTATION_REPLACE ": 'true'"), .replace = true},
    {"Flux's force", ANNOTATED(FLUX "force: Enabled"), .replace = true},
    {"our false beats Flux", ANNOTATED(FLUX "force: enabled, " ANNOTATION_REPLACE ": 'false'"),
     .replace = false},
    {"Replace with Force", ANNOTATED(ARGO "sync-options: 'Force=true,Replace=true'"),
     .replace = true},
    {"Replace alone deletes nothing", ANNOTATED(ARGO "sync-options: Replace=true"),
     .replace = false},
};

static void check_marks(void **state)
{
    const MarkCase *row = *state;
    AUTO_JSON json_t *object = parse_yaml(row->object);
    assert_int_equal(object_hook(object), row->hook);
    assert_int_equal(object_keep(object), row->keep);
    assert_int_equal(object_may_replace(object), row->replace);
}

typedef struct {
    const char *object;
    Phase want;
} PhaseCase;

static const PhaseCase phases[] = {
    {"{apiVersion: v1, kind: Namespace}", PHASE_FOUNDATION},
    {"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}", PHASE_FOUNDATION},
    {"{apiVersion: v1, kind: Secret}", PHASE_SUPPORT},
    {"{apiVersion: v1, kind: Service}", PHASE_SUPPORT},
    {"{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token}", PHASE_BINDING},
    {"{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding}", PHASE_BINDING},
    {"{apiVersion: apps/v1, kind: Deployment}", PHASE_WORKLOAD},
    {"{apiVersion: serving.knative.dev/v1, kind: Service}", PHASE_WORKLOAD},
    {"{apiVersion: storage.k8s.io.example/v1, kind: StorageClass}", PHASE_WORKLOAD},
    {"{apiVersion: apiregistration.k8s.io/v1, kind: APIService}", PHASE_INTERCEPT},
};

static void check_phase(void **state)
{
    const PhaseCase *row = *state;
    AUTO_JSON json_t *object = parse_yaml(row->object);
    assert_int_equal(object_phase(object), row->want);
}

int main(void)
{
    return RUN_TABLE(waves, check_wave) + RUN_TABLE(marks, check_marks) +
           RUN_TABLE(phases, check_phase);
}
