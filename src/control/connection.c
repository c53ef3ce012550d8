#include "control/connection.h"

/* Watches get a bookmark each minute, so a healthy idle connection is never probed. */
#define REMOTE_PROBE_AFTER (75 * SECOND)
enum { REMOTE_WIDTH = 8 };

typedef struct {
    Target *target;
    size_t users;
} Tenant;

typedef struct Waiting {
    STAILQ_ENTRY(Waiting) link;
    char key[];
} Waiting;

struct Connection {
    size_t users;
    Kube *kube;
    bool remote;
    Target *target;
    Map tenants; /* by user */
    size_t inside, width;
    const Map *releases;
    STAILQ_HEAD(, Waiting) line;
    Map in_line;
};

static Connection *connection_new(Kube *kube, Target *target, size_t width)
{
    Connection *connection = NEW(Connection);
    *connection = (Connection){.users = 1,
                               .kube = kube,
                               .remote = target->remote != NULL,
                               .target = target,
                               .width = width};
    STAILQ_INIT(&connection->line);
    return connection;
}

Connection *connection_to_own_cluster(Kube *kube, LiveMode mode)
{
    return connection_new(kube, target_new(kube, mode), KUBE_WINDOW);
}

Connection *connection_to_remote_cluster(const char *name, KubeConfig *config, Kube *store)
{
    config->probe_after = REMOTE_PROBE_AFTER;
    Kube *kube = kube_new(config);
    return connection_new(kube, target_new_remote(name, kube, store), REMOTE_WIDTH);
}

Connection *connection_ref(Connection *connection)
{
    connection->users++;
    return connection;
}

static char *next_in_line(Connection *connection)
{
    AUTO_FREE Waiting *first = STAILQ_FIRST(&connection->line);
    if (!first)
        return NULL;
    STAILQ_REMOVE_HEAD(&connection->line, link);
    map_remove(&connection->in_line, first->key);
    return xstrdup(first->key);
}

void connection_unref(Connection *connection)
{
    if (!connection || --connection->users > 0)
        return;
    while (!STAILQ_EMPTY(&connection->line))
        free(next_in_line(connection));
    map_free(&connection->in_line);
    map_free(&connection->tenants);
    target_free(connection->target);
    if (connection->remote)
        kube_free(connection->kube);
    free(connection);
}

Kube *connection_kube(const Connection *connection)
{
    return connection->kube;
}

Target *connection_acquire_target(Connection *connection, const char *user)
{
    if (!user)
        return connection->target;
    Tenant *tenant = map_get(&connection->tenants, user);
    if (!tenant) {
        tenant = NEW(Tenant);
        tenant->target = target_new_as(connection->target, user);
        map_put(&connection->tenants, user, tenant);
    }
    tenant->users++;
    return tenant->target;
}

void connection_release_target(Connection *connection, const char *user)
{
    Tenant *tenant = user ? map_get(&connection->tenants, user) : NULL;
    if (!tenant || --tenant->users > 0)
        return;
    map_remove(&connection->tenants, user);
    target_free(tenant->target);
    free(tenant);
}

bool connection_enter(Connection *connection, Tracked *release)
{
    if (connection->inside < connection->width) {
        connection->inside++;
        return true;
    }
    connection->releases = &release->reconciler->objects;
    if (!map_put(&connection->in_line, release->key, connection)) {
        size_t size = strlen(release->key) + 1;
        Waiting *waiting = xcalloc(1, sizeof *waiting + size);
        memcpy(waiting->key, release->key, size);
        STAILQ_INSERT_TAIL(&connection->line, waiting, link);
    }
    return false;
}

void connection_pass_turn(Connection *connection)
{
    /* One that is at work now would not take the free place. */
    for (bool passed = false; !passed && !STAILQ_EMPTY(&connection->line);) {
        AUTO_FREE char *key = next_in_line(connection);
        Tracked *release = map_get(connection->releases, key);
        passed = release && !release->job.running;
        if (release)
            tracked_wake(release);
    }
}

void connection_leave(Connection *connection)
{
    connection->inside--;
    connection_pass_turn(connection);
}
