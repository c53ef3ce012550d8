#include "cli/flags/command.h"
#include "ops/edit/edit.h"

typedef struct {
    Args args;
    bool allow_mass_prune;
} Options;

static const Flag flags[] = {
    {"allow-mass-prune", 0, FLAG_BOOL, OPTION(allow_mass_prune),
     .help = "Delete the Releases that the guard holds back"},
    {0},
};

static Gate ask(const Connection *connection, const Subject *subject, const Args *args)
{
    return edit_prune_fleet(connection, subject, ((const Options *)args)->allow_mass_prune);
}

const Command fleet_prune_command = {
    .path = "fleet prune",
    .usage = "NAME [--allow-mass-prune] [flags]",
    .summary = "Let a Fleet delete most or all of its Releases",
    .description = "A Fleet whose selectors suddenly match far less deletes nothing. Without the "
                   "flag, say what it holds back; with it, let exactly those Releases go.",
    .examples = "fleet prune stores -n retail --allow-mass-prune",
    .name = NAME_REQUIRED,
    .kinds = "fleet",
    .flags = {FLAGS(namespace_flags), FLAGS(flags), FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .ask = ask,
};
