/* What a command does when it finds the window closed. */
#pragma once

#include "base/json.h"
#include "cli/flags/options.h"

/* --wait-for-window, --ignore-window and --reason. */
extern const Flag window_flags[];

/* Errors are ERR_INPUT. After it, options->reason is set exactly if the window is ignored. */
bool window_flags_check(const Options *options, Err *err);
/* Adds the override, if there is one, to the annotations of the request with that token. */
void window_flags_annotate(const Options *options, const char *token, json_t *annotations);
