/* When a request tries its health checks and triggers, and what it remembers of them. */
#include "nodes/cycle/pass.h"

#include "nodes/cycle/probe.h"
#include "nodes/skew.h"

typedef struct {
    const CyclePass *pass;
    const json_t *nodes, *checks;
} Round;

static bool try_check(const CyclePass *pass, const json_t *check, const json_t *node, Err *err)
{
    return check_health(check, json_str(node, "privateIp"), pass->host->limits.check_timeout,
                        err) ||
           err_wrap(err, "node %s", json_text(node, "name"));
}

/* A failure is ERR_INPUT once there is no point in another try. */
static bool try_within_period(const CyclePass *pass, const json_t *check, const json_t *node,
                              const char *since, Err *err)
{
    if (try_check(pass, check, node, err))
        return true;
    Millis period = 0;
    Err ignored;
    cycle_duration_parse(json_text(check, "waitPeriod"), &period, &ignored);
    if (err->kind == ERR_FAILED && clock_now() >= deadline_after(since, period))
        err_input(err, "did not become healthy in %s: %s", json_text(check, "waitPeriod"),
                  err->text);
    return false;
}

static Gate gate_of_failure(const char *stop_reason, const char *what, const Err *err)
{
    return err->kind == ERR_INPUT
               ? gate_stop(stop_reason, "%s: %s", what, err->text)
               : gate_wait(REASON_WAITING_FOR_CHECKS, NEVER, "%s: %s", what, err->text);
}

static bool check_old_node(void *context, size_t index, Err *err)
{
    const Round *round = context;
    size_t i;
    const json_t *check;
    json_array_foreach (round->checks, i, check)
        if (!try_check(round->pass, check, json_array_get(round->nodes, index), err))
            return false;
    return true;
}

Gate checks_before_start(CyclePass *pass, const json_t *entries)
{
    Round round = {pass, entries, json_at(pass->stored, "spec.healthChecks")};
    Err err;
    if (json_array_size(round.checks) == 0 ||
        json_bool(pass->stored, "spec.skipInitialHealthChecks", false) ||
        task_each(json_array_size(entries), NODES_AT_ONCE, check_old_node, &round, &err))
        return gate_go();
    return gate_stop(REASON_CYCLE_FAILED, "initial health check: %s", err.text);
}

/* A node's record in that part of the status, with one of `blank` for each check. */
static json_t *record_of(const CyclePass *pass, const char *field, const json_t *node, size_t count,
                         const json_t *blank)
{
    AUTO_FREE char *key = entry_key(node);
    json_t *records = json_ensure(pass->status, field);
    if (!json_is_object(json_object_get(records, key)))
        json_object_set_new(records, key, json_object());
    json_t *record = json_object_get(records, key);
    if (!json_is_array(json_at(record, "checks")))
        json_object_set_new(record, "checks", json_array());
    while (json_array_size(json_at(record, "checks")) < count)
        json_array_append_new(json_at(record, "checks"), json_deep_copy(blank));
    return record;
}

static bool check_new_node(void *context, size_t index, Err *err)
{
    const Round *round = context;
    const json_t *node = json_array_get(round->nodes, index);
    if (!json_bool(node, "ready", false))
        return true;
    json_t *record =
        record_of(round->pass, "healthChecks", node, json_array_size(round->checks), json_false());
    if (!json_str(record, "ready"))
        json_set_text(record, "ready", time_text(clock_now()).text);
    json_t *passed = json_at(record, "checks");
    bool ok = true;
    size_t i;
    const json_t *check;
    json_array_foreach (round->checks, i, check) {
        Err failure;
        if (json_is_true(json_array_get(passed, i)) ||
            try_within_period(round->pass, check, node, json_str(record, "ready"), &failure)) {
            json_array_set_new(passed, i, json_true());
        } else if (ok || failure.kind == ERR_INPUT) {
            *err = failure;
            ok = false;
        }
    }
    return ok;
}

Gate checks_of_arrivals(CyclePass *pass, const json_t *arrived)
{
    Round round = {pass, arrived, json_at(pass->stored, "spec.healthChecks")};
    Err err;
    if (json_array_size(round.checks) == 0 ||
        task_each(json_array_size(arrived), NODES_AT_ONCE, check_new_node, &round, &err))
        return gate_go();
    return gate_of_failure(REASON_NODES_UNFIT, "health check", &err);
}

