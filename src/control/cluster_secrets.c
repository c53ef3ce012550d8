/* Rotated credentials: one watch on the metadata of Secrets, in each namespace with remote
 * Clusters. */
#include "control/cluster.h"

static void on_secret(void *context, json_t *secret, bool deleted)
{
    (void)deleted;
    const Controller *controller = context;
    AUTO_FREE char *prefix = xasprintf("%s/", json_text(secret, "metadata.namespace"));
    const char *name = json_text(secret, "metadata.name");
    MAP_EACH (&controller->clusters->objects, slot) {
        Cluster *cluster = slot->value;
        if (str_eq(cluster->secret_name, name) && str_starts(slot->key, prefix)) {
            cluster->secret_newest = object_version(secret);
            if (cluster->secret_newest > cluster->secret_read)
                cluster_recheck(cluster);
        }
    }
}

void cluster_secrets_follow(Controller *controller, const char *namespace)
{
    if (map_get(&controller->secret_watches, namespace))
        return;
    Collection secrets = {&resource_secrets, namespace, NULL,
                          "type!=convoy.kumodo.io/inventory,type!=convoy.kumodo.io/part",
                          .metadata_only = true};
    map_put(&controller->secret_watches, namespace,
            watch_start(controller->kube, &secrets,
                        &(WatchHandlers){.context = controller, .on_object = on_secret}));
}

void cluster_secrets_stop(Controller *controller)
{
    MAP_EACH (&controller->secret_watches, slot)
        watch_stop(slot->value);
    map_free(&controller->secret_watches);
}
