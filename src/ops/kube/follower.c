#include "ops/kube/follower.h"

static void on_news(void *context)
{
    Follower *follower = context;
    follower->object =
        json_object_iter_value(json_object_iter(informer_objects(follower->informer)));
    signal_notify(&follower->changed);
}

bool follower_start(Follower *follower, Kube *kube, const Resource *resource, const char *namespace,
                    const char *name, Err *err)
{
    AUTO_FREE char *fields = xasprintf("metadata.name=%s", name);
    follower->informer = informer_start(kube, &(Collection){resource, namespace, .fields = fields},
                                        &(InformerOptions){follower, .wake = on_news});
    return informer_ready(follower->informer, err);
}

void follower_stop(Follower *follower)
{
    informer_stop(follower->informer);
    *follower = (Follower){0};
}
