/* One round of healing, and what it does about a group that has no room. */
#pragma once

#include "nodes/cycle/pass.h"

typedef struct {
    CyclePass *pass;
    json_t *entries;
    CloudGroups groups;
    StrList existing;
    bool cloud_answered;
    Err cloud_error;
    json_t *left;    /* the entries that are not healed yet */
    size_t shut_out; /* those of them whose group has no room */
    Gate gate;       /* about the first of them, or about one that met an error */
} Healing;

/* For a node whose group, being at its maximum size, has refused it. Always Wait; with
 * REASON_GROUP_FULL if nothing can be done for now. */
Gate heal_shut_out(Healing *healing, const json_t *entry, const json_t *node);
