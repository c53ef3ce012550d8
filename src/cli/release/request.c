#include "cli/release/request.h"

#include "base/log.h"
#include "cli/term/progress.h"

Request request_of(Connection *connection, const RunOptions *options)
{
    return (Request){connection, options->args.name, options->reason, .follows = options->wait,
                     .waits_for_window = options->wait_for_window};
}

/* Until something begins, the status is about an earlier sync. */
static json_t *current_status(void *context)
{
    const Request *request = context;
    return request->begun ? json_incref(json_at(request->release.object, "status")) : NULL;
}

static void on_change(void *progress, const Change *change)
{
    progress_change(progress, change);
}

static void on_wait(void *progress, const char *what)
{
    progress_await(progress, what);
}

static Outcome follow(Request *request)
{
    AUTO_FREE char *title = xasprintf("%s %s", request->kind->verb, request->name);
    Progress *progress = progress_start(stdout, title, current_status, request);
    Gate gate = request_follow(request, &(RequestObserver){progress, on_change, on_wait});
    /* Held, because the gate borrows from it and finishing waits. */
    json_t *release = json_incref(request->release.object);
    progress_finish(progress, gate.answer == GATE_GO ? gate.message : NULL);
    Outcome outcome = outcome_of_gate(&gate);
    if (outcome == OUTCOME_WINDOW_CLOSED)
        log_warn("the %s is still requested, and starts when a window allows", request->kind->noun);
    json_decref(release);
    /* What is invalid is the Release's content, not this command's input. */
    return outcome == OUTCOME_BAD_INPUT ? OUTCOME_FAILED : outcome;
}

Outcome request_report(Request *request, Gate sent)
{
    Outcome outcome = request->kind ? follow(request) : outcome_of_answer(sent);
    request_free(request);
    return outcome;
}
