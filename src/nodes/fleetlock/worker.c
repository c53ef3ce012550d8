/* The drain of one holder's Node. It goes on between the client's calls, which are minutes apart.
 */
#include "nodes/fleetlock/parts.h"

#include "base/log.h"
#include "io/loop.h"
#include "io/zones.h"
#include "nodes/cordon.h"

/* For what no watch reports: a window's end, an edited file, a lifted cordon. */
#define LONGEST_SLEEP (5 * SECOND)
/* However short --hold is, a call waits this long for one fresh look at the Node. */
#define ONE_LOOK (15 * SECOND)

static Gate run_stages(LockWorker *worker, const LockGroup *group)
{
    FleetLock *lock = worker->lock;
    const DrainRules *rules = &group->rules;
    Err err;
    AUTO_FREE char *owner = lock_cordon_owner(&lock->store, worker->group, worker->ticket);
    if (!node_cordon(lock->store.kube, worker->node, owner, &err))
        return gate_wait(REASON_CLUSTER_ERROR, NEVER, "%s", err.text);
    if (!worker->drain)
        worker->drain = drain_start(lock->drainer, worker->node, lock_worker_wake, worker);
    Gate gate = drain_await_pods(worker->drain, rules);
    if (gate.answer == GATE_GO && !worker->unlabelled) {
        gate = drain_remove_labels(worker->drain, rules);
        worker->unlabelled = gate.answer == GATE_GO;
    }
    if (gate.answer == GATE_GO)
        gate = drain_evict(worker->drain, rules);
    if (gate.answer != GATE_GO)
        return gate;
    if (!worker->volumes_until)
        worker->volumes_until = clock_now() + group->volume_timeout;
    return drain_await_volumes(worker->drain, rules, worker->volumes_until);
}

typedef struct {
    const char *ticket, *message;
    bool give_up;
    Millis rest;
} Verdict;

static void record(void *context, json_t *semaphore)
{
    const Verdict *verdict = context;
    json_t *holder = semaphore_holder(semaphore, "ticket", verdict->ticket);
    /* Once granted it may be rebooting, and only it or a person can say that this is over. */
    if (!holder_is(holder, HOLDER_DRAINING))
        return;
    if (verdict->give_up)
        semaphore_rest(semaphore, verdict->ticket, verdict->message, clock_now() + verdict->rest,
                       clock_now());
    else
        json_set_text(holder, "waitingFor", verdict->message);
}

/* Sets worker->over if the holder is no longer draining, and restores the Node if it is gone. */
static bool check_holder(LockWorker *worker, const json_t *semaphore)
{
    const json_t *holder = semaphore_holder(semaphore, "ticket", worker->ticket);
    Err err;
    if (!holder && !lock_restore_node(&worker->lock->store, worker->lock->drainer, worker->group,
                                      worker->ticket, worker->node, &err))
        log_warn("%s", err.text);
    worker->over = !holder_is(holder, HOLDER_DRAINING);
    return holder != NULL;
}

static Gate give_up(LockWorker *worker, Gate why, Millis rest)
{
    Err err;
    Verdict verdict = {worker->ticket, why.message, true, rest};
    AUTO_JSON json_t *semaphore =
        lock_change(&worker->lock->store, worker->group, record, &verdict, &err);
    if (semaphore && !check_holder(worker, semaphore))
        log_warn("group %s: %s gives its slot back: %s", worker->group, worker->node, why.message);
    return why;
}

static void tell(LockWorker *worker, const Gate *gate)
{
    /* Not for each Pod that ends. */
    bool same =
        str_eq(gate->reason, worker->gate.reason) && gate->answer == worker->gate.answer &&
        (str_eq(gate->reason, REASON_DRAINING) || str_eq(gate->message, worker->gate.message));
    if (same)
        return;
    const char *message =
        gate->answer == GATE_GO ? "drained; the client has to ask again" : gate->message;
    log_info("group %s: %s: %s", worker->group, worker->node, message);
    Err err;
    json_decref(lock_change(&worker->lock->store, worker->group, record,
                            &(Verdict){.ticket = worker->ticket, .message = message}, &err));
}

