/* A page names an action only by the id of an offer. The offers are made afresh for that, so what
 * is done is what was shown, and a second click finds its offer gone. */
#include "api/names.h"
#include "control/runtime/publish.h"
#include "io/loop.h"
#include "nodes/spec.h"
#include "ops/act/act.h"
#include "ops/act/offers.h"
#include "ops/schedule/schedule.h"
#include "ops/tree/deployed.h"
#include "web/dashboard/answers.h"

enum { LONGEST_REASON = 500 };

static void keep_if_waiting(void *waiting, json_t *release)
{
    if (json_bool(release, "status.approval.needed", false))
        json_array_append(waiting, release);
}

/* Not from the model, which may not have heard of the one that the first click has made. */
static json_t *list_cycles(const Question *question, Err *err)
{
    Kube *keeper = question->answerer->keeper;
    Collection cycles = {.resource = &resource_cycle_requests};
    json_t *found = subject_list(keeper, &cycles, err);
    cycles.namespace = question->answerer->settings->cycle_namespace;
    return found || err->status != HTTP_FORBIDDEN ? found : subject_list(keeper, &cycles, err);
}

/* Whether an action can work does not depend on who may read the Cluster, so the keeper does. */
static json_t *offers_for(const Question *question, json_t **object, Err *err)
{
    const Subject *subject = &question->subject;
    Kube *person = question->viewer->kube, *keeper = question->answerer->keeper;
    *object = subject_get(person, subject, err);
    AUTO_JSON json_t *owners = *object ? schedule_owners(keeper, subject, NULL, err) : NULL;
    AUTO_JSON json_t *history = NULL, *releases = json_array(), *requests = NULL;
    if (!owners)
        return NULL;
    if (subject->resource == &resource_releases)
        history = deployed_history(person, keeper, subject, &(Err){0});
    if (subject->resource == &resource_fleets)
        sight_each(question->sight, &resource_releases, subject->namespace, keep_if_waiting,
                   releases);
    if (subject->resource == &resource_node_groups && !(requests = list_cycles(question, err)))
        return NULL;
    return offers_of(&(Standing){owners, history, releases, requests}, clock_now());
}

static Actor actor_of(Question *question)
{
    return (Actor){&question->connection, &question->subject,
                   question->answerer->settings->cycle_namespace};
}

json_t *answer_offers(Question *question, Err *err)
{
    AUTO_JSON json_t *object = NULL, *all = offers_for(question, &object, err);
    AUTO_JSON json_t *permitted = json_array();
    Actor actor = actor_of(question);
    Access last = {0};
    bool allowed = true;
    size_t i;
    json_t *offer;
    json_array_foreach (all, i, offer) {
        Access access = offer_access(&actor, offer);
        bool is_known = question->answerer->settings->read_only ||
                        (access.resource == last.resource && str_eq(access.name, last.name));
        if (!is_known && !kube_may(question->viewer->kube, &access, &allowed, err))
            return NULL;
        last = access;
        if (allowed)
            json_array_append(permitted, offer);
    }
    return all ? json_pack("{sOsI}", "offers", permitted, "refused",
                           (json_int_t)(json_array_size(all) - json_array_size(permitted)))
               : NULL;
}

json_t *answer_prediction(Question *question, Err *err)
{
    Actor actor = actor_of(question);
    return cycle_preview(&actor, err);
}

static json_t *conflict(const char *why, Err *err)
{
    err_set(err, "%s", why);
    err->status = HTTP_CONFLICT;
    return NULL;
}

/* The viewer's rights are not asked for here: the API server refuses what they do not allow. */
static json_t *take(Question *question, const json_t *body, const char *reason, Err *err)
{
    AUTO_JSON json_t *object = NULL, *offers = offers_for(question, &object, err);
    const json_t *offer = json_find(offers, "id", json_text(body, "offer"));
    if (!offer)
        return offers ? conflict("nothing was done: that has been done already, or the object has "
                                 "changed since it was shown",
                                 err)
                      : NULL;
    AUTO_FREE char *user = connection_user(&question->connection, err);
    if (!user)
        return NULL;
    Actor actor = actor_of(question);
    Digest shown = digest_parse(json_str(body, "content"));
    Gate gate = offer_take(&actor, offer, &(Consent){user, reason, str_or(shown.hex, NULL)});
    if (gate.answer != GATE_GO) {
        (str_eq(gate.reason, REASON_INVALID) ? err_input : err_set)(err, "%s", gate.message);
        return NULL;
    }
    AUTO_FREE char *record = xasprintf("%s chose \"%s\"%s%s", user, json_text(offer, "label"),
                                       reason ? ": " : "", str_or(reason, ""));
    object_event(question->answerer->keeper, object, false, REASON_ACTION_TAKEN, record);
    return json_pack("{ss}", "message", gate.message);
}

json_t *answer_act(Question *question, Err *err)
{
    AUTO_JSON json_t *body = json_parse(question->request->body, question->request->body_len, err);
    AUTO_FREE char *reason = str_printable_copy(json_text(body, "reason"));
    if (!json_str(body, "offer") || strlen(reason) > LONGEST_REASON) {
        err_input(err, "an action needs an offer, and a reason of at most %d bytes",
                  LONGEST_REASON);
        return NULL;
    }
    for (char *end = reason; (end = strchr(end, '\n'));)
        *end = ' ';
    const Subject *subject = &question->subject;
    AUTO_FREE char *key =
        xasprintf("%s/%s/%s", subject->resource->kind, subject->namespace, subject->name);
    Map *acting_on = &question->answerer->acting_on;
    if (map_put(acting_on, key, acting_on))
        return conflict("nothing was done: another action on this object is under way", err);
    json_t *done = take(question, body, str_or(str_trim(reason), NULL), err);
    map_remove(acting_on, key);
    return done;
}
