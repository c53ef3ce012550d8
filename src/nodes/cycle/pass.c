#include "nodes/cycle/pass.h"

#include "base/log.h"
#include "kube/delete.h"
#include "kube/selector.h"

#define LONGEST_POLL (5 * SECOND)
/* Timers run on the steady clock, which does not follow the wall clock when that is set. */
#define LONGEST_SLEEP (10 * MINUTE)
enum { SAVE_TRIES = 5 };

struct Outbox {
    const CycleHost *host;
    json_t *waiting;
    Task *sender;
};

static void send_events(void *context)
{
    const Outbox *outbox = context;
    for (json_t *event; (event = json_array_get(outbox->waiting, 0));) {
        outbox->host->event(outbox->host->kube, json_at(event, "object"),
                            json_bool(event, "warning", false), json_text(event, "reason"),
                            json_text(event, "message"));
        json_array_remove(outbox->waiting, 0);
    }
}

void cycle_memory_clear(CycleMemory *memory)
{
    node_view_close(TAKE(memory->view));
    MAP_FREE_VALUES(&memory->drains, drain_free);
    free(TAKE(memory->server_version));
    free(TAKE(memory->query_trouble));
}

bool cycle_is_open(const json_t *object)
{
    return !cycle_is_finished(object) || json_has_finalizer(object, CYCLE_FINALIZER);
}

static json_t *next_object(const CyclePass *pass)
{
    json_t *object = json_copy(pass->stored), *metadata = json_copy(json_at(object, "metadata"));
    json_object_set_new(object, "metadata", metadata);
    json_object_set(object, "status", pass->status);
    if (pass->holds_finalizer != json_has_finalizer(object, CYCLE_FINALIZER))
        json_object_set_new(metadata, "finalizers",
                            json_finalizers_with(object, CYCLE_FINALIZER, pass->holds_finalizer));
    AUTO_FREE char *state = cycle_state_text(pass->state);
    if (!str_eq(state, json_annotation(object, ANNOTATION_CYCLE_STATE))) {
        json_object_set_new(metadata, "annotations",
                            json_copy(json_at(metadata, "annotations")) ?: json_object());
        json_set_text(json_at(metadata, "annotations"), ANNOTATION_CYCLE_STATE, state);
    }
    if (pass->concurrency) {
        json_object_set_new(object, "spec", json_deep_copy(json_at(object, "spec")));
        json_object_set_new(json_ensure(object, "spec.cycleSettings"), "concurrency",
                            json_integer(pass->concurrency));
    }
    if (pass->resource == &resource_cycle_requests)
        slack_stamp(pass->host->slack, object);
    return object;
}

/* Cyclops's own CRDs prune the gate. */
static bool same_but_for_gate(const json_t *a, const json_t *b)
{
    AUTO_JSON json_t *first = json_copy((json_t *)a), *second = json_copy((json_t *)b);
    json_object_del(first, "gate");
    json_object_del(second, "gate");
    return first == second || json_equal(first, second);
}

static void take_stored(CyclePass *pass, json_t *object)
{
    informer_put(pass->informer, object);
    json_object_del(json_at(object, "metadata"), "managedFields");
    json_decref(pass->stored);
    pass->stored = json_incref(object);
}

/* An edit of the spec, or our own write whose reply was lost, is no reason to forget what was done.
 */
static bool catch_up(CyclePass *pass, const char *path, Err *err)
{
    AUTO_JSON json_t *fresh = NULL;
    if (!kube_get(pass->host->kube, path, NULL, &fresh, err))
        return false;
    const json_t *status = json_at(fresh, "status");
    pass->outdated =
        !str_eq(json_str(fresh, "metadata.uid"), json_str(pass->stored, "metadata.uid")) ||
        !(same_but_for_gate(status, json_at(pass->stored, "status")) ||
          same_but_for_gate(status, pass->status));
    if (fresh && pass->outdated)
        informer_put(pass->informer, fresh);
    if (pass->outdated)
        return err_set(err, "it has changed meanwhile");
    take_stored(pass, fresh);
    return true;
}

bool pass_save(CyclePass *pass, Err *err)
{
    AUTO_FREE char *path = resource_path(pass->resource, pass->host->namespace, pass->name);
    AUTO_FREE char *target = xasprintf("%s?fieldManager=convoy&fieldValidation=Ignore", path);
    for (int tries = 0; tries < SAVE_TRIES; tries++) {
        AUTO_JSON json_t *object = next_object(pass);
        if (json_equal(object, pass->stored))
            return true;
        KubeRequest request = {.method = "PUT", .path = target, .body = object};
        AUTO_JSON json_t *written = kube_call(pass->host->kube, &request, err);
        if (written) {
            take_stored(pass, written);
            pass->concurrency = 0;
            return true;
        }
        if ((err->status != HTTP_CONFLICT && err->status != HTTP_NOT_FOUND) ||
            !catch_up(pass, path, err))
            break;
    }
    return err_wrap(err, "cannot write %s %s", pass->resource->kind, pass->name);
}

