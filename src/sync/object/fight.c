#include "sync/object/fight.h"

#include "sync/object/fields.h"

#define PERSON_WINDOW (90 * SECOND)
/* Longer than the usual periods at which controllers look again. */
#define CONTROLLER_WINDOW (15 * MINUTE)
#define SHORTEST_HOLD (5 * SECOND)
#define LONGEST_HOLD (60 * MINUTE)

bool fight_goes_on(const Fight *fight, const char *writer, Millis now)
{
    Millis window = manager_is_person(writer) ? PERSON_WINDOW : CONTROLLER_WINDOW;
    return fight->rounds > 0 && (fight->held_until || now - fight->repaired_at < window);
}

static unsigned free_rounds(const char *writer, Millis gap)
{
    /* Who only removes a field leaves no name. Quick rounds are soon over, so we can be surer. */
    return manager_is_person(writer) ? 20 : !writer ? 6 : gap < SHORTEST_HOLD ? 5 : 3;
}

Millis fight_hold(const Fight *fight, const char *writer, Millis now)
{
    if (fight->held_until)
        return now < fight->held_until ? fight->held_until : 0;
    Millis gap = now - fight->repaired_at;
    if (!fight_goes_on(fight, writer, now) || fight->rounds < free_rounds(writer, gap))
        return 0;
    return now + MIN(MAX(SHORTEST_HOLD, 4 * gap) << MIN(fight->holds, 16), LONGEST_HOLD);
}