Gate checks_of_node(const CyclePass *pass, const json_t *request, const json_t *summary,
                    const char *since)
{
    size_t i;
    const json_t *check;
    Err err;
    json_array_foreach (json_at(request, "spec.healthChecks"), i, check)
        if (!try_within_period(pass, check, summary, since, &err))
            return gate_of_failure(REASON_NODES_UNFIT, "health check", &err);
    return gate_go();
}

char *cycle_server_version(const CycleHost *host, Err *err)
{
    AUTO_JSON json_t *version = kube_call(host->kube, &(KubeRequest){.path = "/version"}, err);
    return version ? xstrdup(json_text(version, "gitVersion")) : NULL;
}

Gate check_kubelet(CyclePass *pass, const json_t *request, const json_t *summary)
{
    char **server = &pass->memory->server_version;
    const char *name = json_text(summary, "name"), *kubelet = json_text(summary, "kubelet");
    const char *wanted = json_annotation(request, ANNOTATION_TARGET_KUBERNETES);
    Err err;
    /* The control plane may have been upgraded since we asked. */
    if (!*server || !kubelet_check_skew(kubelet, *server, &err)) {
        free(TAKE(*server));
        if (!(*server = cycle_server_version(pass->host, &err)))
            return pass_error(pass, &err);
    }
    if (!kubelet_check_skew(kubelet, *server, &err))
        return gate_stop(REASON_NODES_UNFIT, "node %s: %s", name, err.text);
    if (!cycle_is_rollback(request) && !kubelet_is_version(kubelet, wanted))
        return gate_stop(REASON_NODES_UNFIT, "node %s has kubelet %s, and the target says %s", name,
                         kubelet, wanted);
    return gate_go();
}

/* A trigger's record is stored before it is sent, and gets its time afterwards. One that is found
 * without a time may have arrived: to repeat it or to go on without it would both be wrong. */
static Gate trigger(CyclePass *pass, const json_t *entry, const json_t *check, size_t index)
{
    const char *name = json_text(entry, "name");
    json_t *records = json_at(record_of(pass, "preTerminationChecks", entry, 0, NULL), "checks");
    if (json_str(json_array_get(records, index), "trigger"))
        return gate_go();
    if (index < json_array_size(records))
        return gate_stop(REASON_CYCLE_FAILED,
                         "the pre-termination trigger of node %s was interrupted, and is not sent "
                         "twice",
                         name);
    json_array_append_new(records, json_pack("{s:b}", "check", false));
    Err err;
    if (!pass_save(pass, &err)) {
        json_array_remove(records, index);
        return pass_error(pass, &err);
    }
    if (!check_trigger(check, json_str(entry, "privateIp"), pass->host->limits.check_timeout, &err))
        return gate_stop(REASON_CYCLE_FAILED, "failed to send pre-termination trigger to %s: %s",
                         name, err.text);
    json_set_text(json_array_get(records, index), "trigger", time_text(clock_now()).text);
    return pass_save(pass, &err) ? gate_go() : pass_error(pass, &err);
}

Gate checks_before_termination(CyclePass *pass, const json_t *entry)
{
    AUTO_JSON json_t *checks = json_incref(json_at(pass->stored, "spec.preTerminationChecks"));
    if (json_array_size(checks) == 0 ||
        json_bool(pass->stored, "spec.skipPreTerminationChecks", false))
        return gate_go();
    AUTO_JSON json_t *node = NULL;
    Err err;
    if (!node_fetch(pass->host->kube, entry, &node, &err))
        return pass_error(pass, &err);
    if (!node || json_is_being_deleted(node))
        return gate_go();
    size_t i;
    const json_t *check;
    json_array_foreach (checks, i, check) {
        Gate gate = trigger(pass, entry, check, i);
        if (gate.answer != GATE_GO)
            return gate;
    }
    const json_t *records =
        json_at(record_of(pass, "preTerminationChecks", entry, 0, NULL), "checks");
    Gate result = gate_go();
    json_array_foreach (checks, i, check) {
        json_t *record = json_array_get(records, i);
        if (json_bool(record, "check", false) ||
            try_within_period(pass, json_at(check, "healthCheck"), entry,
                              json_str(record, "trigger"), &err))
            json_object_set_new(record, "check", json_true());
        else if (result.answer != GATE_STOP)
            result = gate_of_failure(REASON_CYCLE_FAILED, "pre-termination check", &err);
    }
    return pass_poll(pass, result);
}
