#include "nodes/cordon.h"
#include "nodes/drain/decide.h"
#include "nodes/drain/surge.h"
#include "nodes/yaml.h"

#define AT_100 "'1970-01-01T00:01:40Z'"
#define READY(status)                                                                              \
    "conditions: [{type: Ready, status: '" status "', lastTransitionTime: " AT_100 "}]"
#define OWNER(kind) "ownerReferences: [{kind: " kind ", name: web-abc, uid: u, controller: true}]"
#define DELETING "{metadata: {deletionTimestamp: " AT_100 "}}"
#define DEAD "{status: {" READY("Unknown") "}}"

static const struct FateCase {
    const char *name, *pod, *node;
    Millis now;
    PodFate fate;
    Millis changes_at;
} fates[] = {
    {"a bare Pod goes", "{status: {phase: Running}}", NULL, 0, POD_TO_EVICT, NEVER},
    {"a Pending Pod goes", "{status: {phase: Pending}}", NULL, 0, POD_TO_EVICT, NEVER},
    {"a DaemonSet's stays", "{metadata: {" OWNER("DaemonSet") "}}", NULL, 0, POD_STAYS, NEVER},
    {"a mirror stays", "{metadata: {annotations: {kubernetes.io/config.mirror: ''}}}", NULL, 0,
     POD_STAYS, NEVER},
    {"a static Pod stays", "{metadata: {annotations: {kubernetes.io/config.source: file}}}", NULL,
     0, POD_STAYS, NEVER},
    {"a Failed Pod never blocks", "{status: {phase: Failed}}", NULL, 0, POD_STAYS, NEVER},
    {"a live kubelet is waited for", DELETING, "{status: {" READY("False") "}}", HOUR, POD_LEAVING,
     NEVER},
    {"a silent one for the grace period", DELETING, DEAD, 99999, POD_LEAVING, 100000},
    {"and no longer", DELETING, DEAD, 100000, POD_STAYS, NEVER},
};

static void check_fate(void **state)
{
    const struct FateCase *row = *state;
    AUTO_JSON json_t *pod = from_yaml(row->pod), *node = from_yaml(row->node);
    Millis changes_at = NEVER;
    assert_int_equal(pod_fate(pod, node, row->now, &changes_at), row->fate);
    assert_int_equal(changes_at, row->changes_at);
}

#define CAUSE(reason) "{details: {causes: [{reason: " reason ", message: why}]}}"

static const struct ReplyCase {
    const char *name;
    const char *status;
    int code;
    EvictionResult result;
} replies[] = {
    {"accepted", NULL, 201, EVICTION_DONE},
    {"gone", NULL, 404, EVICTION_DONE},
    {"a budget", CAUSE("DisruptionBudget"), 429, EVICTION_BUDGET},
    {"throttling is no budget", "{}", 429, EVICTION_LATER},
    {"a namespace that is ending", CAUSE("NamespaceTerminating"), 403, EVICTION_LATER},
    {"a budget with too many to confirm", "{details: {kind: poddisruptionbudget}}", 403,
     EVICTION_LATER},
    {"no right", "{}", 403, EVICTION_REFUSED},
    {"two budgets", "{}", 500, EVICTION_LATER},
    {"another UID", "{}", 409, EVICTION_LATER},
    {"no reply", NULL, 0, EVICTION_LATER},
    {"a webhook's no", "{}", 400, EVICTION_REFUSED},
};

static void check_reply(void **state)
{
    const struct ReplyCase *row = *state;
    AUTO_JSON json_t *status = from_yaml(row->status);
    assert_int_equal(eviction_result(row->code, status), row->result);
}

#define BUDGET(name, spec, status)                                                                 \
    "{metadata: {name: " name ", namespace: shop}, spec: {" spec "}, status: {" status "}}"
#define ALL "selector: {}"

