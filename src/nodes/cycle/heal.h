/* One round of healing. The request's state has the entries of the old nodes that it has
 * `returned`, and of the `spares`: the new machines that make way for them. */
#pragma once

#include "nodes/cycle/pass.h"

typedef struct {
    CyclePass *pass;
    json_t *entries; /* of the old nodes that may need it */
    json_t *nodes;   /* the summaries of all, as a bad one may lack the selector's labels */
    CloudGroups groups;
    StrList existing;
    bool answered;   /* those three are known */
    Err failure;     /* otherwise */
    json_t *left;    /* the entries that are not healed yet */
    size_t shut_out; /* those of them that only a person can help */
    Gate gate;       /* about the most telling of them */
} Healing;

/* Takes a gate for an entry, which may be NULL, into left and gate. */
void healing_note(Healing *healing, const json_t *entry, Gate gate);
/* Moves the Pods off a Node that is cordoned. Never Stop. */
Gate healing_drain(Healing *healing, const char *node);

/* For a node whose group, being at its maximum size, has refused it. Always Wait; with
 * REASON_GROUP_FULL if nothing can be done for now. */
Gate heal_shut_out(Healing *healing, const json_t *entry, const json_t *node);

/* Notes an old node that is about to go back into its group. */
void spares_note_return(Healing *healing, const json_t *entry);
/* Brings the spares in the state up to date. Save it before you act on either. */
void spares_choose(Healing *healing);
/* Drains and ends them. */
void spares_remove(Healing *healing);
/* Whether a spare of that group has yet to leave it. */
bool spares_are_due(const Healing *healing, const CloudGroup *group);
