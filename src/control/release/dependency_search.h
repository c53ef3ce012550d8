/* The graph that spec.dependsOn makes of Releases. An entry that a tenant may not use is no edge.
 */
#pragma once

#include "control/release/release.h"

typedef enum { BY_DEPENDENCY = 1, BY_WAVE = 2, BY_DEPLOYER = 4 } Edge;

typedef struct {
    const Release *release;
    size_t from; /* the index of the one that waits for it */
    Edge edge;
} Visit;

/* A breadth-first search for all that the first Release comes after. */
typedef struct {
    Visit *visits;
    size_t count;
    Map seen;
    Map waves;   /* by Cluster: the Release with the highest wave whose lower ones were visited */
    Visit cycle; /* the first edge back to the start, if its release is set */
    /* The first entry of a spec.dependsOn that leads nowhere, and whose it is. */
    const json_t *gap;
    size_t gap_at;
} DependencySearch;

/* It always follows BY_DEPENDENCY. *search must be zero. */
void dependency_search(DependencySearch *search, const Release *start, unsigned edges);
void dependency_search_clear(DependencySearch *search);

/* Whether other is one of its direct dependencies. */
bool release_depends_on(const Release *release, const Release *other);
/* The caller frees both. The latter is "namespace/name", or "namespace/" for a selector. */
char *release_namespace(const Release *release);
char *dependency_key(const Release *release, const json_t *entry);
