#include "api/names.h"
#include "cli/flags/command.h"
#include "cli/kube/subject.h"
#include "cli/term/output.h"

static const Flag flags[] = {
    {"allow-mass-prune", 0, FLAG_BOOL, OPTION(allow_mass_prune),
     .help = "Delete the Releases that the guard holds back"},
    {0},
};

static Outcome run(const Options *options)
{
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    if (!connection_open(&connection, options, LIVE_SNAPSHOT, &err))
        return outcome_of_error(&err);
    Subject subject = {&resource_fleets, connection.namespace, options->name};
    AUTO_JSON json_t *fleet = subject_get(connection.kube, &subject, &err);
    if (!fleet)
        return connection_report(&connection, &err);
    const char *held = json_str(fleet, "status.heldRemoval");
    if (!held) {
        output_line("Fleet %s holds no deletion back", options->name);
        return OUTCOME_DONE;
    }
    if (!options->allow_mass_prune) {
        Gate gate = gate_stop(REASON_MASS_PRUNE, "%s",
                              json_text(json_condition(fleet, "Ready"), "message"));
        return outcome_of_gate(&gate);
    }
    /* The value names these very Releases, so it allows no later removal. */
    AUTO_JSON json_t *patch =
        json_pack("{s:{s:{s:s}}}", "metadata", "annotations", ANNOTATION_REMOVAL_ALLOWED, held);
    AUTO_JSON json_t *patched = subject_patch(connection.kube, &subject, patch, &err);
    if (!patched)
        return connection_report(&connection, &err);
    output_line("Fleet %s may delete the Releases that its selectors no longer match",
                options->name);
    return OUTCOME_DONE;
}

const Command fleet_prune_command = {
    .path = "fleet prune",
    .usage = "NAME [--allow-mass-prune] [flags]",
    .summary = "Let a Fleet delete most or all of its Releases",
    .description = "A Fleet whose selectors suddenly match far less deletes nothing. Without the "
                   "flag, say what it holds back; with it, let exactly those Releases go.",
    .examples = "fleet prune stores -n retail --allow-mass-prune",
    .name = NAME_REQUIRED,
    .flags = {namespace_flags, flags, timeout_flags},
    .run = run,
};
