/* Finding all that a sync would refuse and that shows without a cluster. */
#pragma once

#include "ops/check/local.h"

/* In a list of files, "-" is standard input. */
typedef struct {
    Content content;                                /* its renderer, paths and spec */
    const StrList *values, *against;                /* the latter is what is deployed now */
    const char *release_name, *namespace, *require; /* all optional */
    bool allow_mass_prune;
    const LocalFlags *local; /* optional */
} CheckInput;

/* {succeeded, objects, findings, warnings?}. The last two are lists of {reason, file?, line?,
 * object?, field?, message}, with bad input before guards. Bad input is a finding, not an error. */
json_t *check_run(const CheckInput *input, Err *err);

/* What both a check and a sync do with local content. */

/* Appends the mapping in each file to values. "-" is standard input. */
bool values_files_read(const StrList *files, const Decryption *decryption, json_t *values,
                       Err *err);
/* The error is ERR_INPUT, and names the position of the first fault. */
bool offline_check(const Render *render, Err *err);
