#include "control/cluster/connection.h"

#include "io/limit.h"

/* Watches get a bookmark each minute, so a healthy idle connection is never probed. */
#define REMOTE_PROBE_AFTER (75 * SECOND)
#define LANE_STALLED_AFTER (3 * SECOND)
/* More would only make each step slower, and cost memory. */
enum { OWN_SLOTS = 16, REMOTE_SLOTS = 8, MOST_OVERDUE_IN_LANE = 8 };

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
    size_t inside, slots;
    FairQueue waiting;
    Map lanes; /* by name; those that have a Release inside */
};

typedef struct Lane {
    Connection *connection;
    char *name;
    ConcurrencyLimit limit;
    size_t aside; /* how many slots it has given up */
    Reconciler *releases;
    json_t *turned_away; /* has their keys */
} Lane;

static Connection *connection_new(Kube *kube, Target *target, size_t slots)
{
    Connection *connection = NEW(Connection);
    *connection = (Connection){.users = 1,
                               .kube = kube,
                               .remote = target->remote != NULL,
                               .target = target,
                               .slots = slots};
    fair_queue_init(&connection->waiting);
    return connection;
}

Connection *connection_to_own_cluster(Kube *kube, LiveMode mode)
{
    return connection_new(kube, target_new(kube, mode), OWN_SLOTS);
}

Connection *connection_to_remote_cluster(const char *name, KubeConfig *config, Kube *store,
                                         LiveMode mode)
{
    config->probe_after = REMOTE_PROBE_AFTER;
    Kube *kube = kube_new(config);
    return connection_new(kube, target_new_remote(name, kube, store, mode), REMOTE_SLOTS);
}

Connection *connection_ref(Connection *connection)
{
    connection->users++;
    return connection;
}

void connection_unref(Connection *connection)
{
    MAY_WAIT();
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
    MAY_WAIT();
    Tenant *tenant = user ? map_get(&connection->tenants, user) : NULL;
    if (!tenant || --tenant->users > 0)
        return;
    map_remove(&connection->tenants, user);
    target_free(tenant->target);
    free(tenant);
}

static void call_next(Connection *connection)
{
    SlotRequest *next = (SlotRequest *)fair_queue_take(&connection->waiting);
    if (!next)
        return;
    next->called = true;
    managed_wake(next->release);
}

static void slot_request_end(SlotRequest *request)
{
    if (request->connection)
        fair_queue_remove(&request->connection->waiting, &request->entry);
    request->called = false;
    connection_unref(TAKE(request->connection));
}

bool slot_request_is_waiting(const SlotRequest *request)
{
    return request->connection && !request->called;
}

void slot_request_cancel(SlotRequest *request)
{
    if (request->called)
        call_next(request->connection);
    slot_request_end(request);
}

bool connection_enter(Connection *connection, Managed *release, const char *source,
                      SlotRequest *request)
{
    if (request->connection != connection)
        slot_request_cancel(request);
    if (connection->inside < connection->slots) {
        connection->inside++;
        slot_request_end(request);
        return true;
    }
    if (request->called) {
        /* Another has taken its slot, so it gets the next. */
        request->called = false;
        fair_queue_put_back(&connection->waiting, source, &request->entry);
    } else if (!request->connection) {
        *request = (SlotRequest){.connection = connection_ref(connection), .release = release};
        fair_queue_add(&connection->waiting, source, &request->entry);
    }
    return false;
}

void connection_leave(Connection *connection)
{
    if (--connection->inside < connection->slots)
        call_next(connection);
}

static void step_aside(void *context)
{
    Lane *lane = context;
    for (; lane->aside < lane->limit.overdue; lane->aside++)
        connection_leave(lane->connection);
}

bool rendering_begin(Connection *connection, const char *name, Managed *release, Rendering *out)
{
    Lane *lane = map_get(&connection->lanes, name);
    if (!lane) {
        lane = NEW(Lane);
        *lane = (Lane){connection, xstrdup(name), .releases = release->reconciler,
                       .limit = {.patience = LANE_STALLED_AFTER, step_aside, lane}};
        map_put(&connection->lanes, name, lane);
    }
    if (lane->aside >= MOST_OVERDUE_IN_LANE) {
        lane->turned_away = lane->turned_away ?: json_object();
        json_object_set_new(lane->turned_away, release->key, json_true());
        return false;
    }
    *out = (Rendering){lane, limit_enter(&lane->limit)};
    return true;
}

static void call_back(Lane *lane)
{
    AUTO_JSON json_t *keys = TAKE(lane->turned_away);
    const char *key;
    json_t *unused;
    json_object_foreach (keys, key, unused) {
        Managed *release = map_get(&lane->releases->objects, key);
        if (release)
            managed_wake(release);
    }
}

void rendering_end(Rendering *rendering)
{
    Lane *lane = TAKE(rendering->lane);
    /* It goes on at once, even over the limit, as it holds a render that is ready. */
    if (limit_leave(&lane->limit, rendering->entry)) {
        lane->aside--;
        lane->connection->inside++;
    }
    if (lane->aside < MOST_OVERDUE_IN_LANE)
        call_back(lane);
    if (lane->limit.inside > 0)
        return;
    map_remove(&lane->connection->lanes, lane->name);
    free(lane->name);
    free(lane);
}
