/* Rotated credentials: one watch on the metadata of Secrets, in each namespace with remote
 * Clusters. */
#include "control/cluster/cluster.h"

#include "sync/store/in_use.h"

typedef LIST_HEAD(, Cluster) Followers;

typedef struct SecretWatch {
    Watch *watch;
    Map followers; /* by the name of the Secret */
} SecretWatch;

static void on_secret(void *context, json_t *secret, bool deleted)
{
    (void)deleted;
    const SecretWatch *secrets = context;
    const Followers *followers = map_get(&secrets->followers, json_text(secret, "metadata.name"));
    if (!followers)
        return;
    Cluster *cluster;
    LIST_FOREACH (cluster, followers, secret_link) {
        cluster->secret_newest = object_version(secret);
        if (cluster->secret_newest < cluster->secret_read &&
            watch_overrules(secrets->watch, cluster->secret_read))
            cluster->secret_read = 0;
        if (cluster->secret_newest > cluster->secret_read)
            cluster_recheck(cluster);
    }
}

static SecretWatch *watch_namespace(Controller *controller, const char *namespace)
{
    Clusters *clusters = controller->clusters->shared;
    SecretWatch *secrets = map_get(&clusters->secret_watches, namespace);
    if (secrets)
        return secrets;
    secrets = NEW(SecretWatch);
    map_put(&clusters->secret_watches, namespace, secrets);
    Collection collection = {&resource_secrets, namespace, NULL,
                             "type!=convoy.kumodo.io/inventory,type!=convoy.kumodo.io/part",
                             .metadata_only = true};
    secrets->watch = watch_start(controller->kube, &collection,
                                 &(WatchHandlers){.context = secrets, .on_object = on_secret});
    return secrets;
}

void cluster_secrets_follow(Cluster *cluster, const char *namespace, const char *name)
{
    cluster_secrets_unfollow(cluster);
    SecretWatch *secrets = watch_namespace(cluster->managed.controller, namespace);
    Followers *followers = map_get(&secrets->followers, name);
    if (!followers)
        map_put(&secrets->followers, name, followers = NEW(Followers));
    LIST_INSERT_HEAD(followers, cluster, secret_link);
    cluster->secrets = secrets;
    cluster->secret_name = xstrdup(name);
}

void cluster_secrets_unfollow(Cluster *cluster)
{
    if (!cluster->secrets)
        return;
    Map *by_name = &TAKE(cluster->secrets)->followers;
    AUTO_FREE char *name = TAKE(cluster->secret_name);
    LIST_REMOVE(cluster, secret_link);
    if (LIST_EMPTY((const Followers *)map_get(by_name, name)))
        free(map_remove(by_name, name));
}

static bool set_in_use(const Cluster *cluster, bool in_use, Err *err)
{
    const char *key = cluster->secret_key;
    if (!key || cluster->managed.foreign)
        return true;
    Kube *kube = cluster->managed.controller->kube;
    AUTO_JSON json_t *secret = NULL;
    return metadata_by_key(kube, &resource_secrets, key, &secret, err) &&
           secret_set_in_use(kube, secret, in_use, NULL, err);
}

bool cluster_secrets_hold(const Cluster *cluster, Err *err)
{
    return set_in_use(cluster, true, err);
}

bool cluster_secrets_release(const Cluster *cluster, Err *err)
{
    MAP_EACH (&cluster->managed.controller->clusters->objects, slot)
        if (slot->value != cluster &&
            str_eq(((const Cluster *)slot->value)->secret_key, cluster->secret_key))
            return true;
    return set_in_use(cluster, false, err);
}

static void secret_watch_free(SecretWatch *secrets)
{
    watch_stop(secrets->watch);
    map_free(&secrets->followers);
    free(secrets);
}

void cluster_secrets_stop(Clusters *clusters)
{
    MAP_FREE_VALUES(&clusters->secret_watches, secret_watch_free);
}
