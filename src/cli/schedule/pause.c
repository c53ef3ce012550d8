#include "api/names.h"
#include "cli/flags/command.h"
#include "cli/kube/subject.h"
#include "cli/term/output.h"

#define KINDS "release|cluster|fleet|nodegroup|cnr"

static const Flag flags[] = {
    {"reason", 0, FLAG_TEXT, OPTION(reason), "TEXT", .help = "Why, for whoever finds it paused"},
    {0},
};

static bool set_paused(Kube *kube, const Subject *subject, bool paused, const char *given, Err *err)
{
    AUTO_JSON json_t *object = subject_get(kube, subject, err);
    if (!object)
        return false;
    bool was_paused = json_bool(object, "spec.paused", false);
    const char *kind = subject->resource->kind;
    const char *earlier = json_annotation(object, ANNOTATION_PAUSE_REASON);
    if (paused && was_paused && !given) {
        output_line("%s %s is already paused%s%s", kind, subject->name, earlier ? ": " : "",
                    str_or(earlier, ""));
        return true;
    }
    if (!paused && !was_paused && !earlier) {
        output_line("%s %s is not paused", kind, subject->name);
        return true;
    }
    AUTO_FREE char *reason = paused && !str_empty(given) ? xstrdup(given) : NULL;
    if (reason)
        str_make_printable(reason);
    /* A null removes its field, so that after a resume nothing of the pause is left. */
    AUTO_JSON json_t *patch =
        json_pack("{s{s{ss?}}s{so}}", "metadata", "annotations", ANNOTATION_PAUSE_REASON, reason,
                  "spec", "paused", paused ? json_true() : json_null());
    AUTO_JSON json_t *patched = subject_patch(kube, subject, patch, err);
    if (patched)
        output_line("%s %s is %s%s%s", kind, subject->name, paused ? "paused" : "resumed",
                    reason ? ": " : "", str_or(reason, ""));
    return patched != NULL;
}

static Outcome run(const Options *options, bool paused)
{
    Err err;
    Subject subject;
    AUTO_CONNECTION Connection connection = {0};
    if (!subject_open(options, KINDS, &connection, &subject, &err))
        return outcome_of_error(&err);
    return set_paused(connection.kube, &subject, paused, options->reason, &err)
               ? OUTCOME_DONE
               : connection_report(&connection, &err);
}

static Outcome run_pause(const Options *options)
{
    return run(options, true);
}

static Outcome run_resume(const Options *options)
{
    return run(options, false);
}

const Command pause_command = {
    .path = "pause",
    .usage = "(" KINDS ")/NAME [--reason TEXT] [flags]",
    .summary = "Hold back changes to apps or nodes",
    .description = "Set spec.paused, and record why. A sync that is under way holds at its next "
                   "wave, and a node cycle before its next batch. A bare NAME is a Release.",
    .examples = "pause release/web -n shop --reason \"checkout errors\"\n"
                "# Hold every Release of one cluster\n"
                "pause cluster/berlin --reason stocktaking\n"
                "pause nodegroup/workers --reason \"bad image\"",
    .name = NAME_REQUIRED,
    .takes_kind = true,
    .flags = {namespace_flags, flags, timeout_flags},
    .run = run_pause,
};

const Command resume_command = {
    .path = "resume",
    .usage = "(" KINDS ")/NAME [flags]",
    .summary = "End a pause",
    .description = "Remove spec.paused and its reason. Windows and freezes still hold. A bare NAME "
                   "is a Release.",
    .examples = "resume release/web -n shop\n"
                "resume cluster/berlin",
    .name = NAME_REQUIRED,
    .takes_kind = true,
    .flags = {namespace_flags, timeout_flags},
    .run = run_resume,
};
