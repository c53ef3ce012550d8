#include "cli/flags/command.h"

const Flag namespace_flags[] = {
    {"namespace", 'n', FLAG_TEXT, OPTION(kube.namespace), "NAMESPACE",
     .help = "The namespace, in place of the kubeconfig's"},
    {0},
};

const Flag output_flags[] = {
    {"output", 'o', FLAG_CHOICE, OPTION(output), "text|json", "The form of the result", "text"},
    {0},
};

const Flag timeout_flags[] = {
    {"timeout", 0, FLAG_DURATION, OPTION(timeout), "DURATION",
     "Give up after this long; 0 for never", "5m"},
    {0},
};

const Flag wait_flags[] = {
    {"wait", 0, FLAG_BOOL, OPTION(wait), NULL, "Wait until everything is healthy", "true"},
    {0},
};

const Flag rerender_flags[] = {
    {"rerender", 0, FLAG_BOOL, OPTION(rerender),
     .help = "Render a chart again though its inputs are the same, with new random values"},
    {0},
};

const Flag dry_run_flags[] = {
    {"dry-run", 0, FLAG_BOOL, OPTION(dry_run), .help = "Say what would happen, and change nothing"},
    {0},
};

const Flag deletion_flags[] = {
    {"include-namespaces", 0, FLAG_BOOL, OPTION(include_namespaces),
     .help = "Also delete Namespaces, and with them all that they hold"},
    {"include-crds", 0, FLAG_BOOL, OPTION(include_crds),
     .help = "Also delete CRDs, and with them all their resources"},
    {0},
};

const Flag hook_flags[] = {
    {"no-hooks", 0, FLAG_BOOL, OPTION(no_hooks), .help = "Run no hooks"},
    {0},
};

const Flag mass_prune_flags[] = {
    {"allow-mass-prune", 0, FLAG_BOOL, OPTION(allow_mass_prune),
     .help = "Let this sync prune over half of what is deployed"},
    {0},
};
