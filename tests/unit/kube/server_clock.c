#include "unit.h"

#include "kube/reply.h"

/* The steady clock stands at 0 when each request is sent, so an offset is the time then. */
#define NOON (12 * HOUR)

typedef struct {
    const char *name;
    Millis before, date, lasted, after;
} Case;

static const Case cases[] = {
    {"a right clock keeps its fraction", NOON + 700, NOON, 20, NOON + 700},
    {"the second may turn during the request", NOON - 10, NOON, 20, NOON - 10},
    {"a replica that is a little behind is no reason to go back", NOON + 1900, NOON, 20,
     NOON + 1900},
    {"nor one that is a little ahead to go forward", NOON - 900, NOON, 20, NOON - 900},
    {"a watch's date is as old as the watch", NOON + 300, NOON, 9 * MINUTE, NOON + 300},
    {"a slow reply's date may be as late as its end", NOON, NOON + 40 * SECOND, 41 * SECOND, NOON},
    {"a clock that is ahead goes back", NOON + 2 * HOUR, NOON, 20, NOON + SECOND},
    {"a clock that is behind goes forward", NOON - 2 * HOUR, NOON, 20, NOON - 20},
    {"a few seconds count", NOON + 3 * SECOND, NOON, 20, NOON + SECOND},
};

static void check(void **state)
{
    const Case *c = *state;
    assert_int_equal(server_clock_offset(c->before, c->date, 0, c->lasted), c->after);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
