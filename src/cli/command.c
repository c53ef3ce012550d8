#include "cli/command.h"

const Command *const commands[] = {
    &apply_command,
    &diff_command,
    &check_command,
    &delete_command,
    &status_command,
    &why_command,
    &release_sync_command,
    &release_diff_command,
    &release_history_command,
    &release_rollback_command,
    &release_pin_command,
    &release_unpin_command,
    &mutations_add_command,
    &mutations_list_command,
    &mutations_remove_command,
    &schedule_next_command,
    &schedule_calendar_command,
    &pause_command,
    &resume_command,
    &fleet_prune_command,
    &release_update_command,
    &graph_show_command,
    &graph_lint_command,
    &graph_diff_command,
    &graph_path_command,
    &graph_simulate_command,
    &graph_release_command,
    &graph_rollout_command,
    &graph_throttle_command,
    &graph_pause_command,
    &graph_resume_command,
    &graph_block_command,
    &graph_allow_command,
    &graph_deadend_command,
    &graph_barrier_command,
    &graph_alias_command,
    &graph_sign_command,
    &graph_verify_command,
    &graph_serve_command,
    &graph_export_command,
    &fleetlock_serve_command,
    &fleetlock_status_command,
    &fleetlock_unlock_command,
    &fleetlock_pause_command,
    &fleetlock_resume_command,
    &nodes_controller_command,
    &nodes_cycle_command,
    &import_command,
    &nodes_status_command,
    &nodes_observe_command,
    &ui_command,
    &completion_command,
    &manual_command,
    &install_command,
    &controller_command,
    &version_command,
    NULL,
};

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

const char *command_under(const Command *command, const char *group)
{
    size_t len = strlen(group);
    if (len == 0)
        return command->path;
    bool under = str_starts(command->path, group) && command->path[len] == ' ';
    return under ? command->path + len + 1 : NULL;
}
