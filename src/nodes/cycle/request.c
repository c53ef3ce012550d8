/* The step of a request, and what its phases share. */
#include "nodes/cycle/pass.h"

#include "base/log.h"
#include "gate/schedule/window.h"
#include "io/zones.h"
#include "nodes/cycle/probe.h"

json_t *cycle_parent(const CycleHost *host, const json_t *child)
{
    json_t *request = informer_get(host->requests, str_or(json_label(child, LABEL_CYCLE_NAME), ""));
    const json_t *owner =
        json_find(json_at(child, "metadata.ownerReferences"), "kind", resource_cycle_requests.kind);
    /* A deletion that orphans takes the reference off first. */
    if (!owner)
        return json_is_being_deleted(request) ? request : NULL;
    return str_eq(json_str(owner, "uid"), json_str(request, "metadata.uid")) ? request : NULL;
}

json_t *request_children(const CyclePass *pass)
{
    json_t *children = json_array();
    const char *uid = json_text(pass->stored, "metadata.uid");
    INFORMER_EACH (pass->host->statuses, child)
        if (str_eq(json_str(cycle_parent(pass->host, child), "metadata.uid"), uid))
            json_array_append(children, child);
    return children;
}

json_t *request_nodes(CyclePass *pass, Err *err)
{
    return pass_nodes(pass, cycle_selector(pass->stored), err);
}

bool request_describe(CyclePass *pass, CloudGroups *out, Err *err)
{
    AUTO_STRLIST StrList names = {0};
    cycle_cloud_groups(pass->stored, &names);
    if (!cloud_describe(pass->host->cloud, &names, DESCRIBE_MEMBERS, out, err))
        return false;
    return out->count > 0 || err_input(err, "the cloud has no group named %s", names.items[0]);
}

bool request_find_strays(CyclePass *pass, const json_t *entries, const CloudGroups *groups,
                         StrList *existing, Err *err)
{
    AUTO_STRLIST StrList outside = {0};
    size_t i;
    const json_t *entry;
    json_array_foreach (entries, i, entry)
        if (!cloud_find_instance(groups, json_text(entry, "providerId"), NULL))
            strlist_add(&outside, json_text(entry, "providerId"));
    return outside.count == 0 || cloud_existing(pass->host->cloud, &outside, existing, err);
}

char *entries_text(const json_t *entries)
{
    Buf text = {0};
    size_t i;
    const json_t *entry;
    json_array_foreach (entries, i, entry)
        buf_addf(&text, "%s%s", i ? ", " : "", json_text(entry, "name"));
    return buf_take(&text);
}

static Gate begin(CyclePass *pass)
{
    const json_t *spec = json_at(pass->stored, "spec");
    Err err;
    if (!cycle_request_check(pass->stored, &err) || !checks_validate(spec, &err))
        return gate_stop(REASON_INVALID, "%s", err.text);
    if (json_at(spec, "schedule") && !schedule_check(json_at(spec, "schedule"), zone_load, &err))
        return gate_stop(REASON_INVALID, "schedule.%s", err.text);
    if (json_bool(spec, "cycleSettings.inPlace", false) && !cloud_can_reimage(pass->host->cloud))
        return gate_stop(REASON_INVALID, "cycleSettings.inPlace needs the HTTP provider");
    pass->holds_finalizer = true;
    return pass_enter(pass, PHASE_PENDING);
}

static bool delete_child(void *context, size_t index, Err *err)
{
    const PassItems *work = context;
    return pass_delete(work->pass, &resource_cycle_statuses, json_array_get(work->items, index),
                       err);
}

/* Counts its nodes, and deletes the CycleNodeStatuses that have done their work. */
static Gate review_children(CyclePass *pass)
{
    AUTO_JSON json_t *children = request_children(pass), *done = json_array();
    const json_t *current = json_at(pass->status, "currentNodes");
    size_t i, running = 0, unfinished = json_array_size(current);
    json_t *child;
    json_array_foreach (children, i, child) {
        const char *node = json_text(child, "spec.nodeName");
        bool is_current = json_find(current, "name", node);
        if (!cycle_is_finished(child)) {
            running++;
            unfinished += !is_current;
        } else if (str_eq(json_str(child, "status.phase"), PHASE_FAILED)) {
            AUTO_JSON json_t *state = cycle_state(child);
            return gate_stop(json_at(state, "unfit") ? REASON_NODES_UNFIT : REASON_CYCLE_FAILED,
                             "failed to cycle node %s: %s", node,
                             json_text(child, "status.message"));
        } else if (!is_current) {
            request_keep_baseline(pass, child);
            json_array_append(done, child);
        }
    }
    Err err;
    bool keeps = json_array_size(done) > 0 && json_at(pass->state, "workloads");
    if ((keeps && !pass_save(pass, &err)) || !pass_each(pass, done, delete_child, &err))
        return pass_error(pass, &err);
    unfinished += json_array_size(json_at(pass->status, "nodesAvailable"));
    size_t total = json_array_size(json_at(pass->status, "nodesToTerminate"));
    json_object_set_new(pass->status, "activeChildren", json_integer((json_int_t)running));
    json_object_set_new(pass->status, "numNodesCycled",
                        json_integer((json_int_t)(total - MIN(total, unfinished))));
    return gate_go();
}

