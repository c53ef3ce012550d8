#include "graph/update.h"
#include "api/names.h"
#include "cli/flags/command.h"
#include "cli/flags/window.h"
#include "cli/kube/release.h"
#include "cli/release/request.h"
#include "cli/term/output.h"

static const Flag flags[] = {
    {"to", 0, FLAG_TEXT, OPTION(to), "VERSION",
     .help = "Allow every step up to this version, in place of the one that is on offer"},
    {0},
};

static bool has_reached(const json_t *release, const char *version)
{
    const char *at = json_str(release, "status.updates.version");
    return at && graph_version_compare(at, version) >= 0;
}

static Gate judge(const json_t *release, const void *version)
{
    const char *name = json_text(release, "metadata.name");
    const char *at = json_text(release, "status.updates.version");
    const json_t *condition = json_condition(release, CONDITION_UP_TO_DATE);
    const char *reason = json_text(condition, "reason");
    Gate gate = release_gate(release);
    if (has_reached(release, version)) {
        /* It may be on its way to the next one already. */
        if (gate.answer == GATE_GO || json_str(release, "status.updates.target")) {
            gate = gate_go();
            message_format(gate.message, "%s is at %s; healthy", name, at);
        }
        return gate;
    }
    if (str_eq(gate.reason, REASON_WAITING_FOR_SYNC))
        gate.answer = GATE_STOP;
    if (gate.answer != GATE_GO)
        return gate;
    if (str_eq(reason, REASON_UP_TO_DATE))
        return gate_stop(REASON_UNKNOWN_VERSION, "no edge leads from %s towards %s", at,
                         (const char *)version);
    gate = release_condition_gate(condition);
    if (str_eq(reason, REASON_UPDATING))
        gate.answer = GATE_WAIT;
    return gate;
}

static const RequestKind update_request = {
    "update", "Updating", ANNOTATION_UPDATE_REQUESTED, "status.updates.lastHandledUpdateAt",
    NULL,     judge};

static Outcome say_nothing_is_offered(const json_t *release)
{
    const json_t *condition = json_condition(release, CONDITION_UP_TO_DATE);
    Gate gate = condition ? release_condition_gate(condition) : release_gate(release);
    if (gate.answer != GATE_GO) {
        gate.answer = GATE_STOP;
        return outcome_of_gate(&gate);
    }
    output_line("%s is up to date at %s", json_text(release, "metadata.name"),
                json_text(release, "status.updates.version"));
    return OUTCOME_DONE;
}

static Outcome run(const Options *options)
{
    if (options->to && !update_version(options->to))
        return outcome_of_misuse("--to: give a whole version, such as 2.1.0");
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    if (!window_flags_check(options, &err) ||
        !connection_open(&connection, options, LIVE_SNAPSHOT, &err))
        return outcome_of_error(&err);
    AUTO_JSON json_t *release = release_get(&connection, options->name, &err);
    if (!release)
        return connection_report(&connection, &err);
    if (!json_at(release, "spec.updates"))
        return outcome_of_misuse("that Release has no spec.updates; 'convoy release sync' deploys "
                                 "its newest revision");
    const char *version = update_version(options->to)
                              ?: json_str(release, "status.updates.target")
                                     ?: json_str(release, "status.updates.available");
    if (!version)
        return say_nothing_is_offered(release);
    if (has_reached(release, version)) {
        output_line("%s is at %s already", options->name,
                    json_text(release, "status.updates.version"));
        return OUTCOME_DONE;
    }
    AUTO_FREE char *token = request_token();
    AUTO_JSON json_t *with = json_pack("{s:s}", ANNOTATION_UPDATE_TO, version);
    /* Only where it is needed: if the update is held, a sync would run the present version again.
     */
    if (options->ignore_window || !json_bool(release, "spec.syncPolicy.automatic", true))
        json_set_text(with, ANNOTATION_SYNC_REQUESTED, token);
    return request_send(&connection, options, &update_request, token, with, version);
}

const Command release_update_command = {
    .path = "release update",
    .usage = "NAME [--to VERSION] [flags]",
    .summary = "Have a Release take the update that its stream offers",
    .description = "Ask for the next version of a Release whose UpdateStream is not automatic, or "
                   "for another try at one that it has gone back from, and follow it until it is "
                   "healthy there. Barriers, rollouts, pauses and stages still hold. Leaving early "
                   "does not take the request back. The exit code is 4 if its window is closed.",
    .examples = "# Take what `convoy status web` shows\n"
                "release update web -n shop\n"
                "# Walk as far as 3.0.0, one edge at a time\n"
                "release update web -n shop --to 3.0.0",
    .name = NAME_REQUIRED,
    .flags = {namespace_flags, flags, wait_flags, window_flags, timeout_flags},
    .run = run,
};
