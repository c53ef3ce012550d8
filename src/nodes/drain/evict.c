/* Evictions, and the forecast of whether they would be allowed. */
#include "nodes/drain/drainer.h"

#include "base/log.h"
#include "io/loop.h"
#include "kube/selector.h"
#include "nodes/drain/surge.h"

/* One look at all the Pods of a node. */
typedef struct {
    Drainer *drainer;
    Drain *drain; /* NULL in a forecast */
    const DrainRules *rules;
    const json_t *node, *pods, *budgets;
    uint64_t budget_changes;
    Gate *gates; /* one for each Pod */
} Pass;

static char *pod_path(const json_t *pod)
{
    return resource_path(&resource_pods, json_text(pod, "metadata.namespace"),
                         json_text(pod, "metadata.name"));
}

static Gate leaving(const json_t *pod, Millis look_again)
{
    return gate_wait(REASON_DRAINING, look_again, "waiting for %s to end", pod_name(pod).text);
}

static Gate delete_unhealthy(const Pass *pass, const json_t *pod)
{
    AUTO_FREE char *path = pod_path(pod);
    AUTO_JSON json_t *options = json_pack("{s:i,s:{s:s}}", "gracePeriodSeconds", 0, "preconditions",
                                          "uid", json_text(pod, "metadata.uid"));
    Err err;
    if (kube_do(pass->drainer->kube,
                &(KubeRequest){.method = "DELETE", .path = path, .body = options}, &err)) {
        log_info("deleted %s, which a budget held though it had been unready for over %s",
                 pod_name(pod).text, duration_text(pass->rules->unhealthy_after).text);
    } else if (err.status != HTTP_NOT_FOUND) {
        err_wrap(&err, "cannot delete %s", pod_name(pod).text);
        return drain_failure(pass->rules, &err);
    }
    return gate_go();
}

static Gate request_eviction(const Pass *pass, const json_t *pod)
{
    AUTO_FREE char *base = pod_path(pod);
    AUTO_FREE char *path = xasprintf("%s/eviction%s", base, pass->drain ? "" : "?dryRun=All");
    AUTO_JSON json_t *eviction =
        json_pack("{s:s,s:s,s:{s:s,s:s},s:{s:{s:s}}}", "apiVersion", "policy/v1", "kind",
                  "Eviction", "metadata", "name", json_text(pod, "metadata.name"), "namespace",
                  json_text(pod, "metadata.namespace"), "deleteOptions", "preconditions", "uid",
                  json_text(pod, "metadata.uid"));
    KubeRequest request = {.method = "POST", .path = path, .body = eviction, .once = true};
    AUTO_REPLY HttpReply reply = {0};
    Err err, ignored;
    if (kube_send(pass->drainer->kube, &request, &reply, &err))
        return gate_go();
    AUTO_JSON json_t *status = json_parse(buf_text(&reply.body), reply.body.len, &ignored);
    Millis again = drain_retry_at(pass->rules), forfeits_at = pod_forfeits_at(pod, pass->rules);
    switch (eviction_result(err.status, status)) {
    case EVICTION_DONE:
        return gate_go();
    case EVICTION_BUDGET:
        if (forfeits_at <= clock_now())
            return pass->drain ? delete_unhealthy(pass, pod) : gate_go();
        return gate_wait(REASON_BLOCKED_BY_BUDGET, MIN(again, forfeits_at),
                         "%s may not be evicted: %s", pod_name(pod).text,
                         eviction_budget_cause(status));
    case EVICTION_LATER:
        return gate_wait(str_contains(err.text, "more than one PodDisruptionBudget")
                             ? REASON_BLOCKED_BY_BUDGET
                             : REASON_CLUSTER_ERROR,
                         MAX(again, clock_now() + reply.retry_after), "cannot evict %s: %s",
                         pod_name(pod).text, err.text);
    default:
        return gate_stop(REASON_DRAIN_FAILED, "cannot evict %s: %s", pod_name(pod).text, err.text);
    }
}

