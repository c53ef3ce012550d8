/* What goes on between calls: the configuration, workers, Nodes that come back, and cordons whose
 * holders are gone. */
#include "nodes/fleetlock/parts.h"

#include "base/log.h"
#include "base/metrics.h"
#include "io/file.h"
#include "io/zones.h"
#include "nodes/cordon.h"
#include "nodes/spec.h"

#define CONFIG_LIMIT MIB
#define ROUND_EVERY (5 * SECOND)
#define LEAST_PAUSE 100

static Metric slots_metric = {"convoy_fleetlock_slots", "The slots of a group.", METRIC_GAUGE,
                              .labels = {"group"}};
static Metric holders_metric = {"convoy_fleetlock_holders", "The slots that are taken.",
                                METRIC_GAUGE, .labels = {"group", "state"}};
static Metric oldest_metric = {"convoy_fleetlock_oldest_holder_timestamp_seconds",
                               "When the oldest of a group's taken slots was taken.", METRIC_GAUGE,
                               .labels = {"group"}};
static Metric paused_metric = {"convoy_fleetlock_paused", "Whether a group is paused.",
                               METRIC_GAUGE, .labels = {"group"}};
static Metric valid_metric = {"convoy_fleetlock_config_valid",
                              "Whether the configuration file could last be read.",
                              .type = METRIC_GAUGE};

static bool load_config(FleetLock *lock, Err *err)
{
    const char *file = lock->settings.config_file;
    AUTO_BUF Buf text = {0};
    if (!file_read(file, CONFIG_LIMIT, &text, err))
        return false;
    if (lock->config && text.len == lock->config_text.len &&
        memcmp(buf_text(&text), buf_text(&lock->config_text), text.len) == 0)
        return true;
    json_t *config = lock_config_parse(file, &text, zone_load, err);
    if (!config)
        return false;
    json_decref(lock->config);
    lock->config = config;
    buf_resize(&lock->config_text, 0);
    buf_add(&lock->config_text, text.data, text.len);
    log_info("loaded %zu group%s from %s", json_object_size(config),
             str_plural(json_object_size(config)), file);
    fleetlock_wake(lock);
    return true;
}

json_t *fleetlock_config(FleetLock *lock)
{
    Err err;
    bool valid = !lock->settings.config_file || load_config(lock, &err);
    if (!valid && !str_eq(err.text, lock->config_fault))
        log_error("no slot is granted until this is mended: %s", err.text);
    message_format(lock->config_fault, "%s", valid ? "" : err.text);
    SERIES(valid_metric, NULL)->value = valid;
    return json_incref(lock->config);
}

void fleetlock_wake(void *context)
{
    FleetLock *lock = context;
    lock->dirty = true;
    signal_notify(&lock->changed);
}

json_t *fleetlock_nodes(FleetLock *lock, Err *err)
{
    static const char *const fields[] = {"metadata.annotations", "status.conditions",
                                         "status.nodeInfo.machineID", "status.nodeInfo.systemUUID",
                                         NULL};
    if (!lock->nodes)
        lock->nodes = informer_start(lock->store.kube, &(Collection){.resource = &resource_nodes},
                                     &(InformerOptions){lock, fleetlock_wake, .fields = fields});
    return informer_list(lock->nodes, err);
}

bool fleetlock_node_is_away(const json_t *nodes, const char *name)
{
    const json_t *node = name ? json_find(nodes, "metadata.name", name) : NULL;
    return node && !str_eq(json_str(json_condition(node, "Ready"), "status"), "True");
}

static void set_slots(void *group, json_t *semaphore)
{
    json_object_set_new(semaphore, "slots", json_integer(json_int(group, "slots", 0)));
}

