#include "io/fence.h"

#include "io/loop.h"

static Millis fenced_from = NEVER;

void fence_set(Millis from)
{
    fenced_from = from;
}

bool fence_allows(Err *err)
{
    return clock_steady() < fenced_from ||
           err_set(err, "this replica holds no Lease, and may not write");
}
