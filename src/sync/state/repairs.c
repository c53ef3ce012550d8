#include "sync/state/engine.h"

#include "io/loop.h"
#include "sync/object/field_set.h"
#include "sync/object/fields.h"

/* Whatever fight.h makes of its fields, an object is not repaired without end: it may be deleted
 * each time. Drift that comes back later than this is new drift. */
#define FIGHT_WINDOW (10 * SECOND)
enum { FREE_REPAIRS = 20 };

static Millis repair_delay(unsigned repairs)
{
    return repairs < FREE_REPAIRS ? 0 : MIN(SECOND << MIN(repairs - FREE_REPAIRS, 16), 5 * MINUTE);
}

static Repairs *repairs_of(Item *item)
{
    return item->repairs ?: (item->repairs = NEW(Repairs));
}

void repair_count(Item *item)
{
    Repairs *repairs = repairs_of(item);
    Millis now = clock_now();
    bool fight = now - repairs->last_at < repair_delay(repairs->count) + FIGHT_WINDOW;
    repairs->count = fight ? repairs->count + 1 : 1;
    repairs->last_at = now;
}

void repairs_free(Repairs *repairs)
{
    if (!repairs)
        return;
    json_decref(repairs->contested);
    free(repairs->writer);
    free(repairs);
}

void repair_clear(Repair *repair)
{
    json_decref(repair->before);
    json_decref(repair->left);
}

/* what is the object's name, or "" where that has been said. */
static void describe_fight(const Repairs *repairs, const char *what, char out[MESSAGE_SIZE])
{
    AUTO_FREE char *fields = field_set_describe(repairs->contested);
    message_format(out,
                   "%s keeps changing %s%s%s, so repairs are slowed; stop that writer, or leave "
                   "the field out of the manifest",
                   str_or(repairs->writer, "something"), fields, *fields && *what ? " of " : "",
                   what);
}

bool repair_begin(Sync *sync, Item *item, Repair *repair, Err *err)
{
    if (!item->repairing || !item_live(item))
        return true;
    Repairs *repairs = repairs_of(item);
    Fight *fight = &repairs->fight;
    if (!fight_goes_on(fight, NULL, clock_now()))
        return true;
    if (!item_read(sync, item, ACCEPT_METADATA, &repair->before, err))
        return false;
    AUTO_JSON json_t *lost = field_set_minus(repairs->contested, fields_of_ours(repair->before));
    if (!lost || !repair->before)
        return true;
    const char *writer = fields_other_owner(repair->before, lost);
    Millis until = fight_hold(fight, writer, clock_now());
    if (!until)
        return true;
    repair->left = TAKE(lost);
    if (fight->held_until)
        return true;
    fight->held_until = until;
    fight->holds++;
    str_assign(&repairs->writer, writer);
    char note[MESSAGE_SIZE];
    describe_fight(repairs, "", note);
    sync_tell(sync, CHANGE_WARNING, item->id, item->rule.number, note);
    return true;
}

bool repair_end(Sync *sync, Item *item, const Repair *repair, const json_t *result)
{
    Repairs *repairs = repairs_of(item);
    AUTO_JSON json_t *regained =
        repair->before ? field_set_minus(fields_of_ours(result), fields_of_ours(repair->before))
                       : NULL;
    if (repair->left) {
        /* It stays on record as drifted, so that no restart forgets the field. */
        repairs->tolerated = fields_fingerprint(result);
        record_find(sync_record(sync), item->id)->fields = FINGERPRINT_OF_DRIFT;
        return regained != NULL;
    }
    AUTO_JSON json_t *again =
        repairs->contested ? field_set_common(repairs->contested, regained) : json_incref(regained);
    const char *writer = fields_other_owner(repair->before, again ? again : regained);
    Millis now = clock_now();
    Fight *fight = &repairs->fight;
    *fight = again && fight_goes_on(fight, writer, now)
                 ? (Fight){fight->rounds + 1, fight->holds, .repaired_at = now}
                 : (Fight){.rounds = 1, .repaired_at = now};
    json_decref(repairs->contested);
    repairs->contested = json_incref(again ? again : regained);
    str_assign(&repairs->writer, writer);
    return true;
}

Millis repair_held_until(const Item *item, ObjectState state)
{
    const Repairs *repairs = item->repairs;
    if (!repairs || (state != STATE_DRIFTED && state != STATE_MISSING))
        return 0;
    Millis until = repairs->last_at + repair_delay(repairs->count);
    const LiveObject *live = item_live(item);
    if (live && digest_eq(&live->fields, &repairs->tolerated))
        until = MAX(until, repairs->fight.held_until);
    return until > clock_now() ? until : 0;
}

Gate held_repair_gate(const Sync *sync)
{
    Gate gate = gate_go();
    for (size_t i = 0; i < sync->all.count; i++) {
        const Item *item = &sync->all.items[i];
        Millis until = item->repairs ? repair_held_until(item, item_state(sync, item)) : 0;
        if (!until || (gate.answer != GATE_GO && gate.look_again <= until))
            continue;
        char message[MESSAGE_SIZE];
        describe_fight(item->repairs, object_name(item->id).text, message);
        gate = gate_wait(REASON_DRIFTED, until, "%s", message);
    }
    return gate;
}