static Gate await_replacement(const Pass *pass, const json_t *pod, const json_t *deployment,
                              Departure *departure)
{
    if (!departure->replacements) {
        AUTO_FREE char *labels = selector_to_text(json_at(deployment, "spec.selector"));
        Collection siblings = {.resource = &resource_pods,
                               .namespace = json_text(pod, "metadata.namespace"),
                               .labels = labels};
        departure->replacements =
            informer_start(pass->drainer->kube, &siblings,
                           &(InformerOptions){pass->drain->context, pass->drain->wake,
                                              .fields = drain_pod_fields});
    }
    Err err;
    AUTO_JSON json_t *candidates = informer_list(departure->replacements, &err);
    if (!candidates)
        return drain_failure(pass->rules, &err);
    Millis relieved_at = surge_relieved_at(pod, deployment, candidates);
    if (relieved_at <= clock_now())
        return gate_go();
    return gate_wait(REASON_WAITING_FOR_SURGE, MIN(relieved_at, drain_retry_at(pass->rules)),
                     "%s stays until Deployment %s has another Pod that is ready",
                     pod_name(pod).text, json_text(deployment, "metadata.name"));
}

/* Go once the Pod may be evicted as far as surging is concerned. */
static Gate surge(const Pass *pass, const json_t *pod, Departure *departure)
{
    bool detached = json_annotation(pod, ANNOTATION_SURGE) != NULL;
    if (!detached && (!pass->rules->surge || departure->surge_weighed || !pod_is_ready(pod)))
        return gate_go();
    Err err;
    AUTO_JSON json_t *deployment = NULL;
    if (!surge_deployment(pass->drainer->kube, pod, &deployment, &err))
        return drain_failure(pass->rules, &err);
    if (!deployment || (!detached && !surge_applies(pod, deployment))) {
        departure->surge_weighed = true;
        return gate_go();
    }
    if (!detached) {
        AUTO_JSON json_t *patch = surge_patch(pod, deployment), *patched = NULL;
        if (!drainer_patch_pod(pass->drainer, pod, patch, &patched, &err))
            return drain_failure(pass->rules, &err);
        if (!patched)
            return gate_go();
        informer_put(pass->drain->pods, patched);
    }
    return await_replacement(pass, pod, deployment, departure);
}

static bool is_worth_a_try(const Pass *pass, const json_t *pod, const Departure *departure)
{
    const Gate *refusal = &departure->refusal;
    if (refusal->answer != GATE_WAIT || clock_now() >= refusal->look_again)
        return true;
    return str_eq(refusal->reason, REASON_BLOCKED_BY_BUDGET) && pass->budgets &&
           pass->budget_changes != departure->budget_changes &&
           !budget_in_the_way(pod, pass->budgets);
}

static Gate see_off(const Pass *pass, const json_t *pod, Departure *departure)
{
    Millis changes_at = NEVER;
    PodFate fate = pod_fate(pod, pass->node, clock_now(), &changes_at);
    /* One that follows its evicted twin onto the cordoned node would do so for ever. */
    if (fate == POD_STAYS || (departure->late && pod_tolerates_cordon(pod)))
        return gate_go();
    if (fate == POD_LEAVING || departure->evicted)
        return leaving(pod, changes_at);
    if (!is_worth_a_try(pass, pod, departure))
        return departure->refusal;
    Gate gate = surge(pass, pod, departure);
    if (gate.answer != GATE_GO)
        return gate;
    gate = request_eviction(pass, pod);
    departure->refusal = gate;
    departure->budget_changes = pass->budget_changes;
    departure->evicted = gate.answer == GATE_GO;
    return departure->evicted ? leaving(pod, NEVER) : gate;
}

static Gate foresee(const Pass *pass, const json_t *pod)
{
    Millis changes_at = NEVER;
    if (pod_fate(pod, NULL, clock_now(), &changes_at) != POD_TO_EVICT ||
        (pass->budgets && !budget_in_the_way(pod, pass->budgets)))
        return gate_go();
    Gate gate = request_eviction(pass, pod);
    if (gate.answer == GATE_STOP)
        return gate_wait(REASON_CLUSTER_ERROR, drain_retry_at(pass->rules), "%s", gate.message);
    Err err;
    AUTO_JSON json_t *deployment = NULL;
    if (gate.answer != GATE_GO && pass->rules->surge &&
        surge_deployment(pass->drainer->kube, pod, &deployment, &err) &&
        surge_applies(pod, deployment))
        return gate_go();
    return gate;
}

