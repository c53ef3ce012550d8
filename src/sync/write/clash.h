/* When the server refuses a manifest only because of what the live object has, this finds the least
 * change to that which lets it through. It asks the server by dry runs, and knows no schema. */
#pragma once

#include "sync/state/engine.h"

/* Whether the live object could be the cause of that refusal. */
bool clash_may_explain(const Err *refusal);
/* Whether admission control made it. */
bool clash_is_with_policy(const Err *refusal);
/* Whether it comes from an older API version that managedFields still names. */
bool clash_is_of_versions(const Err *refusal);

typedef struct {
    json_t *patch; /* one JSON patch that makes the whole change, if the object is still the same */
    json_t *result; /* of its dry run */
    StrList notes;  /* what is removed or kept, for people */
    char *owners;   /* without a patch: whose fields the refusal is about, or NULL */
} Resolution;

/* desired is the body that was refused. A field that cannot take its value is removed from it.
 * Writes nothing. The patch stays NULL if nothing helps; false is only for a request that failed.
 */
bool clash_resolve(Sync *sync, const Item *item, json_t *desired, const Err *refusal,
                   Resolution *out, Err *err);
void resolution_clear(Resolution *resolution);
