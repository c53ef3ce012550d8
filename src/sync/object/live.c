#include "sync/object/live.h"

#include "health/custom.h"
#include "io/loop.h"
#include "manifest/annotation.h"
#include "manifest/floor.h"
#include "sync/object/fields.h"

typedef LIST_HEAD(, Listener) Listeners;

struct Live {
    Kube *kube;
    LiveMode mode;
    Map tracks;
    Map listeners; /* by owner */
};

struct Track {
    Live *live;
    char *key;
    const Resource *resource;
    bool with_status;
    json_t *rule;
    size_t users;
    Informer *informer;
    Map objects; /* by ObjectId.key */
};

void live_object_read(LiveObject *out, const json_t *object)
{
    *out = (LiveObject){
        .uid = xstrdup(json_text(object, "metadata.uid")),
        .release = xstrdup(json_annotation(object, ANNOTATION_RELEASE)),
        .item.version = object_version(object),
        .owner = digest_parse(json_label(object, LABEL_OWNER)),
        .fields = fields_fingerprint(object),
        .keep = object_keep(object),
        .replicas = (int32_t)json_int(object, "spec.replicas", -1),
        .floored = object_has_floor(object),
        .deleting = json_str(object, "metadata.deletionTimestamp") != NULL,
        .owns_replicas = fields_own_replicas(object),
        .edited = fields_edited(object),
        .hands_off = object_has_mark(object, MARK_IGNORE),
        .if_absent = object_has_mark(object, MARK_IF_ABSENT),
        .allows_drift = object_has_mark(object, MARK_ALLOW_DRIFT),
        .prunes_last = object_has_mark(object, MARK_PRUNE_LAST),
        .ignores_health = object_has_mark(object, MARK_IGNORE_HEALTH),
    };
}

static Verdict assess_by_rule(const Track *track, json_t *object)
{
    const Resource *resource = track->resource;
    /* The items of a list lack these, and scripts look at them. */
    AUTO_JSON json_t *whole = json_copy(object);
    AUTO_FREE char *api_version = resource_api_version(resource);
    json_set_text(whole, "apiVersion", api_version);
    json_set_text(whole, "kind", resource->kind);
    return health_rule_assess(track->rule, whole);
}

static void assess(const Track *track, json_t *object, LiveObject *out)
{
    Verdict verdict = track->rule
                          ? assess_by_rule(track, object)
                          : health_assess(track->resource->group, track->resource->kind, object);
    out->assessed = true;
    out->health = verdict.health;
    out->final = verdict.final;
    out->message = *verdict.message ? xstrdup(verdict.message) : NULL;
    /* The server's clock may be ahead of ours. */
    if (!track->rule && health_is_unreported(track->resource->group, track->resource->kind, object))
        out->unreported_since = MIN(json_time(object, "metadata.creationTimestamp"), clock_now());
}

void live_object_clear(LiveObject *object)
{
    free(object->uid);
    free(object->release);
    free(object->message);
    *object = (LiveObject){0};
}

static void object_free(LiveObject *object)
{
    if (object)
        live_object_clear(object);
    free(object);
}

static void tell(const Listeners *listeners, const ObjectId *id, const LiveObject *object,
                 bool gone)
{
    if (!listeners)
        return;
    Listener *listener;
    LIST_FOREACH (listener, listeners, link)
        listener->heard(listener->context, id, object, gone);
}

static void tell_owner(const Live *live, const Digest *owner, const ObjectId *id,
                       const LiveObject *object, bool gone)
{
    tell(map_get(&live->listeners, owner->hex), id, object, gone);
}

/* Most updates of a status change nothing that we keep. */
static bool differs(const LiveObject *a, const LiveObject *b)
{
    return !str_eq(a->uid, b->uid) || !digest_eq(&a->owner, &b->owner) ||
           !digest_eq(&a->fields, &b->fields) || a->health != b->health || a->final != b->final ||
           (b->floored && a->replicas != b->replicas) || a->keep != b->keep ||
           a->deleting != b->deleting || a->hands_off != b->hands_off ||
           a->allows_drift != b->allows_drift || a->ignores_health != b->ignores_health ||
           a->prunes_last != b->prunes_last || !a->unreported_since != !b->unreported_since ||
           !str_eq(a->message, b->message);
}

static ObjectId *id_of(const Track *track, const json_t *object)
{
    return object_id_new(track->resource->group, track->resource->kind,
                         json_text(object, "metadata.namespace"),
                         json_text(object, "metadata.name"));
}

static char *key_of(void *track, const json_t *object)
{
    AUTO_FREE ObjectId *id = id_of(track, object);
    return xstrdup(id->key);
}

