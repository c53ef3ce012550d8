#include "control/release/context.h"

#include "control/cluster/cluster.h"
#include "render/mutate/expand.h"

json_t *release_context(const Pass *pass)
{
    const Release *release = pass->release;
    const Cluster *cluster = cluster_find(release->managed.controller, release->spec.cluster.key);
    return mutation_context(pass->object, cluster ? cluster->facts : NULL);
}

static bool lifecycle_reads_context(const json_t *lifecycle)
{
    size_t i;
    const json_t *hook;
    for (HookPoint point = 0; point < HOOK_POINTS; point++)
        json_array_foreach (json_at(lifecycle, hook_point_name(point)), i, hook)
            if (json_at(hook, "if"))
                return true;
    return hooks_use_context(lifecycle);
}

void release_follow_context(const Pass *pass)
{
    if (!mutations_use_context(json_at(pass->object, "mutations")) &&
        !lifecycle_reads_context(json_at(pass->object, "lifecycle")))
        return;
    AUTO_JSON json_t *context = release_context(pass);
    AUTO_FREE char *text = json_to_text(context);
    Digest now = digest_of_text(text), *seen = &pass->release->freshness.context;
    /* At first it is out of date anyway. */
    if (*seen->hex && !digest_eq(seen, &now))
        release_note_change(pass->release);
    *seen = now;
}

bool release_lifecycle(const Pass *pass, HookPoint first, json_t **out, Err *err)
{
    const json_t *written = json_at(pass->object, "lifecycle");
    *out = NULL;
    if (!written)
        return true;
    AUTO_JSON json_t *context = release_context(pass);
    AUTO_JSON json_t *lifecycle =
        lifecycle_decide(written, json_at(context, "cluster"), json_at(context, "release"));
    for (HookPoint point = first; point < HOOK_POINTS; point++) {
        const char *key = hook_point_name(point);
        AUTO_FREE char *name = xasprintf("lifecycle.%s", key);
        const json_t *hooks = json_at(lifecycle, key);
        if (hooks_use_context(hooks) &&
            json_object_set_new(lifecycle, key, hooks_fill(hooks, name, context, err)) != 0)
            return false;
    }
    *out = TAKE(lifecycle);
    return true;
}
