/* spec.dependsOn: the Releases that one waits for, and those that wait for it. Nothing here waits.
 */
#pragma once

#include "control/release/release.h"

/* The facts, with what they borrow. Zero is empty. */
typedef struct {
    DependencyFacts dependency;
    StrList path; /* the keys of the Releases whose change can end the wait */
    char *absent; /* the key, or "namespace/", of one that is yet to come */
} DependencyView;

void dependency_view_clear(DependencyView *view);

/* For each edit of a Release; object is NULL if it is gone. */
void dependencies_read(Release *release, const json_t *object);
/* Sets the facts that the move needs. They borrow from *view. */
void dependencies_observe(const Release *release, ReleaseFacts *facts, DependencyView *view);
/* Has the Release woken when what it waits for changes. */
void dependencies_subscribe(const Release *release, const DependencyView *view);
