/* Changes that a person makes to one of convoy's objects. The message of a Go says what was done.
 */
#pragma once

#include "ops/kube/release.h"

/* reason is optional. */
Gate edit_set_paused(const Connection *connection, const Subject *subject, bool paused,
                     const char *reason);
/* to is as for history_resolve. reason is optional. */
Gate edit_pin(const Connection *connection, const Subject *release, const char *to,
              const char *reason);
Gate edit_unpin(const Connection *connection, const Subject *release);
/* Lets a Fleet delete the Releases that its guard holds back. Without allow, the guard's Stop. */
Gate edit_prune_fleet(const Connection *connection, const Subject *fleet, bool allow);

/* Each is optional, and narrows what is approved. */
typedef struct {
    const char *stage, *template, *revision;
} Approval;

bool awaits_approval(const json_t *release, const json_t *fleet, const Approval *approval);
/* Approves the content that waits in a stage, which has to be of one revision. Without a stage, it
 * is the one whose turn has come. */
Gate edit_approve(const Connection *connection, const Subject *fleet, const Approval *approval);

typedef struct {
    json_t *given; /* mutations to add, or to remove */
    bool remove;
    bool all, by_index; /* more ways to choose what is removed */
    size_t index;
} MutationEdit;

/* [{change: added | unchanged | removed | absent, mutation}], or NULL. Tries again after a
 * conflict. */
json_t *edit_mutations(const Connection *connection, const char *name, const MutationEdit *edit,
                       Err *err);