static Gate advance(LockWorker *worker, const json_t *semaphore)
{
    AUTO_JSON json_t *config = fleetlock_config(worker->lock);
    LockGroup group;
    bool known = lock_config_group(config, worker->group, &group);
    Gate open = semaphore_time_gate(semaphore, &group, zone_load, clock_now());
    if (open.answer != GATE_GO)
        return give_up(worker, open, 0);
    /* Another replica may have a newer file. */
    Gate gate =
        known ? run_stages(worker, &group)
              : gate_wait(REASON_UNKNOWN_GROUP, NEVER, "the server has no group %s", group.name);
    if (task_cancelled())
        return gate;
    if (gate.answer == GATE_STOP)
        return give_up(worker, gate, group.retry_after);
    Millis since = json_time(semaphore_holder(semaphore, "ticket", worker->ticket), "since");
    Millis deadline = since + group.drain_timeout;
    /* Late success is success, if the client is there to hear of it. */
    if (clock_now() >= deadline && !(gate.answer == GATE_GO && worker->listeners)) {
        Gate late =
            gate_stop(REASON_DRAIN_FAILED, "%s was not ready to reboot within %s: %s", worker->node,
                      duration_text(group.drain_timeout).text,
                      gate.answer == GATE_GO ? "its client did not ask again" : gate.message);
        return give_up(worker, late, group.retry_after);
    }
    if (known && (gate.answer != GATE_GO || !worker->listeners))
        tell(worker, &gate);
    if (clock_now() < deadline)
        gate.look_again = MIN(gate.look_again, deadline);
    return gate;
}

static Gate pass(LockWorker *worker)
{
    Err err;
    AUTO_JSON json_t *semaphore =
        lock_change(&worker->lock->store, worker->group, NULL, NULL, &err);
    if (!semaphore)
        return gate_wait(REASON_CLUSTER_ERROR, NEVER, "%s", err.text);
    const json_t *rest = json_find(json_at(semaphore, "resting"), "node", worker->node);
    if (!check_holder(worker, semaphore))
        return gate_stop(REASON_DRAIN_FAILED, "%s",
                         str_or(json_str(rest, "cause"), "its slot was freed during the drain"));
    return worker->over ? gate_go() : advance(worker, semaphore);
}

static void work(void *context)
{
    LockWorker *worker = context;
    while (!task_cancelled() && !worker->over) {
        worker->dirty = false;
        worker->begun++;
        worker->gate = pass(worker);
        worker->ended++;
        signal_notify(&worker->passed);
        if (!worker->dirty && !worker->over)
            signal_wait(&worker->woken, MIN(clock_until(worker->gate.look_again), LONGEST_SLEEP));
    }
    drain_free(TAKE(worker->drain));
    fleetlock_wake(worker->lock);
}

LockWorker *lock_worker_for(FleetLock *lock, const char *group, const json_t *holder)
{
    const char *ticket = json_text(holder, "ticket");
    LockWorker *worker = map_get(&lock->workers, ticket);
    if (worker)
        return worker;
    worker = NEW(LockWorker);
    *worker = (LockWorker){.lock = lock,
                           .group = xstrdup(group),
                           .ticket = xstrdup(ticket),
                           .node = xstrdup(json_text(holder, "node")),
                           .gate = gate_wait(REASON_CLUSTER_ERROR, NEVER, "no answer yet")};
    worker->task = task_start(work, worker);
    map_put(&lock->workers, ticket, worker);
    return worker;
}

void lock_worker_wake(void *context)
{
    LockWorker *worker = context;
    worker->dirty = true;
    signal_notify(&worker->woken);
}

Gate lock_worker_await(LockWorker *worker, Millis patience)
{
    uint64_t stale = worker->begun;
    Millis began_at = clock_steady();
    worker->listeners++;
    lock_worker_wake(worker);
    bool settled;
    for (;;) {
        settled = worker->ended > stale || (worker->over && worker->ended == worker->begun);
        Millis left = began_at + (settled ? patience : MAX(patience, ONE_LOOK)) - clock_steady();
        if ((settled && (worker->over || worker->gate.answer != GATE_WAIT)) || left <= 0 ||
            task_cancelled())
            break;
        signal_wait(&worker->passed, left);
    }
    worker->listeners--;
    return settled ? worker->gate
                   : gate_wait(REASON_CLUSTER_ERROR, NEVER, "the cluster is slow to answer");
}

void lock_worker_free(LockWorker *worker)
{
    task_stop(&worker->task);
    free(worker->group);
    free(worker->ticket);
    free(worker->node);
    free(worker);
}
