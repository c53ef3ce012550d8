#include "cli/flags/command.h"
#include "ops/edit/edit.h"

typedef struct {
    Args args;
    Approval approval;
} Options;

static const Flag flags[] = {
    {"revision", 0, FLAG_TEXT, OPTION(approval.revision), "REVISION",
     .help = "Approve only if it is this commit or version that waits"},
    {"stage", 0, FLAG_TEXT, OPTION(approval.stage), "NAME",
     .help = "The stage, also if its turn has not come yet"},
    {"template", 0, FLAG_TEXT, OPTION(approval.template), "NAME",
     .help = "Only the Releases of this ReleaseTemplate"},
    {0},
};

static Gate ask(const Connection *connection, const Subject *subject, const Args *args)
{
    return edit_approve(connection, subject, &((const Options *)args)->approval);
}

const Command fleet_approve_command = {
    .path = "fleet approve",
    .usage = "NAME [--revision REVISION] [flags]",
    .summary = "Let a stage that needs approval go on",
    .description = "Approve what waits in a stage with `approval: true`. The approval holds for "
                   "that content only, and is recorded with your user name. Windows and the other "
                   "gates still apply.",
    .examples = "fleet approve stores -n retail --revision 1a2b3c4",
    .name = NAME_REQUIRED,
    .kinds = "fleet",
    .flags = {FLAGS(namespace_flags), FLAGS(flags), FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .ask = ask,
};
