#include "sync/engine.h"

#include "io/loop.h"

/* Drift that comes back later than this after a repair is new drift, not a fight. */
#define FIGHT_WINDOW (10 * SECOND)
enum { FREE_REPAIRS = 20 };

static Millis repair_delay(unsigned repairs)
{
    return repairs < FREE_REPAIRS ? 0 : MIN(SECOND << MIN(repairs - FREE_REPAIRS, 16), 5 * MINUTE);
}

void repair_count(Item *item)
{
    Repairs *repairs = &item->repairs;
    Millis now = clock_now();
    bool fight = now - repairs->last_at < repair_delay(repairs->count) + FIGHT_WINDOW;
    repairs->count = fight ? repairs->count + 1 : 1;
    repairs->last_at = now;
}

Millis repair_held_until(const Item *item, ObjectState state)
{
    Millis until = item->repairs.last_at + repair_delay(item->repairs.count);
    bool drift = state == STATE_DRIFTED || state == STATE_MISSING;
    return drift && until > clock_now() ? until : 0;
}

Gate held_repair_gate(const Sync *sync)
{
    for (size_t i = 0; i < sync->all.count; i++) {
        const Item *item = &sync->all.items[i];
        Millis until = item->repairs.count ? repair_held_until(item, item_state(sync, item)) : 0;
        if (until)
            return gate_wait(REASON_DRIFTED, until,
                             "something keeps changing %s, so repairs are slowed; leave the "
                             "field that it sets out of the manifest",
                             object_name(item->id).text);
    }
    return gate_go();
}
