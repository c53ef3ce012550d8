/* What a request asks before it starts a batch: the time, Prometheus, and which request goes first.
 */
#include "nodes/cycle/pass.h"

#include "api/names.h"

#include "gate/schedule/window.h"
#include "io/zones.h"

#define DEFAULT_QUERY_INTERVAL (15 * SECOND)

const json_t *cycle_group_of(const CycleHost *host, const json_t *request)
{
    INFORMER_EACH (host->groups, group)
        if (cycle_same_group(group, request))
            return group;
    return NULL;
}

/* A new array of the request, and then the NodeGroups that it overlaps. */
static json_t *with_its_groups(const CycleHost *host, json_t *request)
{
    json_t *objects = json_pack("[O]", request);
    INFORMER_EACH (host->groups, group)
        if (cycle_groups_overlap(group, request))
            json_array_append(objects, group);
    return objects;
}

Gate cycle_time_gate(const CycleHost *host, json_t *request)
{
    AUTO_JSON json_t *objects = with_its_groups(host, request);
    size_t i;
    const json_t *object;
    json_array_foreach (objects, i, object) {
        const char *reason = json_annotation(object, ANNOTATION_PAUSE_REASON);
        if (json_bool(object, "spec.paused", false))
            return gate_wait(REASON_PAUSED, NEVER, "%s %s is paused until `convoy resume`%s%s",
                             json_text(object, "kind"), json_text(object, "metadata.name"),
                             reason ? ": " : "", str_or(reason, ""));
    }
    /* The request's windows replace those of a NodeGroup, and the freezes of both hold. */
    for (i = json_array_size(objects) > 1; i < json_array_size(objects); i++) {
        Schedules schedules = {.release = json_at(request, "spec.schedule"),
                               .cluster =
                                   i ? json_at(json_array_get(objects, i), "spec.schedule") : NULL,
                               .zones = zone_load};
        Gate gate = window_gate(&schedules, 0, cycle_is_rollback(request), clock_now());
        if (gate.answer != GATE_GO) {
            /* A broken schedule is closed until it is mended. */
            gate.answer = GATE_WAIT;
            return gate;
        }
    }
    return gate_go();
}

Gate request_time_gate(CyclePass *pass)
{
    Err err;
    if (informer_ready(pass->host->groups, &err) || err.status == HTTP_NOT_FOUND)
        return cycle_time_gate(pass->host, pass->stored);
    err_wrap(&err, "cannot tell whether its NodeGroup is paused");
    return pass_retry(pass, &err);
}

static void ask_prometheus(CyclePass *pass)
{
    CycleMemory *memory = pass->memory;
    AUTO_JSON json_t *objects = with_its_groups(pass->host, pass->stored);
    free(TAKE(memory->query_trouble));
    size_t i;
    const json_t *object;
    json_array_foreach (objects, i, object) {
        const json_t *settings = json_at(object, "spec.prometheus");
        Err err;
        if (!settings ||
            pass->host->query_holds(pass->host->kube, pass->host->namespace, settings, &err))
            continue;
        memory->query_trouble =
            xasprintf("the query of %s %s does not hold: %s", json_text(object, "kind"),
                      json_text(object, "metadata.name"), err.text);
        Millis interval;
        if (!duration_parse(json_text(settings, "interval"), &interval, &err))
            interval = DEFAULT_QUERY_INTERVAL;
        memory->next_query = clock_steady() + MIN(MAX(interval, SECOND), HOUR);
        return;
    }
}

Gate request_query_gate(CyclePass *pass)
{
    const CycleMemory *memory = pass->memory;
    /* The nodes that it takes away may be why the query fails. */
    if (cycle_is_rollback(pass->stored))
        return gate_go();
    if (!memory->query_trouble || clock_steady() >= memory->next_query)
        ask_prometheus(pass);
    if (!memory->query_trouble)
        return gate_go();
    return gate_wait(REASON_WAITING_FOR_QUERY, clock_now() + memory->next_query - clock_steady(),
                     "%s", memory->query_trouble);
}

static bool is_older(const json_t *a, const json_t *b)
{
    int order = strcmp(json_text(a, "metadata.creationTimestamp"),
                       json_text(b, "metadata.creationTimestamp"));
    return (order ?: strcmp(json_text(a, "metadata.name"), json_text(b, "metadata.name"))) < 0;
}

static bool goes_first(const CyclePass *pass, const json_t *other)
{
    const char *phase = json_text(other, "status.phase");
    const json_t *claim = json_object_get(pass->host->claims, json_text(other, "metadata.name"));
    if (!cycle_is_open(other))
        return false;
    if (*phase && !str_eq(phase, PHASE_PENDING) && !cycle_is_finished(other))
        return true;
    return json_is_true(claim) || (claim && is_older(other, pass->stored));
}

Gate request_claim_groups(CyclePass *pass)
{
    json_t *claims = pass->host->claims;
    INFORMER_EACH (pass->host->requests, other) {
        const char *name = json_text(other, "metadata.name");
        if (str_eq(name, pass->name) || !goes_first(pass, other) ||
            !cycle_groups_overlap(other, pass->stored) ||
            json_is_true(json_object_get(claims, pass->name)))
            continue;
        json_object_set_new(claims, pass->name, json_false());
        return pass_poll(pass, gate_wait(REASON_WAITING_FOR_REQUEST, NEVER,
                                         "request %s comes first in the same group", name));
    }
    json_object_set_new(claims, pass->name, json_true());
    return gate_go();
}
