#include "ops/kube/follower.h"

static void on_object(void *context, json_t *object, bool deleted)
{
    Follower *follower = context;
    json_decref(follower->object);
    follower->object = deleted ? NULL : json_incref(object);
    follower->seen_in_listing = watch_listing(follower->watch);
    signal_notify(&follower->changed);
}

static void on_listed(void *context)
{
    Follower *follower = context;
    if (follower->seen_in_listing != watch_listing(follower->watch))
        on_object(follower, NULL, true);
}

static void on_failure_change(void *context)
{
    signal_notify(&((Follower *)context)->changed);
}

bool follower_start(Follower *follower, Kube *kube, const Resource *resource, const char *namespace,
                    const char *name, Err *err)
{
    AUTO_FREE char *fields = xasprintf("metadata.name=%s", name);
    follower->watch =
        watch_start(kube, &(Collection){resource, namespace, .fields = fields},
                    &(WatchHandlers){follower, on_object, on_listed, on_failure_change});
    return watch_ready(follower->watch, err);
}

void follower_stop(Follower *follower)
{
    watch_stop(TAKE(follower->watch));
    json_decref(TAKE(follower->object));
}
