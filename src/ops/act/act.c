#include "ops/act/act.h"

#include "api/names.h"
#include "io/loop.h"
#include "nodes/drain/predict.h"
#include "nodes/request.h"
#include "nodes/spec.h"
#include "ops/edit/edit.h"
#include "ops/request/request.h"

Access offer_access(const Actor *actor, const json_t *offer)
{
    const Subject *subject = actor->subject;
    if (str_eq(json_str(offer, "action"), "cycle"))
        return (Access){"create", &resource_cycle_requests, .namespace = actor->cycle_namespace};
    if (str_eq(json_str(offer, "action"), "approve"))
        return (Access){"patch", &resource_releases, subject->namespace, json_str(offer, "diff")};
    return (Access){"patch", subject->resource, subject->namespace, subject->name};
}

/* *nodes gets those that it would replace. */
static json_t *make_cycle(const Actor *actor, json_t **nodes, Err *err)
{
    Kube *kube = actor->connection->kube;
    AUTO_JSON json_t *group = subject_get(kube, actor->subject, err);
    AUTO_JSON json_t *all =
        group ? subject_list(kube, &(Collection){&resource_nodes, .metadata_only = true}, err)
              : NULL;
    if (!all)
        return NULL;
    RequestOrigin origin = {actor->cycle_namespace, .generate_name = true, .reason = "dashboard"};
    AUTO_JSON json_t *request = cycle_request_from_group(group, &origin);
    *nodes = cycle_request_nodes(request, all);
    return cycle_request_check_new(request, all, err) ? TAKE(request) : NULL;
}

json_t *cycle_preview(const Actor *actor, Err *err)
{
    AUTO_JSON json_t *nodes = NULL, *request = make_cycle(actor, &nodes, err);
    AUTO_DRAIN_FACTS DrainFacts facts = {0};
    if (!request || !drain_facts_read(actor->connection->kube, &facts, err))
        return NULL;
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(nodes); i++)
        json_array_append(names, json_at(json_array_get(nodes, i), "metadata.name"));
    return json_pack("{soso}", "nodes", names, "predictions",
                     drain_predict(&facts, request, nodes, clock_now()));
}

static Gate start_cycle(const Actor *actor, const char *user)
{
    Err err;
    AUTO_JSON json_t *nodes = NULL, *request = make_cycle(actor, &nodes, &err);
    if (!request)
        return connection_failure(actor->connection, &err);
    json_set_text(json_at(request, "metadata.annotations"), ANNOTATION_REQUESTED_BY, user);
    AUTO_JSON json_t *made = cycle_request_create(actor->connection->kube, request, false, &err);
    return made ? gate_done("CycleNodeRequest %s is created for NodeGroup %s",
                            json_text(made, "metadata.name"), actor->subject->name)
                : connection_failure(actor->connection, &err);
}

static Gate send_request(const Actor *actor, const json_t *offer, const Consent *consent)
{
    CLEANUP(request_free)
    Request request = {actor->connection, actor->subject->name,
                       .override = json_at(offer, "override") ? consent->reason : NULL,
                       .content = consent->content ?: json_str(offer, "content")};
    const char *action = json_text(offer, "action");
    Gate gate = str_eq(action, "rollback") ? request_rollback(&request, json_text(offer, "to"))
                : str_eq(action, "update")
                    ? request_update(&request, NULL)
                    : request_sync(&request, false, json_at(offer, "massPrune"));
    /* It may borrow from the request. */
    gate.reason = gate.answer == GATE_GO ? gate_go().reason : reason_find(gate.reason)->name;
    return gate;
}

Gate offer_take(const Actor *actor, const json_t *offer, const Consent *consent)
{
    const char *action = json_text(offer, "action"), *user = consent->user,
               *reason = consent->reason;
    if (!reason && str_eq(json_str(offer, "reason"), "required"))
        return gate_stop(REASON_INVALID, "give a reason, for the history");
    if (str_eq(action, "pause")) {
        AUTO_FREE char *why =
            reason ? xasprintf("%s (by %s)", reason, user) : xasprintf("by %s", user);
        return edit_set_paused(actor->connection, actor->subject, true, why);
    }
    if (str_eq(action, "resume"))
        return edit_set_paused(actor->connection, actor->subject, false, NULL);
    if (str_eq(action, "pin"))
        return edit_pin(actor->connection, actor->subject, json_str(offer, "to"), reason);
    if (str_eq(action, "unpin"))
        return edit_unpin(actor->connection, actor->subject);
    if (str_eq(action, "prune"))
        return edit_prune_fleet(actor->connection, actor->subject, true);
    if (str_eq(action, "approve"))
        return edit_approve(actor->connection, actor->subject,
                            &(Approval){json_str(offer, "stage"), json_str(offer, "template"),
                                        json_str(offer, "revision")});
    return str_eq(action, "cycle") ? start_cycle(actor, user) : send_request(actor, offer, consent);
}
