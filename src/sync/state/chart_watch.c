#include "sync/state/chart_watch.h"

#include "io/loop.h"

/* One note's object. The versions are those of the live object, and 0 where there is none. */
typedef struct {
    ObjectId *id;
    uint64_t read_at; /* the version of which would_undo speaks */
    uint64_t same_at; /* a version at which nobody else had changed it */
    bool would_undo;
} Watched;

struct ChartWatch {
    ChartFacts facts;
    Watched *objects; /* one for each lookup */
    bool installed_meanwhile;
};

ChartWatch *chart_watch_new(const ChartFacts *facts)
{
    if (!facts->revision && !facts->lookups)
        return NULL;
    ChartWatch *watch = NEW(ChartWatch);
    watch->facts = *facts;
    json_incref(facts->lookups);
    watch->objects = xcalloc(json_array_size(facts->lookups), sizeof(Watched));
    for (size_t i = 0; i < json_array_size(facts->lookups); i++)
        watch->objects[i].id = object_id_of_json(json_array_get(facts->lookups, i));
    return watch;
}

void chart_watch_free(ChartWatch *watch)
{
    if (!watch)
        return;
    for (size_t i = 0; i < json_array_size(watch->facts.lookups); i++)
        free(watch->objects[i].id);
    json_decref(watch->facts.lookups);
    free(watch->objects);
    free(watch);
}

ChartFacts sync_chart_facts(const Sync *sync)
{
    return sync->chart ? sync->chart->facts : (ChartFacts){0};
}

static size_t count_of(const Sync *sync)
{
    return json_array_size(sync_chart_facts(sync).lookups);
}

const json_t *sync_lookups(const Sync *sync)
{
    return sync_chart_facts(sync).lookups;
}

bool sync_has_lookups(const Sync *sync)
{
    return count_of(sync) > 0;
}

static const json_t *note_of(const Sync *sync, const ObjectId *id)
{
    for (size_t i = 0; i < count_of(sync); i++)
        if (str_eq(sync->chart->objects[i].id->key, id->key))
            return json_array_get(sync->chart->facts.lookups, i);
    return NULL;
}

bool sync_looks_up(const Sync *sync, const ObjectId *id)
{
    return note_of(sync, id) != NULL;
}

static LookupReader reader_of(const Sync *sync)
{
    return (LookupReader){sync_kube(sync), .owner = &sync->inventory->owner};
}

static uint64_t live_version(const Sync *sync, const ObjectId *id)
{
    const Item *item = map_get(&sync->items_by_key, id->key);
    const LiveObject *live = item ? item_live(item) : NULL;
    return live ? live->item.version : 0;
}

/* The item that may be written to that object next, or NULL. A rollback or a pin cannot be rendered
 * again; see chart_keep_rotated. */
static const Item *writer_of(const Sync *sync, const ObjectId *id)
{
    if (sync->kind != RUN_SYNC)
        return NULL;
    const Item *item = map_get(&sync->items_by_key, id->key);
    if (item) {
        ObjectState state = item_state(sync, item);
        return state == STATE_DRIFTED || state == STATE_PENDING ? item : NULL;
    }
    for (size_t i = 0; i < sync->hook_count && !sync_is_recorded(sync); i++)
        if (str_eq(sync->hooks[i].item.id->key, id->key))
            return &sync->hooks[i].item;
    return NULL;
}

bool chart_watch_observe(Sync *sync, Err *err)
{
    ChartWatch *watch = sync->chart;
    if (!watch)
        return true;
    const Record *record = sync_record(sync);
    /* It waited for its turn while the first sync ended. */
    watch->installed_meanwhile = !watch->facts.upgrade && record->installed &&
                                 !sync->policy.one_shot &&
                                 watch->facts.revision > record->chart_revision;
    LookupReader reader = reader_of(sync);
    for (size_t i = 0; i < count_of(sync); i++) {
        Watched *object = &watch->objects[i];
        const Item *item = writer_of(sync, object->id);
        uint64_t version = live_version(sync, object->id);
        if (!item || (version && version == object->read_at))
            continue;
        AUTO_JSON json_t *desired = item_object(item);
        if (!lookup_would_undo(&reader, json_array_get(watch->facts.lookups, i), desired,
                               &object->would_undo, err))
            return false;
        object->read_at = version;
    }
    return true;
}