static const struct BudgetCase {
    const char *name, *pod_status, *budgets, *blocker;
} budgets[] = {
    {"room", READY("True"), BUDGET("a", ALL, "disruptionsAllowed: 1"), NULL},
    {"no room", READY("True"), BUDGET("a", ALL, ""), "a"},
    {"no selector selects nothing", READY("True"), BUDGET("a", "", ""), NULL},
    {"another namespace", READY("True"), "{metadata: {name: a, namespace: b}, spec: {" ALL "}}",
     NULL},
    {"Pending is free", "phase: Pending", BUDGET("a", ALL, ""), NULL},
    {"unready, the rest healthy", READY("False"),
     BUDGET("a", ALL, "desiredHealthy: 1, currentHealthy: 1"), NULL},
    {"unready, too few healthy", READY("False"), BUDGET("a", ALL, "desiredHealthy: 1"), "a"},
    {"unready, always allowed", READY("False"),
     BUDGET("a", ALL ", unhealthyPodEvictionPolicy: AlwaysAllow", ""), NULL},
    {"two with room", READY("True"),
     BUDGET("a", ALL, "disruptionsAllowed: 1") "," BUDGET("b", ALL, "disruptionsAllowed: 1"), "b"},
};

static void check_budget(void **state)
{
    const struct BudgetCase *row = *state;
    AUTO_FREE char *text = xasprintf("[{metadata: {namespace: shop}, status: {%s}}, [%s]]",
                                     row->pod_status, row->budgets);
    AUTO_JSON json_t *both = from_yaml(text);
    const char *blocker = budget_in_the_way(json_array_get(both, 0), json_array_get(both, 1));
    assert_string_equal(str_or(blocker, ""), str_or(row->blocker, ""));
}

#define MARKED(value, more)                                                                        \
    "[{metadata: {name: p, annotations: {cyclops.atlassian.com/do-not-disrupt: '" value            \
    "'}, " more "}, status: {phase: Running}}]"

#define ANNOTATED(annotation, more)                                                                \
    "[{metadata: {annotations: {" annotation "}, " more                                            \
    "}, status: {phase: Running, startTime: " AT_100 "}}]"
#define KARPENTER "karpenter.sh/do-not-disrupt: "
#define SAFE "cluster-autoscaler.kubernetes.io/safe-to-evict: "

/* It is a minute after AT_100. */
static const struct WaitCase {
    const char *name, *pods;
    GateAnswer with_wait, with_drain;
} waits[] = {
    {"marked", MARKED("true", "namespace: shop"), GATE_WAIT, GATE_GO},
    {"marked false", MARKED("false", "namespace: shop"), GATE_GO, GATE_GO},
    {"in an ignored namespace", MARKED("true", "namespace: system"), GATE_GO, GATE_GO},
    {"with an ignored label", MARKED("true", "labels: {a.b/c: two}"), GATE_GO, GATE_GO},
    {"with another value", MARKED("true", "labels: {a.b/c: three}"), GATE_WAIT, GATE_GO},
    {"Karpenter's mark", ANNOTATED(KARPENTER "'true'", ""), GATE_WAIT, GATE_WAIT},
    {"for a time", ANNOTATED(KARPENTER "61s", ""), GATE_WAIT, GATE_WAIT},
    {"that is over", ANNOTATED(KARPENTER "1m", ""), GATE_GO, GATE_GO},
    {"on a DaemonSet's Pod", ANNOTATED(KARPENTER "'true'", OWNER("DaemonSet")), GATE_GO, GATE_GO},
    {"not safe to evict", ANNOTATED(SAFE "'false'", ""), GATE_WAIT, GATE_WAIT},
    {"but ignored", ANNOTATED(SAFE "'false'", "namespace: system"), GATE_GO, GATE_GO},
    {"safe to evict", ANNOTATED(SAFE "'true'", ""), GATE_GO, GATE_GO},
};