static void set_gate(CyclePass *pass, const Gate *gate)
{
    if (gate->answer != GATE_WAIT) {
        json_object_del(pass->status, "gate");
        return;
    }
    json_t *stored = json_pack("{s:s,s:s}", "reason", gate->reason, "message", gate->message);
    if (str_eq(gate->reason, REASON_WAITING_FOR_WINDOW) && gate->look_again != NEVER)
        json_set_text(stored, "until", time_text(gate->look_again).text);
    json_object_set_new(pass->status, "gate", stored);
}

static void announce(CyclePass *pass, const char *phase_before, const Gate *gate)
{
    const char *phase = pass_phase(pass), *message = json_text(pass->status, "message");
    bool bad = str_eq(phase, PHASE_HEALING) || str_eq(phase, PHASE_FAILED);
    if (!str_eq(phase, phase_before))
        pass_event(pass, bad, phase, "now %s%s%s", phase, bad ? ": " : "", bad ? message : "");
    const char *reason = gate->answer == GATE_WAIT ? gate->reason : NULL;
    if (reason && !str_eq(reason, pass->memory->reason)) {
        pass->memory->waiting_since = clock_steady();
        pass_event(pass, bad || reason_is_warning(reason), reason, "%s", gate->message);
    }
    pass->memory->reason = reason;
}

/* Gives the number in a row. */
static unsigned count_failure(CycleMemory *memory)
{
    if (memory->failures == 0)
        memory->failing_since = clock_steady();
    return ++memory->failures;
}

static Millis run_phases(CyclePass *pass, PhaseFn *step, void (*fail)(CyclePass *, const char *))
{
    CycleMemory *memory = pass->memory;
    for (;;) {
        AUTO_FREE char *phase_before = xstrdup(pass_phase(pass));
        unsigned failures = memory->failures;
        Gate gate = step(pass);
        if (task_cancelled())
            return NEVER;
        if (str_eq(gate.reason, REASON_NODES_UNFIT))
            json_object_set_new(pass->state, "unfit", json_true());
        if (gate.answer == GATE_STOP)
            fail(pass, gate.message);
        set_gate(pass, &gate);
        Err err;
        if (pass->outdated || !pass_save(pass, &err)) {
            if (!pass->outdated && !task_cancelled())
                log_warn("%s", err.text);
            return clock_now() + backoff_delay(count_failure(memory), 100, LONGEST_POLL);
        }
        if (failures == memory->failures || gate.answer == GATE_STOP)
            memory->failures = 0;
        announce(pass, phase_before, &gate);
        if (gate.answer == GATE_WAIT)
            return gate.look_again == NEVER ? NEVER
                                            : MIN(gate.look_again, clock_now() + LONGEST_SLEEP);
        if (cycle_is_finished(pass->stored) && !pass->holds_finalizer)
            return NEVER;
    }
}

Millis pass_run(CyclePass *pass, PhaseFn *step, void (*fail)(CyclePass *pass, const char *why))
{
    json_incref(pass->stored);
    pass->name = xstrdup(json_text(pass->stored, "metadata.name"));
    pass->status = json_deep_copy(json_at(pass->stored, "status")) ?: json_object();
    pass->state = cycle_state(pass->stored);
    pass->holds_finalizer = json_has_finalizer(pass->stored, CYCLE_FINALIZER);
    const char *const required[] = {"phase", "message"};
    for (size_t i = 0; i < COUNT(required); i++)
        if (!json_str(pass->status, required[i]))
            json_object_set_new(pass->status, required[i], json_string(""));
    Outbox outbox = {pass->host, .waiting = json_array()};
    pass->events = &outbox;
    Millis again = run_phases(pass, step, fail);
    pass->events = NULL;
    if (outbox.sender)
        task_join(outbox.sender);
    json_decref(outbox.waiting);
    json_decref(pass->stored);
    json_decref(pass->status);
    json_decref(pass->state);
    free(pass->name);
    return again;
}

const char *pass_phase(const CyclePass *pass)
{
    return json_text(pass->status, "phase");
}

Gate pass_enter(CyclePass *pass, const char *phase)
{
    json_set_text(pass->status, "phase", phase);
    return gate_go();
}

void pass_stamp(CyclePass *pass, const char *field)
{
    json_set_text(pass->status, field, time_text(clock_now()).text);
}

void pass_add_message(CyclePass *pass, const char *text)
{
    const char *before = json_text(pass->status, "message");
    AUTO_FREE char *joined = xasprintf("%s%s%s", before, *before ? ", " : "", text);
    json_set_text(pass->status, "message", joined);
}