static bool visit(void *context, size_t index, Err *err UNUSED)
{
    const Pass *pass = context;
    const json_t *pod = json_array_get(pass->pods, index);
    pass->gates[index] =
        pass->drain
            ? see_off(pass, pod, map_get(&pass->drain->departures, json_text(pod, "metadata.uid")))
            : foresee(pass, pod);
    return true;
}

/* How much a person needs to hear of it. */
static int urgency(const Gate *gate)
{
    static const char *const rising[] = {REASON_DRAINING, REASON_WAITING_FOR_SURGE,
                                         REASON_CLUSTER_ERROR, REASON_BLOCKED_BY_BUDGET,
                                         REASON_DRAIN_FAILED};
    for (size_t i = 0; i < COUNT(rising); i++)
        if (str_eq(gate->reason, rising[i]))
            return (int)i + 1;
    return 0;
}

static Gate run_pass(Pass *pass)
{
    size_t count = json_array_size(pass->pods), waiting = 0;
    pass->budget_changes = pass->drainer->budget_changes;
    AUTO_JSON json_t *budgets = count ? drainer_budgets(pass->drainer) : NULL;
    AUTO_FREE Gate *gates = xcalloc(count + 1, sizeof *gates);
    pass->budgets = budgets;
    pass->gates = gates;
    Err err;
    if (!task_each(count, PODS_AT_ONCE, visit, pass, &err) || task_cancelled())
        return gate_wait(REASON_CLUSTER_ERROR, drain_retry_at(pass->rules), "interrupted");
    Gate worst = gate_go();
    Millis look_again = NEVER;
    for (size_t i = 0; i < count; i++) {
        waiting += gates[i].answer != GATE_GO;
        look_again = MIN(look_again, gates[i].look_again);
        if (urgency(&gates[i]) > urgency(&worst))
            worst = gates[i];
    }
    if (worst.answer != GATE_WAIT || waiting == 1)
        return worst;
    return gate_wait(worst.reason, look_again, "%s (and %zu more Pod%s)", worst.message,
                     waiting - 1, str_plural(waiting - 1));
}

static void enrol(Drain *drain, const DrainRules *rules, const json_t *pods)
{
    size_t i;
    const json_t *pod;
    json_array_foreach (pods, i, pod) {
        const char *uid = json_text(pod, "metadata.uid");
        if (map_get(&drain->departures, uid))
            continue;
        Departure *departure = NEW(Departure);
        departure->late = drain->evicting;
        /* A pause, as its controller may be binding each successor to this node by name. */
        if (departure->late)
            departure->refusal =
                gate_wait(REASON_DRAINING, drain_retry_at(rules),
                          "%s came to the node during the drain", pod_name(pod).text);
        map_put(&drain->departures, uid, departure);
    }
    drain->evicting = true;
}

Gate drain_evict(Drain *drain, const DrainRules *rules)
{
    AUTO_JSON json_t *node = NULL, *pods = NULL;
    Gate seen = drain_observe(drain, rules, &node, &pods);
    if (!node)
        return seen;
    enrol(drain, rules, pods);
    return run_pass(&(Pass){
        .drainer = drain->drainer, .drain = drain, .rules = rules, .node = node, .pods = pods});
}

Gate drain_forecast(Drainer *drainer, const char *node, const DrainRules *rules)
{
    Err err;
    AUTO_JSON json_t *pods = drainer_list_pods(drainer, node, &err);
    if (!pods)
        return gate_wait(REASON_CLUSTER_ERROR, drain_retry_at(rules), "%s", err.text);
    Gate marked = undisruptable_gate(NULL, pods, rules, clock_now());
    if (marked.answer != GATE_GO)
        return marked;
    return run_pass(&(Pass){.drainer = drainer, .rules = rules, .pods = pods});
}
