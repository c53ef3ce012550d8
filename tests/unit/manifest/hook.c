#include "manifest/hook.h"
#include "manifest/testing.h"

#define HELM "helm.sh/"
#define ARGO "argocd.argoproj.io/"
#define JOB "jobTemplate: {spec: {template: {spec: {containers: []}}}}"
#define TEN "abcdefghij"

typedef struct {
    const char *name, *input;
    const char *want; /* as describe gives it, or the error */
} Case;

/* After a point come its occasions: install, upgrade, rollback. */
static void describe(const HookRule *rule, Buf *out)
{
    for (HookPoint point = 0; point < HOOK_POINTS; point++) {
        unsigned on = rule->occasions[point];
        if (on)
            buf_addf(out, "%s:%s%s%s ", hook_point_name(point), on & ON_INSTALL ? "i" : "",
                     on & ON_UPGRADE ? "u" : "", on & ON_ROLLBACK ? "r" : "");
    }
    buf_addf(out, "%d%s%s%s%s", rule->weight, rule->needs_health ? " health" : "",
             rule->may_fail ? " continue" : "", rule->delete_on_success ? " -success" : "",
             rule->delete_on_failure ? " -failure" : "");
    if (rule->timeout != NEVER)
        buf_addf(out, " %llds", (long long)(rule->timeout / SECOND));
}

static const Case annotations[] = {
    {"an install-only hook", HELM "hook: pre-install", "preSync:i 0"},
    {"events add up", HELM "hook: 'pre-upgrade, post-install,pre-rollback,'",
     "preSync:ur postSync:i 0"},
    {"a test beside an event is ignored", HELM "hook: 'test,post-upgrade'", "postSync:u 0"},
    {"delete hooks run after anything", HELM "hook: 'pre-delete,post-delete'",
     "preDelete:iur postDelete:iur 0"},
    {"Helm's weight and policies",
     HELM "hook: pre-install, " HELM "hook-weight: '-5', " HELM
          "hook-delete-policy: 'before-hook-creation,hook-succeeded'",
     "preSync:i -5 -success"},
    {"Argo CD's wave and policies",
     ARGO "hook: 'Sync,SyncFail', " ARGO "sync-wave: '2', " ARGO "hook-delete-policy: HookFailed",
     "sync:iu syncFailed:iu 2 health -failure"},
    {"Argo CD's word beats Helm's", ARGO "hook: PostSync, " HELM "hook: pre-install",
     "postSync:iu 0 health"},
    {"an unknown event", HELM "hook: pre-instal",
     "annotation helm.sh/hook: \"pre-instal\" is unknown"},
    {"Helm passes over an unknown policy",
     HELM "hook: pre-install, " HELM "hook-delete-policy: 'always,hook-failed'",
     "preSync:i 0 -failure; annotation helm.sh/hook-delete-policy: \"always\" is unknown, and is "
     "ignored, as in Helm"},
    {"Helm takes a weight that is no integer for 0",
     HELM "hook: pre-install, " HELM "hook-weight: '1.5'",
     "preSync:i 0; annotation helm.sh/hook-weight: \"1.5\" is not an integer, and is ignored, as "
     "in Helm"},
    {"a huge weight is still the last", HELM "hook: pre-install, " HELM "hook-weight: '9999999999'",
     "preSync:i 2147483647"},
    {"an unknown policy of Argo CD", ARGO "hook: PreSync, " ARGO "hook-delete-policy: Always",
     "annotation argocd.argoproj.io/hook-delete-policy: \"Always\" is unknown"},
};

static void check_annotations(void **state)
{
    const Case *c = *state;
    AUTO_FREE char *text = xasprintf("{metadata: {annotations: {%s}}}", c->input);
    AUTO_JSON json_t *object = parse_yaml(text);
    AUTO_BUF Buf got = {0};
    HookRule rule;
    Err err;
    if (hook_from_annotations(object, &rule, &err))
        describe(&rule, &got);
    else
        buf_adds(&got, err.text);
    AUTO_STRLIST StrList warnings = {0};
    hook_warnings(object, &warnings);
    for (size_t i = 0; i < warnings.count; i++)
        buf_addf(&got, "; %s", warnings.items[i]);
    assert_string_equal(buf_text(&got), c->want);
}

static const Case lifecycles[] = {
    {"defaults", "preSync: [{name: a, " JOB "}]", "Job my-app-a preSync:iu 0 -success 600s"},
    {"every setting",
     "postSync: [{name: a, weight: 3, timeout: 90s, onFailure: Continue, cleanup: OnCompletion, "
     "deleteBeforeCreation: false, " JOB "}]",
     "Job my-app-a-* postSync:iu 3 continue -success -failure 90s"},
    {"a timeout of zero is none", "preDelete: [{name: a, timeout: 0s, cleanup: Never, " JOB "}]",
     "Job my-app-a preDelete:iur 0"},
    {"a template implies the type", "syncFailed: [{name: a, podTemplate: {spec: {}}}]",
     "Pod my-app-a syncFailed:iu 0 -success 600s"},
    {"the template must be that of the type", "preSync: [{name: a, type: Pod, " JOB "}]",
     "lifecycle.preSync[0]: podTemplate.spec: missing"},
    {"a hook has to end", "preSync: [{name: a, podTemplate: {spec: {restartPolicy: Always}}}]",
     "lifecycle.preSync[0]: podTemplate: restartPolicy: a hook has to end, so it cannot be Always"},
};

static bool describe_hook(void *out, json_t *owned, const HookRule *rule, const char *place,
                          Err *err)
{
    (void)place, (void)err;
    AUTO_JSON json_t *object = owned;
    const char *prefix = json_str(object, "metadata.generateName");
    buf_addf(out, "%s %s%s ", json_text(object, "kind"),
             str_or(prefix, json_text(object, "metadata.name")), prefix ? "*" : "");
    describe(rule, out);
    return true;
}

static void check_lifecycle(void **state)
{
    const Case *c = *state;
    AUTO_JSON json_t *lifecycle = parse_yaml(c->input);
    AUTO_BUF Buf got = {0};
    Err err;
    if (!lifecycle_each(lifecycle, "my.app", describe_hook, &got, &err))
        buf_adds(&got, err.text);
    assert_string_equal(buf_text(&got), c->want);
}

static bool collect_name(void *names, json_t *owned, const HookRule *rule, const char *place,
                         Err *err)
{
    (void)rule, (void)place, (void)err;
    strlist_add(names, json_text(owned, "metadata.name"));
    json_decref(owned);
    return true;
}

static void long_names_fit_a_label_and_stay_apart(void **state)
{
    (void)state;
    AUTO_JSON json_t *lifecycle = parse_yaml("preSync: [{name: a, " JOB "}, {name: b, " JOB "}]");
    AUTO_STRLIST StrList names = {0};
    Err err;
    assert_true(lifecycle_each(lifecycle, TEN TEN TEN TEN TEN TEN TEN, collect_name, &names, &err));
    assert_int_equal(names.count, 2);
    assert_in_range(strlen(names.items[0]), 1, 63);
    assert_string_not_equal(names.items[0], names.items[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(long_names_fit_a_label_and_stay_apart)};
    return RUN_TABLE(annotations, check_annotations) + RUN_TABLE(lifecycles, check_lifecycle) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
