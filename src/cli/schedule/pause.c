#include "cli/flags/command.h"
#include "ops/edit/edit.h"

#define KINDS "release|cluster|fleet|nodegroup|cnr"

typedef struct {
    Args args;
    const char *reason;
} Options;

static const Flag flags[] = {
    {"reason", 0, FLAG_TEXT, OPTION(reason), "TEXT", .help = "Why, for whoever finds it paused"},
    {0},
};

static Gate ask_pause(const Connection *connection, const Subject *subject, const Args *args)
{
    return edit_set_paused(connection, subject, true, ((const Options *)args)->reason);
}

static Gate ask_resume(const Connection *connection, const Subject *subject,
                       const Args *args UNUSED)
{
    return edit_set_paused(connection, subject, false, NULL);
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
    .kinds = KINDS,
    .flags = {FLAGS(namespace_flags), FLAGS(flags), FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .ask = ask_pause,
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
    .kinds = KINDS,
    .flags = {FLAGS(namespace_flags), FLAGS(timeout_flags)},
    .ask = ask_resume,
};
