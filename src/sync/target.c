#include "sync/target.h"

#include "sync/live.h"

Target *target_new(Kube *kube, LiveMode mode)
{
    Target *target = NEW(Target);
    *target = (Target){kube, discovery_new(kube), live_new(kube, mode)};
    return target;
}

void target_free(Target *target)
{
    if (!target)
        return;
    live_free(target->live);
    discovery_free(target->discovery);
    free(target);
}
