#include "cli/flags/command.h"
#include "ops/edit/edit.h"

typedef struct {
    Args args;
    const char *to, *render_ref, *reason;
} Options;

static const Flag flags[] = {
    {"to", 0, FLAG_TEXT, OPTION(to), "REF",
     .help = "A number, render or revision from the history, in place of the current one"},
    {"render-ref", 0, FLAG_TEXT, OPTION(render_ref), "REF", .help = "Another name for --to"},
    {"reason", 0, FLAG_TEXT, OPTION(reason), "TEXT", .help = "Why, for whoever finds it pinned"},
    {0},
};

static Gate pin(const Connection *connection, const Subject *subject, const Args *args)
{
    const Options *options = (const Options *)args;
    if (options->to && options->render_ref)
        return gate_stop(REASON_INVALID, "give --to or --render-ref, not both");
    return edit_pin(connection, subject, options->to ?: options->render_ref, options->reason);
}

static Gate unpin(const Connection *connection, const Subject *subject, const Args *args UNUSED)
{
    return edit_unpin(connection, subject);
}

const Command release_pin_command = {
    .path = "release pin",
    .usage = "NAME [--to REF] [--reason TEXT] [flags]",
    .summary = "Hold a Release at a stored render",
    .description = "Have the controller deploy a stored render, and keep to it whatever the source "
                   "offers, until it is unpinned. The pin says who made it, and when.",
    .examples = "# Stay at what is deployed now\n"
                "release pin web -n shop --reason black-friday\n"
                "# Go to sync 4 of the history, and stay there\n"
                "release pin web -n shop --to 4",
    .name = NAME_REQUIRED,
    .flags = {FLAGS(namespace_flags), FLAGS(flags), FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .ask = pin,
};

const Command release_unpin_command = {
    .path = "release unpin",
    .usage = "NAME [flags]",
    .summary = "Let a pinned Release follow its source again",
    .description = "Remove a Release's pin. Unless its syncPolicy.automatic is false, the newest "
                   "revision of its source is then deployed.",
    .examples = "release unpin web -n shop",
    .name = NAME_REQUIRED,
    .flags = {FLAGS(namespace_flags), FLAGS(timeout_flags)},
    .ask = unpin,
};