static void check_wait(void **state)
{
    const struct WaitCase *row = *state;
    AUTO_JSON json_t *pods = from_yaml(row->pods);
    AUTO_JSON json_t *settings =
        from_yaml("{ignoreNamespaces: [system], ignorePodsLabels: {a.b/c: [one, two]}}");
    DrainRules rules = {.settings = settings};
    assert_int_equal(undisruptable_gate(NULL, pods, &rules, 160 * SECOND).answer, row->with_drain);
    rules.waits = true;
    assert_int_equal(undisruptable_gate(NULL, pods, &rules, 160 * SECOND).answer, row->with_wait);
}

#define ATTACHED "volumesAttached: [{name: a}]"
#define CLAIMANT "[{spec: {volumes: [{persistentVolumeClaim: {}}]}}]"

#define ATTACHMENT(node, attached)                                                                 \
    "[{spec: {nodeName: " node "}, status: {attached: " attached "}}]"

static const struct VolumeCase {
    const char *name, *status, *pods, *attachments;
    Millis now;
    GateAnswer answer;
} volumes[] = {
    {"none", "", "[]", NULL, 0, GATE_GO},
    {"attached", ATTACHED, "[]", NULL, 9, GATE_WAIT},
    {"the wait is bounded", ATTACHED, "[]", NULL, 10, GATE_GO},
    {"a Pod that stays keeps its own", ATTACHED ", volumesInUse: [a]", CLAIMANT,
     ATTACHMENT("a", "true"), 0, GATE_GO},
    {"but not an idle one", ATTACHED, CLAIMANT, NULL, 0, GATE_WAIT},
    {"a dead node unmounts nothing", ATTACHED ", " READY("Unknown"), "[]", NULL, 0, GATE_GO},
    {"one that is being detached", "", "[]", ATTACHMENT("a", "true"), 0, GATE_WAIT},
    {"one that has been", "", "[]", ATTACHMENT("a", "false"), 0, GATE_GO},
    {"another node's", "", "[]", ATTACHMENT("b", "true"), 0, GATE_GO},
};

static void check_volumes(void **state)
{
    const struct VolumeCase *row = *state;
    AUTO_FREE char *text = xasprintf("{metadata: {name: a}, status: {%s}}", row->status);
    AUTO_JSON json_t *node = from_yaml(text), *pods = from_yaml(row->pods);
    AUTO_JSON json_t *attachments = from_yaml(row->attachments);
    assert_int_equal(volumes_gate(node, pods, attachments, 10, row->now).answer, row->answer);
}

static const struct SurgeCase {
    const char *name, *pod_spec, *deployment_spec;
    bool applies;
} surges[] = {
    {"one replica", "", "replicas: 1", true},
    {"two", "", "replicas: 2", false},
    {"Recreate", "", "replicas: 1, strategy: {type: Recreate}", false},
    {"no surge", "", "replicas: 1, strategy: {rollingUpdate: {maxSurge: 0}}", false},
    {"the default surge", "", "replicas: 1, strategy: {rollingUpdate: {maxSurge: 25%}}", true},
    {"a claim", "volumes: [{persistentVolumeClaim: {}}]", "replicas: 1", false},
    {"it tolerates all", "tolerations: [{operator: Exists}]", "replicas: 1", false},
    {"it tolerates another effect", "tolerations: [{operator: Exists, effect: NoExecute}]",
     "replicas: 1", true},
    {"bound by name", "", "replicas: 1, template: {spec: {nodeName: a}}", false},
};

static json_t *deployed_pod(const char *spec)
{
    AUTO_FREE char *text =
        xasprintf("{metadata: {labels: {pod-template-hash: abc}, " OWNER(
                      "ReplicaSet") "}, spec: {%s}, status: {" READY("True") "}}",
                  spec);
    return from_yaml(text);
}

static void check_surge(void **state)
{
    const struct SurgeCase *row = *state;
    AUTO_FREE char *text = xasprintf("{spec: {%s}}", row->deployment_spec);
    AUTO_JSON json_t *pod = deployed_pod(row->pod_spec), *deployment = from_yaml(text);
    assert_int_equal(surge_applies(pod, deployment), row->applies);
}

