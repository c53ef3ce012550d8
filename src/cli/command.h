/* The table of commands. Each is defined in its own file, beside its flags and its help. */
#pragma once

#include "cli/options.h"
#include "cli/outcome.h"

/* NAME_WORDS: any number of arguments of any form, in Options.words. */
typedef enum { NAME_NONE, NAME_OPTIONAL, NAME_REQUIRED, NAME_WORDS } NameRule;

enum { MOST_FLAG_TABLES = 16 };

typedef struct {
    const char *path;    /* "release mutations add" */
    const char *program; /* optional: a name of the binary under which it is the only command */
    const char *usage;   /* what follows the path */
    const char *summary, *description;
    const char *examples; /* lines of arguments; one that begins with '#' is a comment */
    NameRule name;
    bool takes_kind;                     /* NAME may be KIND/NAME */
    const Flag *flags[MOST_FLAG_TABLES]; /* in the order of help; the rest are NULL */
    bool compares;                       /* exit code 1 means "different", so failure is 2 */
    /* Runs in the first task, which an interrupt cancels. */
    Outcome (*run)(const Options *options);
} Command;

/* Ends with NULL. */
extern const Command *const commands[];

extern const Command apply_command, diff_command, check_command, delete_command, status_command,
    why_command, release_sync_command, release_diff_command, release_history_command,
    release_rollback_command, release_pin_command, release_unpin_command, mutations_add_command,
    mutations_list_command, mutations_remove_command, schedule_next_command,
    schedule_calendar_command, pause_command, resume_command, fleet_prune_command,
    release_update_command, import_command, ui_command, completion_command, manual_command,
    install_command, controller_command, version_command;
extern const Command graph_show_command, graph_lint_command, graph_diff_command, graph_path_command,
    graph_simulate_command, graph_release_command, graph_rollout_command, graph_throttle_command,
    graph_pause_command, graph_resume_command, graph_block_command, graph_allow_command,
    graph_deadend_command, graph_barrier_command, graph_alias_command, graph_sign_command,
    graph_verify_command, graph_serve_command, graph_export_command;
extern const Command fleetlock_serve_command, fleetlock_status_command, fleetlock_unlock_command,
    fleetlock_pause_command, fleetlock_resume_command;
extern const Command nodes_controller_command, nodes_cycle_command, nodes_status_command,
    nodes_observe_command;

/* Flags that several commands share. */
extern const Flag namespace_flags[], output_flags[], timeout_flags[], wait_flags[],
    rerender_flags[], dry_run_flags[], deletion_flags[], hook_flags[], mass_prune_flags[];

/* The rest of the command's path if it lies under group ("" is the top), otherwise NULL. */
const char *command_under(const Command *command, const char *group);
