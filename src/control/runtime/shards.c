#include "control/runtime/shards.h"

#include "io/loop.h"

#include <event2/event.h>

bool controller_holds(const Controller *controller, size_t shard)
{
    return controller->shard_count == 0 || (shard != NO_SHARD && controller->held & SHARD(shard));
}

bool controller_stands_by(const Controller *controller)
{
    return controller->shard_count > 0 && !controller->held;
}

static void shards_reassign(Controller *controller)
{
    KINDS_EACH (controller, kind)
        reconciler_reassign(kind);
}

static void on_move(evutil_socket_t fd, short what, void *controller)
{
    (void)fd, (void)what;
    shards_reassign(controller);
}

void shards_note_move(Controller *controller)
{
    if (controller->move_timer && !evtimer_pending(controller->move_timer, NULL))
        loop_set_timer(controller->move_timer, 0);
}

void shards_hold(void *context, ShardSet shards)
{
    Controller *controller = context;
    controller->held = shards;
    shards_reassign(controller);
    if (controller->leading && !(shards & SHARD(0)))
        task_cancel(controller->leading);
    signal_notify(&controller->held_changed);
}

static bool is_winding_down(void *context)
{
    Controller *controller = context;
    KINDS_EACH (controller, kind)
        if (queue_is_cancelling(kind->queue))
            return true;
    return controller->leading && !controller_holds(controller, 0);
}

bool shards_are_settled(Controller *controller)
{
    return !evtimer_pending(controller->move_timer, NULL) && !is_winding_down(controller);
}

bool shards_open(Controller *controller, const LeaseOptions *options, Err *err)
{
    if (controller->shard_count == 0)
        return true;
    controller->move_timer = evtimer_new(loop_base(), on_move, controller);
    controller->leases = leases_open(
        controller->kube, options, &(LeaseHandlers){controller, shards_hold, is_winding_down}, err);
    return controller->leases != NULL;
}

void shards_close(Controller *controller)
{
    leases_close(TAKE(controller->leases));
    if (controller->move_timer)
        event_free(TAKE(controller->move_timer));
}