/* Frees old. */
static LiveObject *report(const Track *track, LiveObject *old, json_t *object, bool gone)
{
    AUTO_FREE ObjectId *id = id_of(track, object);
    LiveObject *fresh = NEW(LiveObject);
    live_object_read(fresh, object);
    if (track->with_status)
        assess(track, object, fresh);
    if (gone || !old || differs(old, fresh))
        tell_owner(track->live, &fresh->owner, id, fresh, gone);
    if (old && !digest_eq(&old->owner, &fresh->owner))
        tell_owner(track->live, &old->owner, id, fresh, gone);
    object_free(old);
    return fresh;
}

static InformerItem *on_update(void *track, const char *key, InformerItem *old, json_t *object)
{
    (void)key;
    return &report(track, (LiveObject *)old, object, false)->item;
}

static void on_remove(void *context, const char *key, InformerItem *item, json_t *last)
{
    (void)key;
    const Track *track = context;
    LiveObject *old = (LiveObject *)item;
    if (!last)
        tell_owner(track->live, &old->owner, NULL, NULL, true);
    object_free(last ? report(track, old, last, true) : old);
}

static void on_failure_change(void *context)
{
    const Track *track = context;
    MAP_EACH (&track->live->listeners, entry)
        tell(entry->value, NULL, NULL, false);
}

Live *live_new(Kube *kube, LiveMode mode)
{
    Live *live = NEW(Live);
    live->kube = kube;
    live->mode = mode;
    return live;
}

void live_free(Live *live)
{
    map_free(&live->tracks);
    map_free(&live->listeners);
    free(live);
}

bool live_is_watching(const Live *live)
{
    return live->mode != LIVE_SNAPSHOT;
}

Track *live_track(Live *live, const Resource *resource, const char *namespace, bool with_status,
                  const json_t *rule)
{
    if (live->mode == LIVE_CLUSTER) {
        namespace = "";
        with_status = true; /* one watch serves all, so it serves the most demanding */
    }
    with_status = rule || (with_status && health_reads_status(resource->group, resource->kind));
    AUTO_FREE char *rule_text = rule ? json_to_text(rule) : NULL;
    AUTO_FREE char *key =
        xasprintf("%s/%s/%s/%s/%d/%s", resource->group, resource->version, resource->plural,
                  namespace, with_status, rule ? digest_of_text(rule_text).hex : "");
    Track *track = map_get(&live->tracks, key);
    if (!track) {
        track = NEW(Track);
        *track =
            (Track){live, TAKE(key), resource, with_status, json_deep_copy(rule), 0, NULL, {0}};
        map_put(&live->tracks, track->key, track);
        Collection collection = {resource, namespace, LABEL_OWNER, NULL,
                                 .metadata_only = !with_status};
        track->informer = informer_start(
            live->kube, &collection,
            &(InformerOptions){track, .failure_changed = on_failure_change,
                               .store = {&track->objects, track, on_update, on_remove, key_of},
                               .lists_only = true});
    }
    track->users++;
    return track;
}

void track_follow(Track *track)
{
    if (live_is_watching(track->live))
        informer_follow(track->informer);
}

void track_release(Track *track)
{
    MAY_WAIT();
    if (!track || --track->users > 0)
        return;
    map_remove(&track->live->tracks, track->key);
    informer_stop(track->informer);
    MAP_FREE_VALUES(&track->objects, object_free);
    json_decref(track->rule);
    free(track->key);
    free(track);
}

bool track_ready(Track *track, Err *err)
{
    if (informer_ready(track->informer, err))
        return true;
    return err_wrap(err, "cannot list %s%s%s", track->resource->plural,
                    *track->resource->group ? "." : "", track->resource->group);
}

bool track_reads_status(const Track *track)
{
    return track->with_status;
}

bool track_has_rule(const Track *track)
{
    return track && track->rule;
}

const Resource *track_resource(const Track *track)
{
    return track->resource;
}

const LiveObject *track_find(const Track *track, const ObjectId *id)
{
    return track ? map_get(&track->objects, id->key) : NULL;
}

void track_note(Track *track, const json_t *object)
{
    informer_put(track->informer, object);
}

void live_listen(Live *live, const Digest *owner, Listener *listener)
{
    Listeners *listeners = map_get(&live->listeners, owner->hex);
    if (!listeners)
        map_put(&live->listeners, owner->hex, listeners = NEW(Listeners));
    LIST_INSERT_HEAD(listeners, listener, link);
}

void live_unlisten(Live *live, const Digest *owner, Listener *listener)
{
    LIST_REMOVE(listener, link);
    const Listeners *listeners = map_get(&live->listeners, owner->hex);
    if (LIST_EMPTY(listeners))
        free(map_remove(&live->listeners, owner->hex));
}