void pass_event(const CyclePass *pass, bool warning, const char *reason, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(message, format, args);
    va_end(args);
    Outbox *outbox = pass->events;
    json_t *event =
        json_pack("{s:O,s:b,s:s}", "object", pass->stored, "warning", warning, "reason", reason);
    json_set_text(event, "message", message);
    json_array_append_new(outbox->waiting, event);
    if (outbox->sender && task_done(outbox->sender))
        task_join(TAKE(outbox->sender));
    outbox->sender = outbox->sender ?: task_start(send_events, outbox);
}

Gate pass_retry(CyclePass *pass, const Err *err)
{
    Millis delay =
        backoff_delay(count_failure(pass->memory), 250, MAX(pass->host->limits.longest_retry, 250));
    return gate_wait(REASON_RETRYING, clock_now() + delay, "%s", err->text);
}

Gate pass_error(CyclePass *pass, const Err *err)
{
    Gate retry = pass_retry(pass, err);
    bool refused = err->kind == ERR_INPUT || err->status == HTTP_FORBIDDEN ||
                   err->status == HTTP_UNPROCESSABLE;
    if (refused || clock_steady() - pass->memory->failing_since > pass->host->limits.scale_up_limit)
        return gate_stop(REASON_CYCLE_FAILED, "%s", err->text);
    return retry;
}

Millis pass_waited(const CyclePass *pass, const char *reason)
{
    return str_eq(reason, pass->memory->reason) ? clock_steady() - pass->memory->waiting_since : 0;
}

Gate pass_poll(const CyclePass *pass, Gate gate)
{
    if (gate.answer != GATE_WAIT)
        return gate;
    Millis waited = pass_waited(pass, gate.reason);
    Millis most = MIN(LONGEST_POLL, pass->host->limits.longest_retry);
    gate.look_again = MIN(gate.look_again, clock_now() + poll_delay(waited, most));
    return gate;
}

Gate gate_by_deadline(Gate gate, Millis deadline, const char *what)
{
    if (gate.answer != GATE_WAIT)
        return gate;
    if (clock_now() >= deadline)
        return gate_stop(REASON_CYCLE_FAILED, "%s: %s", what, gate.message);
    gate.look_again = MIN(gate.look_again, deadline);
    return gate;
}

Gate unfit_by_deadline(Gate gate, Millis deadline, const char *what)
{
    Gate bounded = gate_by_deadline(gate, deadline, what);
    if (bounded.answer != gate.answer && !str_eq(gate.reason, REASON_RETRYING))
        bounded.reason = REASON_NODES_UNFIT;
    return bounded;
}

char *cycle_cordon_owner(const json_t *object)
{
    return str_lower(xasprintf("%s/%s/%s", json_text(object, "kind"),
                               json_text(object, "metadata.namespace"),
                               json_text(object, "metadata.name")));
}

json_t *pass_nodes(CyclePass *pass, const json_t *selector, Err *err)
{
    CycleMemory *memory = pass->memory;
    AUTO_FREE char *text = selector ? selector_to_text(selector) : xstrdup("");
    if (!memory->view || !str_eq(text, node_view_selector(memory->view))) {
        node_view_close(TAKE(memory->view));
        memory->view = node_view_open(&pass->host->views, pass->host->kube, text, memory->wake,
                                      memory->context);
    }
    return node_view_nodes(memory->view, err);
}

Drain *pass_drain(CyclePass *pass, const char *node)
{
    CycleMemory *memory = pass->memory;
    if (!map_get(&memory->drains, node))
        map_put(&memory->drains, node,
                drain_start(pass->host->drainer, node, memory->wake, memory->context));
    return map_get(&memory->drains, node);
}

void pass_end_drains(CyclePass *pass)
{
    MAP_FREE_VALUES(&pass->memory->drains, drain_free);
}

bool pass_delete(CyclePass *pass, const Resource *resource, const json_t *object, Err *err)
{
    const char *name = json_text(object, "metadata.name");
    AUTO_FREE char *path = resource_path(resource, pass->host->namespace, name);
    return json_is_being_deleted(object) ||
           kube_delete_exactly(pass->host->kube, path, json_text(object, "metadata.uid"), err) ||
           err_wrap(err, "cannot delete %s %s", resource->kind, name);
}

DrainRules pass_drain_rules(const CyclePass *pass)
{
    return (DrainRules){.settings = json_at(pass->stored, "spec.cycleSettings"),
                        .unhealthy_after = pass->host->limits.unhealthy_after,
                        .retry_after = pass->host->limits.eviction_retry,
                        .waits = pass->settings.wait,
                        .surge = pass->settings.surge};
}

bool pass_each(CyclePass *pass, const json_t *items, TaskEachFn *body, Err *err)
{
    return task_each(json_array_size(items), NODES_AT_ONCE, body, &(PassItems){pass, items}, err);
}
