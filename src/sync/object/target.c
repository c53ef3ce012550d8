#include "sync/object/target.h"

#include "sync/object/live.h"

Target *target_new(Kube *kube, LiveMode mode)
{
    Target *target = NEW(Target);
    *target = (Target){.kube = kube,
                       .store = kube,
                       .discovery = discovery_new(kube),
                       .live = live_new(kube, mode)};
    return target;
}

Target *target_new_remote(const char *cluster, Kube *kube, Kube *store, LiveMode mode)
{
    Target *target = target_new(kube, mode);
    target->store = store;
    target->remote = xstrdup(cluster);
    return target;
}

Target *target_new_as(const Target *base, const char *user)
{
    Target *target = NEW(Target);
    Kube *kube = kube_new_as(base->kube, user, NULL);
    /* Its own watches: those of the base would show it what it may not read. */
    *target = (Target){
        kube,
        base->store,
        xstrdup(base->remote),
        true,
        base->discovery,
        .live = live_new(kube, live_is_watching(base->live) ? LIVE_NAMESPACES : LIVE_SNAPSHOT)};
    return target;
}

void target_free(Target *target)
{
    if (!target)
        return;
    live_free(target->live);
    if (target->impersonates)
        kube_free(target->kube);
    else
        discovery_free(target->discovery);
    map_free(&target->accepted_fields);
    free(target->remote);
    free(target);
}
