#include "control/fleet/stages.h"

#include "control/runtime/reconciler.h"
#include "kube/selector.h"

#define LAST_STAGE "rest"

static const json_t *listed_stages(const json_t *rollout)
{
    return str_eq(json_str(rollout, "strategy"), "staged") ? json_at(rollout, "stages") : NULL;
}

size_t stages_count(const json_t *rollout)
{
    return json_array_size(listed_stages(rollout)) + 1;
}

bool stages_read(const json_t *rollout, Stage *stages, Err *err)
{
    size_t i;
    const json_t *stage;
    stages[stages_count(rollout) - 1].name = listed_stages(rollout) ? LAST_STAGE : "all";
    json_array_foreach (listed_stages(rollout), i, stage) {
        stages[i].name = json_text(stage, "name");
        stages[i].max_concurrent = (size_t)json_int(stage, "maxConcurrent", 0);
        stages[i].needs_approval = json_bool(stage, "approval", false);
        if (!duration_at(stage, "soak", 0, &stages[i].soak, err))
            return err_wrap(err, "spec.rollout.stages[%zu]", i);
    }
    return true;
}

size_t stage_of_cluster(const json_t *rollout, const json_t *cluster)
{
    size_t i;
    const json_t *stage;
    json_array_foreach (listed_stages(rollout), i, stage) {
        const json_t *selector = json_at(stage, "clusterSelector");
        if (!selector || selector_matches(selector, json_at(cluster, "metadata.labels")))
            return i;
    }
    return stages_count(rollout) - 1;
}

size_t stages_max_failures(const json_t *rollout)
{
    int64_t budget = json_int(rollout, "maxFailures", listed_stages(rollout) ? 0 : -1);
    return budget < 0 ? SIZE_MAX : (size_t)budget;
}