/* So that the commands know every group. Once for each configuration, since replicas may differ. */
static bool announce(FleetLock *lock, json_t *config, Err *err)
{
    const char *name;
    json_t *group;
    bool all = true;
    json_object_foreach (config, name, group) {
        AUTO_JSON json_t *semaphore = lock_change(&lock->store, name, set_slots, group, err);
        /* A damaged record stops its own group only. */
        if (!semaphore && err->status)
            return false;
        all &= semaphore != NULL;
    }
    if (all) {
        json_decref(lock->announced);
        lock->announced = json_incref(config);
    }
    return true;
}

/* By group. */
static json_t *read_semaphores(FleetLock *lock, Err *err)
{
    AUTO_JSON json_t *leases = informer_list(lock->leases, err);
    json_t *semaphores = leases ? json_object() : NULL;
    for (size_t i = 0; i < json_array_size(leases); i++) {
        Err ignored;
        json_t *semaphore = lock_semaphore_of(json_array_get(leases, i), &ignored);
        if (semaphore)
            json_object_set_new(semaphores, json_text(semaphore, "group"), semaphore);
    }
    return semaphores;
}

static void measure(const json_t *config, json_t *semaphores)
{
    Metric *all[] = {&slots_metric, &holders_metric, &oldest_metric, &paused_metric};
    for (size_t i = 0; i < COUNT(all); i++)
        metric_clear(all[i]);
    const char *name;
    const json_t *semaphore, *holder;
    json_object_foreach (semaphores, name, semaphore) {
        LockGroup group;
        lock_config_group(config, name, &group);
        SERIES(slots_metric, name)->value = (double)group.slots;
        SERIES(paused_metric, name)->value = group.paused || json_at(semaphore, "paused");
        static const char *const states[] = {HOLDER_DRAINING, HOLDER_GRANTED, HOLDER_RETURNING};
        for (size_t i = 0; i < COUNT(states); i++)
            SERIES(holders_metric, name, states[i])->value = 0;
        size_t i;
        json_array_foreach (json_at(semaphore, "holders"), i, holder) {
            SERIES(holders_metric, name, json_text(holder, "state"))->value++;
            if (i == 0)
                SERIES(oldest_metric, name)->value = (double)json_time(holder, "since") / SECOND;
        }
    }
}

static void tend_holders(FleetLock *lock, const json_t *semaphore)
{
    const char *group = json_text(semaphore, "group");
    size_t i;
    const json_t *holder;
    json_array_foreach (json_at(semaphore, "holders"), i, holder) {
        const char *node = json_text(holder, "node");
        if (holder_is(holder, HOLDER_DRAINING))
            lock_worker_for(lock, group, holder);
        Err err;
        AUTO_JSON json_t *nodes =
            holder_is(holder, HOLDER_RETURNING) ? fleetlock_nodes(lock, &err) : NULL;
        if (!nodes || fleetlock_node_is_away(nodes, node))
            continue;
        if (lock_release(&lock->store, lock->drainer, group, holder, &err))
            log_info("group %s: %s is Ready again, and its slot is free", group, node);
        else
            log_warn("%s", err.text);
    }
}

/* Lifts the cordons of tickets that are gone, which a kill or a deleted Lease leaves behind. */
static void sweep(FleetLock *lock, const json_t *node, const json_t *semaphores)
{
    AUTO_FREE char *owners = xstrdup(json_annotation(node, ANNOTATION_CORDONED_BY));
    AUTO_FREE char *prefix = owners ? xasprintf("fleetlock/%s/", lock->store.namespace) : NULL;
    for (char *rest = owners, *owner; (owner = strsep(&rest, ","));) {
        char *ticket = str_starts(owner, prefix) ? owner + strlen(prefix) : NULL;
        const char *group = strsep(&ticket, "/");
        if (!ticket || !lock_group_name_is_valid(group) ||
            semaphore_holder(json_object_get(semaphores, group), "ticket", ticket))
            continue;
        /* The watch may lag behind the cordon. */
        Err err;
        AUTO_JSON json_t *fresh = lock_change(&lock->store, group, NULL, NULL, &err);
        if (fresh && !semaphore_holder(fresh, "ticket", ticket) &&
            !lock_restore_node(&lock->store, lock->drainer, group, ticket,
                               json_text(node, "metadata.name"), &err))
            log_warn("%s", err.text);
    }
}

