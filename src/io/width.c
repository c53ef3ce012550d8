#include "io/width.h"

#include "io/loop.h"

#include <event2/event.h>

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    Width *width = context;
    width->overdue = width->inside;
    width->stalls++;
    width->on_stall(width->context);
}

bool width_has_room(const Width *width)
{
    return width->inside - width->overdue < width->usual && width->inside < width->most;
}

unsigned width_enter(Width *width)
{
    if (width->inside == 0)
        width->timer = evtimer_new(loop_base(), on_timer, width);
    if (width->inside++ == width->overdue)
        loop_set_timer(width->timer, width->patience);
    return width->stalls;
}

bool width_leave(Width *width, unsigned entry)
{
    bool was_overdue = entry != width->stalls;
    width->overdue -= was_overdue;
    if (--width->inside == 0)
        event_free(TAKE(width->timer));
    else if (width->inside == width->overdue)
        evtimer_del(width->timer);
    else
        loop_set_timer(width->timer, width->patience);
    return was_overdue;
}
