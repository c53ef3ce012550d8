#include "ops/request/request.h"

#include "api/names.h"
#include "base/log.h"
#include "io/loop.h"
#include "ops/schedule/schedule.h"

/* A running controller answers sooner, and then its absence is not worth a line. */
#define CONTROLLER_GRACE (2 * SECOND)

const char *request_token(Request *request)
{
    Millis now = clock_now();
    TimeText seconds = time_text(now);
    if (!request->token)
        request->token = xasprintf("%.*s.%03dZ", (int)strlen(seconds.text) - 1, seconds.text,
                                   (int)(now % SECOND));
    return request->token;
}

/* A request made after ours stands for it, even if that machine's clock is behind. */
static bool is_handled(const Request *request)
{
    const json_t *release = request->release.object;
    const char *handled = json_str(release, request->kind->echo);
    if (str_eq(handled, request->token))
        return true;
    if (str_empty(handled) || str_eq(handled, json_str(request->patched, request->kind->echo)))
        return false;
    Millis ours, theirs;
    return str_eq(handled, json_annotation(release, request->kind->annotation)) ||
           (time_parse(request->token, &ours) && time_parse(handled, &theirs) && theirs > ours);
}

/* That entry of "waves" or "hooks" as it was last seen, or NULL if it has started since. */
static const json_t *seen_entry(const json_t *seen, const json_t *status, const char *list,
                                size_t index)
{
    const json_t *was = json_array_get(json_at(seen, list), index);
    const json_t *is = json_array_get(json_at(status, list), index);
    bool same = str_eq(json_str(seen, "renderRef"), json_str(status, "renderRef")) &&
                str_eq(json_str(was, "startedAt"), json_str(is, "startedAt"));
    return same ? was : NULL;
}

static void announce_waves(Request *request, const RequestObserver *observer, const json_t *status)
{
    size_t i;
    const json_t *wave;
    json_array_foreach (json_at(status, "waves"), i, wave) {
        if (seen_entry(request->seen, status, "waves", i))
            continue;
        request->begun = true;
        int32_t number = (int32_t)json_int(wave, "number", 0);
        observer->changed(observer->context,
                          &(Change){.type = CHANGE_WAVE_STARTED, .wave = number, .note = ""});
    }
}

static bool has_succeeded(const json_t *hook)
{
    return str_eq(json_str(hook, "state"), "Succeeded");
}

static void announce_hooks(Request *request, const RequestObserver *observer, const json_t *status)
{
    size_t i;
    const json_t *hook;
    json_array_foreach (json_at(status, "hooks"), i, hook) {
        const json_t *was = seen_entry(request->seen, status, "hooks", i);
        request->begun |= !was;
        if (!has_succeeded(hook) || has_succeeded(was))
            continue;
        AUTO_FREE char *note = xasprintf("the %s hook succeeded", json_text(hook, "point"));
        observer->changed(
            observer->context,
            &(Change){.type = CHANGE_HOOK_RAN, .object = json_text(hook, "object"), .note = note});
    }
}

static void announce_news(Request *request, const RequestObserver *observer)
{
    json_t *status = json_incref(json_at(request->release.object, "status"));
    announce_waves(request, observer, status);
    announce_hooks(request, observer, status);
    json_decref(request->seen);
    request->seen = status;
}

static Gate look(Request *request, const RequestObserver *observer)
{
    const Err *failure = informer_failure(request->release.informer);
    if (!request->release.object && json_is_being_deleted(request->patched))
        return gate_done("%s is deleted", request->name);
    if (!request->release.object)
        return gate_stop(REASON_NOT_FOUND, "the Release was deleted");
    if (failure)
        return gate_wait(REASON_CLUSTER_ERROR, NEVER, "%s", failure->text);
    const json_t *release = request->release.object;
    if (request->kind->held && str_eq(json_str(release, request->kind->held), request->token))
        return release_condition_gate(json_condition(release, "Applied"));
    if (!is_handled(request))
        return gate_wait(REASON_WAITING_FOR_CONTROLLER, NEVER,
                         "the controller has not answered the request; is it running?");
    announce_news(request, observer);
    return request->kind->judge(release, request->goal);
}

Gate request_follow(Request *request, const RequestObserver *observer)
{
    Millis grace_ends = clock_steady() + CONTROLLER_GRACE;
    for (;;) {
        Gate gate = look(request, observer);
        if (reason_find(gate.reason)->exit_code ==
            reason_find(REASON_WAITING_FOR_WINDOW)->exit_code)
            gate.answer = request->waits_for_window ? GATE_WAIT : GATE_STOP;
        connection_hold(request->connection, str_eq(gate.reason, REASON_WAITING_FOR_WINDOW));
        if (gate.answer != GATE_WAIT)
            return gate;
        Millis grace = grace_ends - clock_steady();
        bool quiet = grace > 0 && str_eq(gate.reason, REASON_WAITING_FOR_CONTROLLER);
        observer->awaits(observer->context, quiet ? "" : gate.message);
        signal_wait(&request->release.changed, quiet ? grace : NEVER);
        if (task_cancelled())
            return connection_cut_short(request->connection, gate.message);
    }
}

/* An override that is left waiting would start a sync whenever the freeze ends. */
static Gate freeze_gate(const Request *request)
{
    Subject release = {&resource_releases, request->connection->namespace, request->name};
    AUTO_JSON json_t *owners =
        schedule_owners(request->connection->kube, &release, NULL, &(Err){0});
    Schedules schedules = schedules_of(owners);
    Gate gate = window_gate(&schedules, schedule_reserve(owners), true, clock_now());
    if (gate.answer == GATE_WAIT)
        gate.answer = GATE_STOP;
    return gate;
}

static char *signature(Request *request)
{
    Err err;
    AUTO_FREE char *user = connection_user(request->connection, &err);
    if (!user && !task_cancelled())
        log_warn("the history will not say who asked: %s", err.text);
    return user ? xasprintf("%s %s", request_token(request), user) : NULL;
}

Gate request_send(Request *request, const RequestKind *kind, json_t *with)
{
    Connection *connection = request->connection;
    Gate gate = request->override && !request->waits_for_window ? freeze_gate(request) : gate_go();
    if (gate.answer != GATE_GO) {
        json_decref(with);
        return gate;
    }
    AUTO_FREE char *signed_by = signature(request);
    json_set_text(with, ANNOTATION_REQUESTED_BY, signed_by);
    json_set_text(with, kind->annotation, request_token(request));
    json_set_text(with, ANNOTATION_IGNORE_WINDOW, request->override ? request->token : NULL);
    json_set_text(with, ANNOTATION_IGNORE_WINDOW_REASON, request->override);
    AUTO_JSON json_t *patch = json_pack("{s{so}}", "metadata", "annotations", with);
    Err err;
    request->patched = release_patch(connection, request->name, patch, &err);
    if (!request->patched)
        return connection_failure(connection, &err);
    if (!request->follows)
        return gate_done("%s: %s requested", request->name, kind->noun);
    if (!follower_start(&request->release, connection->kube, &resource_releases,
                        connection->namespace, request->name, &err)) {
        err_wrap(&err, "the %s is requested, but cannot be followed", kind->noun);
        return connection_failure(connection, &err);
    }
    request->kind = kind;
    request->seen = json_incref(json_at(request->patched, "status"));
    return gate_go();
}

void request_free(Request *request)
{
    follower_stop(&request->release);
    json_decref(request->read);
    json_decref(request->patched);
    json_decref(request->seen);
    free(request->token);
    free(request->goal);
}
