#include "api/names.h"
#include "cli/flags/command.h"
#include "cli/flags/window.h"
#include "cli/kube/release.h"
#include "cli/release/request.h"

static Gate judge(const json_t *release, const void *context)
{
    (void)context;
    Gate gate = release_gate(release);
    if (gate.answer == GATE_GO)
        message_format(gate.message, "%s is ready at revision %s%s%s",
                       json_text(release, "metadata.name"),
                       str_or(json_str(release, "status.revision"), "unknown"),
                       *gate.message ? "; " : "", gate.message);
    return gate;
}

static const RequestKind sync_request = {
    "sync", "Syncing", ANNOTATION_SYNC_REQUESTED, "status.lastHandledSyncAt", NULL, judge};

/* Who has read the guard's message has agreed to that revision, and not to one pushed since. */
static void name_stopped_revision(const json_t *release, json_t *annotations)
{
    bool stopped =
        str_eq(json_str(json_condition(release, "Applied"), "reason"), REASON_MASS_PRUNE);
    json_object_set_new(annotations, ANNOTATION_MASS_PRUNE_REVISION,
                        stopped ? json_string(json_text(release, "status.revision")) : json_null());
}

static Outcome run(const Options *options)
{
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    if (!window_flags_check(options, &err) ||
        !connection_open(&connection, options, LIVE_SNAPSHOT, &err))
        return outcome_of_error(&err);
    /* The token is a time, so the API server's clock has to be known first. */
    AUTO_JSON json_t *release = release_get(&connection, options->name, &err);
    if (!release && (options->allow_mass_prune || err.status != HTTP_FORBIDDEN))
        return connection_report(&connection, &err);
    AUTO_FREE char *token = request_token();
    AUTO_JSON json_t *with = json_object();
    json_set_text(with, ANNOTATION_RERENDER_REQUESTED, options->rerender ? token : NULL);
    json_set_text(with, ANNOTATION_MASS_PRUNE_REQUESTED, options->allow_mass_prune ? token : NULL);
    if (options->allow_mass_prune)
        name_stopped_revision(release, with);
    return request_send(&connection, options, &sync_request, token, with, NULL);
}

const Command release_sync_command = {
    .path = "release sync",
    .usage = "NAME [flags]",
    .summary = "Have the controller sync a Release now",
    .description = "Ask the controller to fetch a Release's source and sync it now, and follow it "
                   "until it is ready or has failed. This is also what starts a Release whose "
                   "syncPolicy.automatic is false. Leaving early does not stop the sync. The exit "
                   "code is 4 if its window is closed.",
    .examples = "# Deploy what was just pushed\n"
                "release sync web -n shop\n"
                "# Deploy a fix outside the window\n"
                "release sync web -n shop --ignore-window --reason \"checkout is down\"",
    .name = NAME_REQUIRED,
    .flags = {namespace_flags, wait_flags, rerender_flags, mass_prune_flags, window_flags,
              timeout_flags},
    .run = run,
};
