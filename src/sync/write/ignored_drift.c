/* A fingerprint shows that someone has changed one of our fields, but not which. If a dry run that
 * keeps the ignored ones changes nothing, it was only those, and the entry takes the new
 * fingerprint. It also notes the rules, as that verdict lasts only as long as they do. */
#include "sync/write/ignored.h"

#include "io/loop.h"
#include "sync/object/fields.h"
#include "sync/state/hands_off.h"
#include "sync/write/apply.h"

/* For changes that leave the fingerprint as it is. Most are only changes of a status. */
#define JUDGE_AGAIN_AFTER (30 * SECOND)
enum { MOST_TRIES = 4 };

typedef struct {
    Sync *sync;
    Item **items;
} Trial;

static bool needs_verdict(const Sync *sync, Item *item, const Digest *all_rules)
{
    const Entry *entry = record_find(sync_record(sync), item->id);
    const LiveObject *live = item_live(item);
    if (!entry || !live || live->deleting || !digest_eq(&entry->hash, &item->hash) ||
        !str_eq(entry->uid, live->uid) || item->borrowed || item_is_left_alone(sync, item))
        return false;
    bool drifted = item_state(sync, item) == STATE_DRIFTED;
    if (!drifted && !*entry->ignored.hex)
        return false;
    Ignoring *last = ignoring_of(item);
    if (!digest_eq(&last->rules, all_rules) || !digest_eq(&last->fields, &live->fields)) {
        Digest rules = ignored_digest(sync, item);
        if (drifted ? *rules.hex : !digest_eq(&rules, &entry->ignored) || !last->at)
            return true;
        last->rules = *all_rules;
        last->fields = live->fields;
    }
    return last->at && (drifted || last->in_atomic) && last->version != live->item.version &&
           clock_now() >= last->at + JUDGE_AGAIN_AFTER;
}

static json_t *content_of(json_t *object)
{
    json_object_del(json_at(object, "metadata"), "managedFields");
    json_object_del(json_at(object, "metadata"), "generation");
    return object;
}

static void note_verdict(Sync *sync, Item *item, json_t *live, json_t *applied)
{
    Entry *entry = record_find(sync_record(sync), item->id);
    Digest fields = fields_fingerprint(live), rules = ignored_digest(sync, item);
    item->ignoring->fields = fields;
    item->ignoring->version = object_version(live);
    item->ignoring->at = clock_now();
    if (item->track && item->resource == track_resource(item->track))
        track_note(item->track, live);
    if (!applied || !json_equal(content_of(live), content_of(applied)))
        fields = digest_eq(&fields, &entry->fields) ? FINGERPRINT_OF_DRIFT : entry->fields;
    sync->inventory->dirty |=
        !digest_eq(&fields, &entry->fields) || !digest_eq(&rules, &entry->ignored);
    entry->fields = fields;
    entry->ignored = rules;
}

/* What cannot be judged now stays as the fingerprint has it. */
static bool judge(void *context, size_t index, Err *err)
{
    const Trial *trial = context;
    Item *item = trial->items[index];
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        AUTO_JSON json_t *live = NULL;
        bool replaces = false;
        if (!item_read(trial->sync, item, NULL, &live, err) || !live)
            break;
        AUTO_JSON json_t *applied = apply_preview(trial->sync, item, &replaces, NULL, err);
        if (!applied && err->status != HTTP_BAD_REQUEST && err->status != HTTP_UNPROCESSABLE)
            break;
        if (!applied || replaces || object_version(applied) == object_version(live)) {
            note_verdict(trial->sync, item, live, applied);
            return true;
        }
    }
    *item->ignoring = (Ignoring){0};
    return !task_cancelled();
}

Millis ignored_judge_drift(Sync *sync)
{
    if (sync->purpose != SYNC_APPLY)
        return NEVER;
    AUTO_FREE char *text = sync->policy.ignored ? json_to_text(sync->policy.ignored) : NULL;
    Digest all_rules = text ? digest_of_text(text) : (Digest){""};
    AUTO_FREE Item **items = NULL;
    size_t count = 0;
    for (size_t i = 0; i < sync->all.count; i++) {
        Item *item = &sync->all.items[i];
        if (!needs_verdict(sync, item, &all_rules))
            continue;
        item->ignoring->rules = all_rules;
        *ARRAY_PUSH(items, count) = item;
    }
    Err err;
    task_each(count, KUBE_WINDOW, judge, &(Trial){sync, items}, &err);
    for (size_t i = 0; i < sync->all.count && !sync->policy.one_shot; i++) {
        const Item *item = &sync->all.items[i];
        if (item->ignoring && item->ignoring->at &&
            (item->ignoring->in_atomic || item_state(sync, item) == STATE_DRIFTED))
            return clock_now() + JUDGE_AGAIN_AFTER;
    }
    return NEVER;
}
