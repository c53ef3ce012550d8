#include "io/limit.h"

#include "io/loop.h"

#include <event2/event.h>

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    ConcurrencyLimit *limit = context;
    limit->overdue = limit->inside;
    limit->stalls++;
    limit->on_stall(limit->context);
}

bool limit_has_slot(const ConcurrencyLimit *limit)
{
    return limit->inside - limit->overdue < limit->usual && limit->inside < limit->most;
}

unsigned limit_enter(ConcurrencyLimit *limit)
{
    if (limit->inside == 0)
        limit->timer = evtimer_new(loop_base(), on_timer, limit);
    if (limit->inside++ == limit->overdue)
        loop_set_timer(limit->timer, limit->patience);
    return limit->stalls;
}

bool limit_leave(ConcurrencyLimit *limit, unsigned entry)
{
    bool was_overdue = entry != limit->stalls;
    limit->overdue -= was_overdue;
    if (--limit->inside == 0)
        event_free(TAKE(limit->timer));
    else if (limit->inside == limit->overdue)
        evtimer_del(limit->timer);
    else
        loop_set_timer(limit->timer, limit->patience);
    return was_overdue;
}
