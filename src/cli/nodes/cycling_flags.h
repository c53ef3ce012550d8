/* From a command line to the options of node cycling. */
#pragma once

#include "cli/flags/options.h"
#include "control/nodes/cycling.h"

/* A command lists these and cloud_flags. */
extern const Flag cycling_flags[];
/* Cyclops's fixed waits, which are accepted and have no effect. */
extern const Flag cycling_unused_flags[];

/* Gives each of the flags that was not typed the value of CYCLOPS_ITS_NAME, if that is set. */
bool flags_from_cyclops_variables(const Flag *flags, Options *options, Err *err);
/* With those variables. *out borrows from argv and the environment. */
bool cycling_options_read(const Options *options, CyclingOptions *out, Err *err);
