/* From a command line to the options of node cycling. */
#pragma once

#include "cli/flags/options.h"
#include "control/nodes/cycling.h"

typedef struct {
    CyclingOptions options; /* cloud_flags fills its cloud */
    const char *messaging_provider;
    bool delete_requests;
} CyclingFlags;

/* The second chooses a cloud provider, and fills CloudSettings. */
extern const Flag cycling_flags[], cloud_flags[];

/* Gives each of the flags that was not typed the value of CYCLOPS_ITS_NAME, if that is set. */
bool flags_from_cyclops_variables(const Args *args, const Flag *flags, void *group, Err *err);
/* With those variables. *out borrows from argv and the environment. */
bool cycling_options_read(const Args *args, CyclingFlags flags, CyclingOptions *out, Err *err);
