/* Flags that several `graph` commands share. They fill in Options.graph. */
#pragma once

#include "cli/flags/options.h"

/* --data; --allowed-signers; --openshift-graph and --openshift-data. */
extern const Flag graph_data_flags[], graph_signers_flags[], graph_openshift_flags[];
/* --stream, --basearch and --oci; --wariness and --node-uuid. */
extern const Flag graph_choice_flags[], graph_wariness_flags[];

/* What is wrong with the flags that name the data, or NULL. */
const char *graph_inputs_misuse(const GraphOptions *inputs);

/* fallback where neither flag is given. */
bool wariness_of_flags(const Options *options, double fallback, double *out, Err *err);
