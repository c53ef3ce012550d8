#include "sync/target.h"

#include "sync/live.h"

Target *target_new(Kube *kube, LiveMode mode)
{
    Target *target = NEW(Target);
    *target = (Target){kube, kube, discovery_new(kube), live_new(kube, mode)};
    return target;
}

Target *target_new_as(const Target *base, const char *user)
{
    Target *target = NEW(Target);
    Kube *kube = kube_new_as(base->kube, user);
    /* Its own watches: those of the base would show it what it may not read. */
    *target = (Target){kube, base->store, base->discovery, live_new(kube, LIVE_NAMESPACES)};
    return target;
}

void target_free(Target *target)
{
    if (!target)
        return;
    live_free(target->live);
    if (target->kube == target->store)
        discovery_free(target->discovery);
    else
        kube_free(target->kube);
    free(target);
}
