/* A Fleet's stages, for Releases that walk an update graph. */
#pragma once

#include "control/release/release.h"

/* Go once its earlier stages have had that version; Stop if too many of its Fleet failed on it.
 * Otherwise *awaited is the Release that it is woken by. has_failures: any Release may have. */
Gate fleet_version_gate(Release *release, const char *version, bool has_failures,
                        const Release **awaited);