static bool any_group_drains(json_t *config)
{
    const char *name;
    const json_t *ignored;
    LockGroup group;
    json_object_foreach (config, name, ignored)
        if (lock_config_group(config, name, &group) && group.drain)
            return true;
    return false;
}

static void tend_workers(FleetLock *lock, const json_t *semaphores)
{
    Map done = {0};
    MAP_EACH (&lock->workers, entry) {
        LockWorker *worker = entry->value;
        const json_t *semaphore = json_object_get(semaphores, worker->group);
        if (task_done(worker->task) && worker->listeners == 0) {
            map_put(&done, entry->key, worker);
            map_remove(&lock->workers, entry->key);
        } else if (json_at(semaphore, "paused") ||
                   !holder_is(semaphore_holder(semaphore, "ticket", worker->ticket),
                              HOLDER_DRAINING)) {
            lock_worker_wake(worker);
        }
    }
    MAP_FREE_VALUES(&done, lock_worker_free);
}

static bool make_round(FleetLock *lock, Err *err)
{
    AUTO_JSON json_t *config = fleetlock_config(lock);
    if (config != lock->announced && !announce(lock, config, err))
        return false;
    AUTO_JSON json_t *semaphores = read_semaphores(lock, err);
    if (!semaphores)
        return false;
    measure(config, semaphores);
    tend_workers(lock, semaphores);
    const char *name;
    const json_t *semaphore;
    json_object_foreach (semaphores, name, semaphore)
        tend_holders(lock, semaphore);
    AUTO_JSON json_t *nodes =
        lock->nodes || any_group_drains(config) ? fleetlock_nodes(lock, err) : json_array();
    for (size_t i = 0; i < json_array_size(nodes); i++)
        sweep(lock, json_array_get(nodes, i), semaphores);
    return nodes != NULL;
}

static void keep(void *context)
{
    FleetLock *lock = context;
    do {
        lock->dirty = false;
        Err err;
        bool ok = make_round(lock, &err);
        if (!ok && !task_cancelled() && !str_eq(err.text, lock->unready))
            log_warn("not ready: %s", err.text);
        message_format(lock->unready, "%s", ok ? "" : err.text);
        if (!lock->dirty)
            signal_wait(&lock->changed, ROUND_EVERY);
    } while (task_sleep(LEAST_PAUSE));
}

FleetLock *fleetlock_start(Kube *kube, const FleetLockSettings *settings, Err *err)
{
    static const char *const fields[] = {"metadata.annotations", NULL};
    FleetLock *lock = NEW(FleetLock);
    lock->settings = *settings;
    lock->store = (LockStore){.kube = kube, .namespace = settings->namespace};
    if (!settings->config_file) {
        lock->config = lock_config_default(settings->slots);
    } else if (!load_config(lock, err)) {
        free(lock);
        return NULL;
    }
    message_format(lock->unready, "the Leases have not been read yet");
    lock->drainer = drainer_new(kube);
    Collection leases = lock_leases(&lock->store);
    lock->leases =
        informer_start(kube, &leases, &(InformerOptions){lock, fleetlock_wake, .fields = fields});
    lock->keeper = task_start(keep, lock);
    return lock;
}

void fleetlock_stop(FleetLock *lock)
{
    task_stop(&lock->keeper);
    informer_stop(lock->leases);
    MAP_FREE_VALUES(&lock->workers, lock_worker_free);
    informer_stop(lock->nodes);
    drainer_free(lock->drainer);
    json_decref(lock->config);
    json_decref(lock->announced);
    buf_free(&lock->config_text);
    free(lock);
}

const char *fleetlock_why_not_ready(const FleetLock *lock)
{
    return str_or(lock->unready, NULL);
}
