/* How many may do something at once. When none has ended for a while, those inside are overdue and
 * stop counting, so that what hangs keeps nobody out. Mere load does not widen it, as under load
 * some still end. */
#pragma once

#include "base/time.h"

#include <stddef.h>

typedef struct {
    size_t usual, most; /* without and with those that are overdue */
    Millis patience;
    void (*on_stall)(void *context); /* runs outside any task, once more are overdue */
    void *context;

    size_t inside, overdue;
    unsigned stalls;
    struct event *timer; /* while any is inside */
} Width;

bool width_has_room(const Width *width);
/* Whether or not there is room. Pass the result to width_leave. */
unsigned width_enter(Width *width);
/* True if it was overdue. */
bool width_leave(Width *width, unsigned entry);
