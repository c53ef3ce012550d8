#include "ops/status/controller.h"

#include "api/names.h"
#include "base/str.h"

/* For another replica to take over. */
#define GRACE (5 * SECOND)

Millis controller_silent_since(const json_t *leases, Millis now)
{
    /* The others may be left from an earlier name, or from more shards. */
    const json_t *newest = NULL, *lease;
    size_t i;
    json_array_foreach (leases, i, lease)
        if (json_time(lease, "spec.renewTime") >= json_time(newest, "spec.renewTime"))
            newest = lease;
    int64_t shards;
    if (!str_to_int(str_or(json_annotation(newest, ANNOTATION_SHARDS), ""), &shards))
        return NEVER;
    Millis since = NEVER;
    for (int64_t shard = 0; shard < MIN(shards, (int64_t)json_array_size(leases)); shard++) {
        AUTO_FREE char *name =
            xasprintf("%s-%d", str_or(json_label(newest, LABEL_ELECTION), ""), (int)shard);
        lease = json_find(leases, "metadata.name", name);
        Millis renewed = json_time(lease, "spec.renewTime");
        if (lease &&
            renewed + json_int(lease, "spec.leaseDurationSeconds", 0) * SECOND + GRACE < now)
            since = MIN(since, renewed);
    }
    return since;
}
