#include "control/release/context.h"

#include "control/cluster/cluster.h"
#include "manifest/hook.h"
#include "render/mutate/expand.h"

json_t *release_context(const Pass *pass)
{
    const Release *release = pass->release;
    const Cluster *cluster = cluster_find(release->managed.controller, release->spec.cluster.key);
    return mutation_context(pass->object, cluster ? cluster->facts : NULL);
}

static bool has_conditions(const json_t *lifecycle)
{
    size_t i;
    const json_t *hook;
    for (HookPoint point = 0; point < HOOK_POINTS; point++)
        json_array_foreach (json_at(lifecycle, hook_point_name(point)), i, hook)
            if (json_at(hook, "if"))
                return true;
    return false;
}

void release_follow_context(const Pass *pass)
{
    if (!mutations_use_context(json_at(pass->object, "mutations")) &&
        !has_conditions(json_at(pass->object, "lifecycle")))
        return;
    AUTO_JSON json_t *context = release_context(pass);
    AUTO_FREE char *text = json_to_text(context);
    Digest now = digest_of_text(text), *seen = &pass->release->freshness.context;
    /* At first it is out of date anyway. */
    if (*seen->hex && !digest_eq(seen, &now))
        release_note_change(pass->release);
    *seen = now;
}

json_t *release_lifecycle(const Pass *pass)
{
    const json_t *lifecycle = json_at(pass->object, "lifecycle");
    if (!lifecycle)
        return NULL;
    AUTO_JSON json_t *context = release_context(pass);
    return lifecycle_decide(lifecycle, json_at(context, "cluster"), json_at(context, "self"));
}