/* Cyclops sets no finalizer, and does not note which nodes were there before a batch. They would
 * all count as its replacements. */
static Gate take_over(CyclePass *pass)
{
    bool scaling = str_eq(pass_phase(pass), PHASE_SCALING_UP);
    if (scaling || str_eq(pass_phase(pass), PHASE_INITIALISED)) {
        Err err;
        AUTO_JSON json_t *nodes = request_nodes(pass, &err), *earlier = json_object();
        if (!nodes)
            return pass_error(pass, &err);
        const char *name, *started = scaling ? json_str(pass->status, "scaleUpStarted") : NULL;
        json_t *node;
        json_object_foreach (nodes, name, node)
            if (!started || strcmp(json_text(node, "created"), started) < 0)
                json_object_set(earlier, name, node);
        nodes_note_present(pass->status, earlier);
    }
    pass->holds_finalizer = true;
    return gate_go();
}

/* New nodes can come in any phase, as when the group replaces a replacement. Only a new batch waits
 * for them. */
static Gate run_phase(CyclePass *pass, PhaseFn *phase)
{
    Gate gate = review_children(pass);
    if (gate.answer != GATE_GO || phase == request_scale_up)
        return gate.answer == GATE_GO ? phase(pass) : gate;
    Gate admission = request_admit(pass);
    if (admission.answer == GATE_STOP ||
        (admission.answer == GATE_WAIT && phase == request_choose_batch))
        return admission;
    gate = phase(pass);
    if (gate.answer == GATE_WAIT)
        gate.look_again = MIN(gate.look_again, admission.look_again);
    return gate;
}

static Gate step(CyclePass *pass)
{
    static const struct {
        const char *name;
        PhaseFn *run;
    } phases[] = {{PHASE_INITIALISED, request_choose_batch},
                  {PHASE_SCALING_UP, request_scale_up},
                  {PHASE_CORDONING_NODE, request_cordon},
                  {PHASE_WAITING_TERMINATION, request_await_termination}};
    const char *phase = pass_phase(pass);
    Err err;
    if (str_eq(phase, PHASE_SUCCESSFUL)) {
        pass->holds_finalizer = false;
        return gate_go();
    }
    if (str_eq(phase, PHASE_HEALING) || str_eq(phase, PHASE_FAILED))
        return request_heal(pass);
    if (json_is_being_deleted(pass->stored))
        return gate_stop(REASON_DELETING, "the request was deleted");
    if (!*phase)
        return begin(pass);
    if (!cycle_spec_check(pass->stored, &err) ||
        !cycle_settings_parse(pass->stored, &pass->settings, &err))
        return gate_stop(REASON_INVALID, "%s", err.text);
    if (!pass->holds_finalizer)
        return take_over(pass);
    if (str_eq(phase, PHASE_PENDING))
        return request_pending(pass);
    /* Whoever deployed the request may have put its 0 back. */
    if (pass->settings.concurrency <= 0)
        pass->settings.concurrency =
            (int64_t)json_array_size(json_at(pass->status, "nodesToTerminate"));
    for (size_t i = 0; i < COUNT(phases); i++)
        if (str_eq(phase, phases[i].name))
            return run_phase(pass, phases[i].run);
    return gate_stop(REASON_INVALID, "unknown phase %s", phase);
}

static void fail(CyclePass *pass, const char *why)
{
    pass_add_message(pass, why);
    pass_stamp(pass, "equilibriumWaitStarted");
    /* It may have been taken over just now. */
    pass->holds_finalizer |= *pass_phase(pass) != '\0';
    pass_enter(pass, *pass_phase(pass) ? PHASE_HEALING : PHASE_FAILED);
}

Millis cycle_request_expiry(const CycleHost *host, const json_t *request)
{
    if (!str_eq(json_str(request, "status.phase"), PHASE_SUCCESSFUL) ||
        json_is_being_deleted(request))
        return NEVER;
    return deadline_after(json_str(request, "metadata.creationTimestamp"), host->limits.keep_for);
}

Millis cycle_request_step(CycleHost *host, CycleMemory *memory, json_t *request)
{
    CyclePass pass = {host, memory, &resource_cycle_requests, host->requests, .stored = request};
    if (cycle_is_open(request))
        return pass_run(&pass, step, fail);
    AUTO_JSON json_t *held = json_incref(request);
    Err err;
    if (cycle_request_expiry(host, held) > clock_now() ||
        pass_delete(&pass, &resource_cycle_requests, held, &err))
        return NEVER;
    log_warn("%s", err.text);
    return pass_retry(&pass, &err).look_again;
}
