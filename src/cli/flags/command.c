#include "cli/flags/command.h"

const Flag namespace_flags[] = {
    {"namespace", 'n', FLAG_TEXT, ARG(kube.namespace), "NAMESPACE",
     .help = "The namespace, in place of the kubeconfig's"},
    {0},
};

const Flag output_flags[] = {
    {"output", 'o', FLAG_CHOICE, ARG(output), "text|json", "The form of the result", "text"},
    {0},
};

const Flag timeout_flags[] = {
    {"timeout", 0, FLAG_DURATION, ARG(timeout), "DURATION", "Give up after this long; 0 for never",
     "5m"},
    {0},
};

const Flag wait_flags[] = {
    {"wait", 0, FLAG_BOOL, 0, NULL, "Wait until everything is healthy", "true"},
    {0},
};

const Flag rerender_flags[] = {
    {"rerender", 0, FLAG_BOOL, 0,
     .help = "Render a chart again though its inputs are the same, with new random values"},
    {0},
};

const Flag dry_run_flags[] = {
    {"dry-run", 0, FLAG_BOOL, 0, .help = "Say what would happen, and change nothing"},
    {0},
};

const Flag mass_prune_flags[] = {
    {"allow-mass-prune", 0, FLAG_BOOL, 0,
     .help = "Let this sync prune over half of what is deployed"},
    {0},
};

const Flag at_flags[] = {
    {"at", 0, FLAG_TIME, 0, "TIME", .help = "Look from this time (RFC 3339), not from now"},
    {0},
};
