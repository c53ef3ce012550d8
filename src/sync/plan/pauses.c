/* Paused time counts toward none of a run's limits. */
#include "sync/plan/plan.h"

enum { MOST_PAUSES = 32 };

bool plan_note_pause(Run *run, bool paused, Millis now)
{
    PauseRecord *last = run->pause_count ? &run->pauses[run->pause_count - 1] : NULL;
    bool has_limits =
        run->state == RUN_APPLIED ? run->assessed && !run->healthy_at : run->state != RUN_NONE;
    if (last && !last->to && !paused)
        last->to = MAX(now, last->from);
    else if (!paused || !has_limits || (last && !last->to))
        return false;
    else if (last && run->pause_count >= MOST_PAUSES)
        last->to = 0; /* the time between the two counts as paused too */
    else
        *ARRAY_PUSH(run->pauses, run->pause_count) = (PauseRecord){now, 0};
    return true;
}

Millis plan_deadline(const Run *run, Millis start, Millis limit)
{
    Millis deadline = limit == NEVER ? NEVER : start + limit;
    for (size_t i = 0; i < run->pause_count && deadline != NEVER && run->pauses[i].from < deadline;
         i++) {
        const PauseRecord *pause = &run->pauses[i];
        deadline = pause->to ? deadline + MAX(pause->to - MAX(pause->from, start), 0) : NEVER;
    }
    return deadline;
}
