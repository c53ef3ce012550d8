/* Flags that several `graph` commands share. */
#pragma once

#include "cli/flags/command.h"
#include "source/graph/folder.h"

typedef struct {
    const char *wariness, *node_uuid;
} WarinessFlags;

#define GRAPH_DATA_HELP "The data folder, which has a folder for each stream"

extern const Flag graph_source_flags[], graph_wariness_flags[];

/* What is wrong with them, or NULL. */
const char *graph_source_misuse(const GraphSources *inputs);
/* fallback where neither flag is given. */
bool wariness_of_flags(const WarinessFlags *flags, double fallback, double *out, Err *err);
