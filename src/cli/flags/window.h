/* The flags of a command that runs a sync, or asks for one. */
#pragma once

#include "cli/flags/options.h"

/* Its Options begin with this. */
typedef struct {
    Args args;
    bool wait, dry_run;
    bool wait_for_window, ignore_window;
    const char *reason;
} RunOptions;

/* --wait-for-window, --ignore-window and --reason. */
extern const Flag window_flags[];

/* Errors are ERR_INPUT. After it, options->reason is set exactly if the window is ignored. */
bool window_flags_check(const RunOptions *options, Err *err);
