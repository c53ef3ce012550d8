#include "control/cluster/connection.h"

#include "io/width.h"

/* Watches get a bookmark each minute, so a healthy idle connection is never probed. */
#define REMOTE_PROBE_AFTER (75 * SECOND)
#define LANE_STALLED_AFTER (3 * SECOND)
/* More would only make each step slower, and cost memory. */
enum { OWN_WIDTH = 16, REMOTE_WIDTH = 8, MOST_OVERDUE_IN_LANE = 8 };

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
    Rota line;
    Map lanes; /* by name; those that have a Release inside */
};

typedef struct Lane {
    Connection *connection;
    char *name;
    Width width;
    size_t aside; /* how many places it has given up */
    Reconciler *releases;
    json_t *turned_away; /* has their keys */
} Lane;

static Connection *connection_new(Kube *kube, Target *target, size_t width)
{
    Connection *connection = NEW(Connection);
    *connection = (Connection){.users = 1,
                               .kube = kube,
                               .remote = target->remote != NULL,
                               .target = target,
                               .width = width};
    rota_init(&connection->line);
    return connection;
}

Connection *connection_to_own_cluster(Kube *kube, LiveMode mode)
{
    return connection_new(kube, target_new(kube, mode), OWN_WIDTH);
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
    map_free(&connection->lanes);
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
    Turn *next = (Turn *)rota_take(&connection->line);
    if (!next)
        return;
    next->called = true;
    tracked_wake(next->release);
}

static void turn_end(Turn *turn)
{
    if (turn->connection)
        rota_remove(&turn->connection->line, &turn->entry);
    turn->called = false;
    connection_unref(TAKE(turn->connection));
}

bool turn_is_waiting(const Turn *turn)
{
    return turn->connection && !turn->called;
}

void turn_give_up(Turn *turn)
{
    if (turn->called)
        call_next(turn->connection);
    turn_end(turn);
}

bool connection_enter(Connection *connection, Tracked *release, const char *source, Turn *turn)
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
        rota_put_back(&connection->line, source, &turn->entry);
    } else if (!turn->connection) {
        *turn = (Turn){.connection = connection_ref(connection), .release = release};
        rota_add(&connection->line, source, &turn->entry);
    }
    return false;
}

void connection_leave(Connection *connection)
{
    if (--connection->inside < connection->width)
        call_next(connection);
}

static void step_aside(void *context)
{
    Lane *lane = context;
    for (; lane->aside < lane->width.overdue; lane->aside++)
        connection_leave(lane->connection);
}

bool rendering_begin(Connection *connection, const char *name, Tracked *release, Rendering *out)
{
    Lane *lane = map_get(&connection->lanes, name);
    if (!lane) {
        lane = NEW(Lane);
        *lane = (Lane){connection, xstrdup(name), .releases = release->reconciler,
                       .width = {.patience = LANE_STALLED_AFTER, step_aside, lane}};
        map_put(&connection->lanes, name, lane);
    }
    if (lane->aside >= MOST_OVERDUE_IN_LANE) {
        lane->turned_away = lane->turned_away ?: json_object();
        json_object_set_new(lane->turned_away, release->key, json_true());
        return false;
    }
    *out = (Rendering){lane, width_enter(&lane->width)};
    return true;
}

static void call_back(Lane *lane)
{
    AUTO_JSON json_t *keys = TAKE(lane->turned_away);
    const char *key;
    json_t *unused;
    json_object_foreach (keys, key, unused) {
        Tracked *release = map_get(&lane->releases->objects, key);
        if (release)
            tracked_wake(release);
    }
}

void rendering_end(Rendering *rendering)
{
    Lane *lane = TAKE(rendering->lane);
    /* It goes on at once, even over the width, as it holds a render that is ready. */
    if (width_leave(&lane->width, rendering->entry)) {
        lane->aside--;
        lane->connection->inside++;
    }
    if (lane->aside < MOST_OVERDUE_IN_LANE)
        call_back(lane);
    if (lane->width.inside > 0)
        return;
    map_remove(&lane->connection->lanes, lane->name);
    free(lane->name);
    free(lane);
}