static bool is_rejected(const Sync *sync)
{
    return !sync->restart && digest_eq(&sync->id, &sync_record(sync)->rejected);
}

/* Whether its writer has to wait: someone has changed it, or may just have. */
static bool is_held(const Sync *sync, const Watched *object)
{
    return writer_of(sync, object->id) &&
           (object->would_undo || live_version(sync, object->id) != object->read_at);
}

bool sync_needs_new_render(const Sync *sync)
{
    if (!sync->chart || is_rejected(sync))
        return false;
    for (size_t i = 0; i < count_of(sync); i++)
        if (sync->chart->objects[i].would_undo && is_held(sync, &sync->chart->objects[i]))
            return true;
    return sync->chart->installed_meanwhile;
}

bool chart_watch_holds_repair(const Sync *sync, const Item *item)
{
    for (size_t i = 0; i < count_of(sync); i++)
        if (str_eq(sync->chart->objects[i].id->key, item->id->key) &&
            is_held(sync, &sync->chart->objects[i]) && item_state(sync, item) == STATE_DRIFTED)
            return true;
    return false;
}

static Gate held_gate(const Sync *sync, const Watched *object)
{
    ObjectName name = object_name(object->id);
    if (!object->would_undo)
        return gate_wait(REASON_APPLYING, clock_now(), "%s has just changed, and is read again",
                         name.text);
    if (sync->policy.one_shot)
        return gate_stop(REASON_DRIFTED,
                         "someone has changed %s since the chart looked it up; apply again to "
                         "render the chart with that change",
                         name.text);
    return gate_wait(REASON_DRIFTED, NEVER,
                     "someone has changed %s, which the chart looks up, so it stays until a render "
                     "with that change is synced",
                     name.text);
}

Gate chart_watch_gate(const Sync *sync, bool with_repairs)
{
    if (!sync->chart)
        return gate_go();
    if (sync->chart->installed_meanwhile)
        return gate_wait(REASON_APPLYING, NEVER, "the chart is rendered again, as an upgrade");
    for (size_t i = 0; i < count_of(sync); i++) {
        const Watched *object = &sync->chart->objects[i];
        if (is_held(sync, object) &&
            (with_repairs || !chart_watch_holds_repair(sync, writer_of(sync, object->id))))
            return held_gate(sync, object);
    }
    return gate_go();
}

bool sync_lookups_changed(Sync *sync)
{
    LookupReader reader = reader_of(sync);
    for (size_t i = 0; i < count_of(sync) && !is_rejected(sync); i++) {
        Watched *object = &sync->chart->objects[i];
        uint64_t version = live_version(sync, object->id);
        if (version && version == object->same_at)
            continue;
        LookupChange change;
        Err err;
        if (!lookup_compare(&reader, json_array_get(sync->chart->facts.lookups, i), &change,
                            &err) ||
            change != LOOKUP_SAME)
            return true;
        object->same_at = version;
    }
    return false;
}

bool chart_keep_rotated(Sync *sync, const Item *item, json_t **body, StrList *notes, Err *err)
{
    const json_t *note = note_of(sync, item->id);
    if (sync->kind == RUN_SYNC || !note || !object_id_is(item->id, "", "Secret"))
        return true;
    AUTO_JSON json_t *live = NULL;
    if (!item_read(sync, item, NULL, &live, err))
        return false;
    *body = *body ?: item_object(item);
    json_t *data = json_at(*body, "data"), *value;
    const char *key;
    json_object_foreach (data, key, value) {
        AUTO_JSON json_t *alone = json_pack("{s:{s:O}}", "data", key, value);
        if (!lookup_note_would_undo(note, live, alone))
            continue;
        json_object_set(data, key, json_object_get(json_at(live, "data"), key));
        strlist_addf(notes, "its key %s stays, as someone has changed it since that render", key);
    }
    return true;
}
