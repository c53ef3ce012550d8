#include "cli/release/request.h"

#include "api/names.h"
#include "base/log.h"
#include "cli/flags/window.h"
#include "cli/kube/follower.h"
#include "cli/kube/release.h"
#include "cli/term/progress.h"
#include "io/loop.h"

/* A running controller answers sooner, and then its absence is not worth a line. */
#define CONTROLLER_GRACE (2 * SECOND)

typedef struct {
    Connection *connection;
    const RequestKind *kind;
    const void *context;
    const char *token;          /* the value of our annotation */
    const char *handled_before; /* the echo when we asked */
    bool waits_for_window;
    Follower release;
    Progress *progress;
    json_t *seen; /* the status when we asked, and then at the last look */
    bool begun;   /* a wave or a hook has started since we asked */
} Request;

char *request_token(void)
{
    Millis now = clock_now();
    TimeText seconds = time_text(now);
    return xasprintf("%.*s.%03dZ", (int)strlen(seconds.text) - 1, seconds.text,
                     (int)(now % SECOND));
}

/* A request made after ours stands for it, even if that machine's clock is behind. */
static bool is_handled(const Request *request)
{
    const json_t *release = request->release.object;
    const char *handled = json_str(release, request->kind->echo);
    if (str_eq(handled, request->token))
        return true;
    if (str_empty(handled) || str_eq(handled, request->handled_before))
        return false;
    Millis ours, theirs;
    return str_eq(handled, json_annotation(release, request->kind->annotation)) ||
           (time_parse(request->token, &ours) && time_parse(handled, &theirs) && theirs > ours);
}

/* Until something begins, the status is about an earlier sync. */
static json_t *current_status(void *context)
{
    const Request *request = context;
    return request->begun ? json_incref(json_at(request->release.object, "status")) : NULL;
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

static void announce_waves(Request *request, const json_t *status)
{
    size_t i;
    const json_t *wave;
    json_array_foreach (json_at(status, "waves"), i, wave) {
        if (seen_entry(request->seen, status, "waves", i))
            continue;
        request->begun = true;
        int32_t number = (int32_t)json_int(wave, "number", 0);
        progress_change(request->progress,
                        &(Change){.type = CHANGE_WAVE_STARTED, .wave = number, .note = ""});
    }
}

static bool has_succeeded(const json_t *hook)
{
    return str_eq(json_str(hook, "state"), "Succeeded");
}

static void announce_hooks(Request *request, const json_t *status)
{
    size_t i;
    const json_t *hook;
    json_array_foreach (json_at(status, "hooks"), i, hook) {
        const json_t *was = seen_entry(request->seen, status, "hooks", i);
        request->begun |= !was;
        if (!has_succeeded(hook) || has_succeeded(was))
            continue;
        AUTO_FREE char *note = xasprintf("the %s hook succeeded", json_text(hook, "point"));
        progress_change(
            request->progress,
            &(Change){.type = CHANGE_HOOK_RAN, .object = json_text(hook, "object"), .note = note});
    }
}

static void announce_news(Request *request)
{
    json_t *status = json_incref(json_at(request->release.object, "status"));
    announce_waves(request, status);
    announce_hooks(request, status);
    json_decref(request->seen);
    request->seen = status;
}

static Gate look(Request *request)
{
    const Err *failure = watch_failure(request->release.watch);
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
    announce_news(request);
    return request->kind->judge(release, request->context);
}

static Gate follow(Request *request)
{
    Millis grace_ends = clock_steady() + CONTROLLER_GRACE;
    for (;;) {
        Gate gate = look(request);
        if (gate_is_closed_window(&gate))
            gate.answer = request->waits_for_window ? GATE_WAIT : GATE_STOP;
        connection_hold(request->connection, str_eq(gate.reason, REASON_WAITING_FOR_WINDOW));
        if (gate.answer != GATE_WAIT)
            return gate;
        Millis grace = grace_ends - clock_steady();
        bool quiet = grace > 0 && str_eq(gate.reason, REASON_WAITING_FOR_CONTROLLER);
        progress_await(request->progress, quiet ? "" : gate.message);
        signal_wait(&request->release.changed, quiet ? grace : NEVER);
        if (task_cancelled())
            return connection_cut_short(request->connection, gate.message);
    }
}

static Outcome await_answer(Request *request, const char *name)
{
    AUTO_FREE char *title = xasprintf("%s %s", request->kind->verb, name);
    request->progress = progress_start(stdout, title, current_status, request);
    Gate gate = follow(request);
    /* Held, because the gate borrows from it and finishing waits. */
    json_t *release = json_incref(request->release.object);
    progress_finish(request->progress, gate.answer == GATE_GO ? gate.message : NULL);
    Outcome outcome = outcome_of_gate(&gate);
    if (outcome == OUTCOME_WINDOW_CLOSED)
        log_warn("the %s is still requested, and starts when a window allows", request->kind->noun);
    json_decref(release);
    /* What is invalid is the Release's content, not this command's input. */
    return outcome == OUTCOME_BAD_INPUT ? OUTCOME_FAILED : outcome;
}

Outcome request_send(Connection *connection, const Options *options, const RequestKind *kind,
                     const char *token, json_t *with, const void *context)
{
    AUTO_JSON json_t *patch = json_object();
    json_t *annotations = json_ensure(patch, "metadata.annotations");
    json_object_update(annotations, with);
    window_flags_annotate(options, token, annotations);
    json_set_text(annotations, kind->annotation, token);
    Err err;
    AUTO_JSON json_t *patched = release_patch(connection, options->name, patch, &err);
    if (!patched)
        return connection_report(connection, &err);
    if (!options->wait) {
        output_line("%s: %s requested", options->name, kind->noun);
        return OUTCOME_DONE;
    }
    Request request = {connection,
                       kind,
                       context,
                       token,
                       .handled_before = json_str(patched, kind->echo),
                       .waits_for_window = options->wait_for_window,
                       .seen = json_incref(json_at(patched, "status"))};
    bool following = follower_start(&request.release, connection->kube, &resource_releases,
                                    connection->namespace, options->name, &err);
    if (!following)
        err_wrap(&err, "the %s is requested, but cannot be followed", kind->noun);
    Outcome outcome =
        following ? await_answer(&request, options->name) : connection_report(connection, &err);
    follower_stop(&request.release);
    json_decref(request.seen);
    return outcome;
}