static void a_replacement_counts_elsewhere_and_once_it_has_settled(void **state)
{
    (void)state;
    AUTO_JSON json_t *deployment = from_yaml("{spec: {replicas: 1, minReadySeconds: 5}}");
    AUTO_JSON json_t *pod = deployed_pod("nodeName: old"), *others = json_pack("[O]", pod);
    assert_int_equal(surge_relieved_at(pod, deployment, others), NEVER);
    json_array_append_new(others, deployed_pod("nodeName: new"));
    assert_int_equal(surge_relieved_at(pod, deployment, others), 105 * SECOND);
}

static void the_stored_record_of_a_surge_gives_the_pod_back(void **state)
{
    (void)state;
    AUTO_JSON json_t *pod = from_yaml(
        "{metadata: {uid: p, annotations: {" ANNOTATION_SURGE
        ": '{\"format\":1,\"deployment\":\"web\",\"hash\":\"abc\",\"owner\":{\"uid\":\"u\"}}'}}}");
    AUTO_JSON json_t *patch = surge_undo_patch(pod);
    assert_is_yaml(
        patch,
        "{metadata: {uid: p, labels: {pod-template-hash: abc}, annotations: {" ANNOTATION_SURGE
        ": null}, ownerReferences: [{uid: u}]}}");
}

static void only_a_pod_that_says_unready_forfeits(void **state)
{
    (void)state;
    AUTO_JSON json_t *unready = from_yaml("{status: {" READY("False") "}}"),
                     *unknown = from_yaml(DEAD);
    DrainRules rules = {.unhealthy_after = MINUTE};
    assert_int_equal(pod_forfeits_at(unready, &rules), 160 * SECOND);
    assert_int_equal(pod_forfeits_at(unknown, &rules), NEVER);
    assert_int_equal(pod_forfeits_at(unready, &(DrainRules){0}), NEVER);
}

#define NODE(owners, cordoned)                                                                     \
    "{metadata: {annotations: {" ANNOTATION_CORDONED_BY ": '" owners                               \
    "'}}, spec: {unschedulable: " cordoned "}}"
#define PATCH(owners, spec)                                                                        \
    "{metadata: {resourceVersion: '', annotations: {" ANNOTATION_CORDONED_BY ": " owners "}}" spec \
    "}"
#define CORDON ", spec: {unschedulable: true}"

static const struct CordonCase {
    const char *name, *node, *cordon, *uncordon;
} cordons[] = {
    {"free", "{}", PATCH("me", CORDON), NULL},
    {"a person's", "{spec: {unschedulable: true}}", NULL, NULL},
    {"mine", NODE("me", "true"), NULL, PATCH("null", ", spec: {unschedulable: null}")},
    {"another owner's", NODE("meek", "true"), PATCH("'meek,me'", CORDON), NULL},
    {"shared", NODE("me,you", "true"), NULL, PATCH("you", "")},
    {"lifted by hand", NODE("you", "false"), PATCH("me", CORDON), NULL},
};

static void check_cordon(void **state)
{
    const struct CordonCase *row = *state;
    AUTO_JSON json_t *node = from_yaml(row->node);
    AUTO_JSON json_t *cordon = cordon_patch(node, "me"), *uncordon = uncordon_patch(node, "me");
    assert_is_yaml(cordon, row->cordon);
    assert_is_yaml(uncordon, row->uncordon);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replacement_counts_elsewhere_and_once_it_has_settled),
        cmocka_unit_test(the_stored_record_of_a_surge_gives_the_pod_back),
        cmocka_unit_test(only_a_pod_that_says_unready_forfeits),
    };
    return RUN_TABLE(fates, check_fate) + RUN_TABLE(replies, check_reply) +
           RUN_TABLE(budgets, check_budget) + RUN_TABLE(waits, check_wait) +
           RUN_TABLE(volumes, check_volumes) + RUN_TABLE(surges, check_surge) +
           RUN_TABLE(cordons, check_cordon) + cmocka_run_group_tests(tests, NULL, NULL);
}
