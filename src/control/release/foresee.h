/* The renders that a plan needs of a Release whose sources are listed. Nothing is written. */
#pragma once

#include "control/release/release.h"

/* Whether its last sync was rendered from the same as its next would be. It needs no cluster but
 * the controller's own. */
bool release_is_as_deployed(Pass *pass);
/* On Go, runs.next is the sync. *read_secrets: that, or the failure, may be made from their values.
 */
Gate release_foresee(Pass *pass, bool *read_secrets);
/* After that: whether all that it has read of its source is the same in that listing. */
bool release_reads_the_same_in(Pass *pass, const Listing *listing);
/* sync_manifests of a render that got stand-ins for the values of Secrets, or NULL. */
json_t *release_render_twin(Pass *pass, Gate *gate);
