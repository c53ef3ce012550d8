#include "cli/request.h"

#include "base/log.h"
#include "cli/follower.h"
#include "cli/progress.h"
#include "cli/release.h"
#include "cli/window_flags.h"
#include "control/api.h"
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
    size_t waves_announced, hooks_announced;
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

/* Until then, the status is about an earlier sync. */
static json_t *current_status(void *context)
{
    const Request *request = context;
    return is_handled(request) ? json_incref(json_at(request->release.object, "status")) : NULL;
}

static void announce_waves(Request *request)
{
    const json_t *waves = json_at(request->release.object, "status.waves");
    for (size_t i = request->waves_announced; i < json_array_size(waves); i++) {
        int32_t number = (int32_t)json_int(json_array_get(waves, i), "number", 0);
        progress_change(request->progress,
                        &(Change){.type = CHANGE_WAVE_STARTED, .wave = number, .note = ""});
    }
    request->waves_announced = json_array_size(waves);
}

static void announce_hooks(Request *request)
{
    const json_t *hooks = json_at(request->release.object, "status.hooks");
    /* A retry or a rollback begins the list again. */
    request->hooks_announced = MIN(request->hooks_announced, json_array_size(hooks));
    for (; request->hooks_announced < json_array_size(hooks); request->hooks_announced++) {
        const json_t *hook = json_array_get(hooks, request->hooks_announced);
        if (str_eq(json_str(hook, "state"), "Failed"))
            continue;
        if (!str_eq(json_str(hook, "state"), "Succeeded"))
            return;
        AUTO_FREE char *note = xasprintf("the %s hook succeeded", json_text(hook, "point"));
        progress_change(
            request->progress,
            &(Change){.type = CHANGE_HOOK_RAN, .object = json_text(hook, "object"), .note = note});
    }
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
    announce_waves(request);
    announce_hooks(request);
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
                       .waits_for_window = options->wait_for_window};
    bool following = follower_start(&request.release, connection->kube, &resource_releases,
                                    connection->namespace, options->name, &err);
    if (!following)
        err_wrap(&err, "the %s is requested, but cannot be followed", kind->noun);
    Outcome outcome =
        following ? await_answer(&request, options->name) : connection_report(connection, &err);
    follower_stop(&request.release);
    return outcome;
}
