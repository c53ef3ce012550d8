#include "control/connection.h"

/* Watches get a bookmark each minute, so a healthy idle connection is never probed. */
#define REMOTE_PROBE_AFTER (75 * SECOND)
enum { REMOTE_WIDTH = 8 };

typedef struct {
    Target *target;
    size_t users;
} Tenant;

struct Connection {
    size_t users;
    Kube *kube;
    bool remote;
    Target *target;
    Map tenants; /* by user */
    size_t inside, width;
    TAILQ_HEAD(, Turn) line;
};

static Connection *connection_new(Kube *kube, Target *target, size_t width)
{
    Connection *connection = NEW(Connection);
    *connection = (Connection){.users = 1,
                               .kube = kube,
                               .remote = target->remote != NULL,
                               .target = target,
                               .width = width};
    TAILQ_INIT(&connection->line);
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

void connection_unref(Connection *connection)
{
    if (!connection || --connection->users > 0)
        return;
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

static void call_next(Connection *connection)
{
    Turn *next = TAILQ_FIRST(&connection->line);
    if (!next)
        return;
    TAILQ_REMOVE(&connection->line, next, link);
    next->called = true;
    tracked_wake(next->release);
}

static void turn_end(Turn *turn)
{
    if (turn->connection && !turn->called)
        TAILQ_REMOVE(&turn->connection->line, turn, link);
    turn->called = false;
    connection_unref(TAKE(turn->connection));
}

void turn_give_up(Turn *turn)
{
    if (turn->called)
        call_next(turn->connection);
    turn_end(turn);
}

bool connection_enter(Connection *connection, Tracked *release, Turn *turn)
{
    if (turn->connection != connection)
        turn_give_up(turn);
    if (connection->inside < connection->width) {
        connection->inside++;
        turn_end(turn);
        return true;
    }
    if (turn->called) {
        /* Another has taken its place, so it gets the next. */
        turn->called = false;
        TAILQ_INSERT_HEAD(&connection->line, turn, link);
    } else if (!turn->connection) {
        *turn = (Turn){.connection = connection_ref(connection), .release = release};
        TAILQ_INSERT_TAIL(&connection->line, turn, link);
    }
    return false;
}

void connection_leave(Connection *connection)
{
    connection->inside--;
    call_next(connection);
}
