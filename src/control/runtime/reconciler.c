#include "control/runtime/reconciler.h"

#include "base/metrics.h"
#include "control/runtime/shards.h"
#include "control/runtime/state.h"
#include "io/loop.h"

static Metric reconcile_time = {"convoy_reconcile_seconds", "How long one reconcile took.",
                                METRIC_HISTOGRAM, .labels = {"kind"},
                                .bounds = {0.005, 0.025, 0.1, 0.5, 2, 10, 60, 300}};

static void tracked_free(Tracked *tracked)
{
    if (tracked->reconciler->ops->clear)
        tracked->reconciler->ops->clear(tracked);
    LIST_REMOVE(tracked, link);
    job_end(&tracked->job);
    free(tracked->key);
    free(tracked->uid);
    free(tracked->text);
    free(tracked);
}

json_t *tracked_object(const Tracked *tracked)
{
    Err err;
    AUTO_FREE char *text = unsqueeze(tracked->text);
    return json_parse(text, strlen(text), &err);
}

static bool is_foreign(const Tracked *tracked)
{
    const KindOps *ops = tracked->reconciler->ops;
    return !controller_holds(tracked->controller, ops->shard ? ops->shard(tracked) : 0);
}

static bool runs_here(const Tracked *tracked)
{
    const KindOps *ops = tracked->reconciler->ops;
    if (tracked->foreign != is_foreign(tracked)) {
        shards_note_move(tracked->controller);
        return false;
    }
    return !tracked->foreign ||
           (!ops->shard && (ops->runs_on_standby || !controller_stands_by(tracked->controller)));
}

static Millis run_tracked(Job *job)
{
    Tracked *tracked = (Tracked *)job;
    if (!tracked->text) {
        tracked_free(tracked);
        return JOB_FREED;
    }
    const KindOps *ops = tracked->reconciler->ops;
    if (!ops->reconcile || !runs_here(tracked))
        return NEVER;
    Millis began_at = clock_steady();
    AUTO_JSON json_t *object = tracked_object(tracked);
    Millis again = ops->reconcile(tracked, object);
    series_observe(SERIES(reconcile_time, ops->resource->kind),
                   (double)(clock_steady() - began_at) / SECOND);
    return again;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp((*(Tracked *const *)a)->key, (*(Tracked *const *)b)->key);
}

void tracked_sort(Tracked **objects, size_t count)
{
    if (count > 1)
        qsort(objects, count, sizeof *objects, compare_keys);
}

void tracked_wake(Tracked *tracked)
{
    job_wake(&tracked->job);
}

static void report_edit(Tracked *tracked, const json_t *object)
{
    tracked->deleting = !object || json_is_being_deleted(object);
    tracked->reconciler->ops->changed(tracked, object);
    tracked_notify(tracked, NOTICE_EDITED);
    tracked_wake(tracked);
}

/* Its own job frees it, as it may be running now. */
static void retire(Tracked *tracked)
{
    map_remove(&tracked->reconciler->objects, tracked->key);
    free(TAKE(tracked->text));
    report_edit(tracked, NULL);
    if (tracked->reconciler->ops->seen)
        tracked->reconciler->ops->seen(tracked, NULL);
}

static Tracked *tracked_new(Reconciler *reconciler, const char *key, const char *uid)
{
    Tracked *tracked = xcalloc(1, reconciler->ops->size);
    job_init(&tracked->job, reconciler->queue);
    tracked->reconciler = reconciler;
    tracked->controller = reconciler->controller;
    tracked->key = xstrdup(key);
    tracked->uid = xstrdup(uid);
    LIST_INSERT_HEAD(&reconciler->all, tracked, link);
    map_put(&reconciler->objects, key, tracked);
    return tracked;
}

static Digest intent_of(const json_t *object)
{
    AUTO_JSON json_t *metadata = json_copy(json_at(object, "metadata"));
    json_object_del(metadata, "resourceVersion");
    json_object_del(metadata, "finalizers");
    AUTO_FREE char *text = json_to_text(metadata);
    return digest_of_text(text);
}

void tracked_update(Tracked *tracked, json_t *object)
{
    if (tracked->version >= object_version(object) && tracked->text)
        return;
    json_object_del(json_at(object, "metadata"), "managedFields");
    json_object_del(json_at(object, "metadata.annotations"),
                    "kubectl.kubernetes.io/last-applied-configuration");
    const KindOps *ops = tracked->reconciler->ops;
    bool is_new = !tracked->text;
    free(tracked->text);
    AUTO_FREE char *text = json_to_text(object);
    tracked->text = squeeze(text);
    tracked->version = object_version(object);
    Digest intent = intent_of(object);
    if (!digest_eq(&intent, &tracked->intent)) {
        tracked->intent = intent;
        report_edit(tracked, object);
    }
    if (ops->seen)
        ops->seen(tracked, object);
    if (is_new)
        tracked->foreign = is_foreign(tracked);
}

static void on_object(void *context, json_t *object, bool deleted)
{
    Reconciler *reconciler = context;
    AUTO_FREE char *key = reference_key(object, json_at(object, "metadata"));
    const char *uid = json_text(object, "metadata.uid");
    Tracked *tracked = map_get(&reconciler->objects, key);
    bool restored = tracked && object_version(object) < tracked->version &&
                    watch_overrules(reconciler->watch, tracked->version);
    if (restored)
        job_cancel(&tracked->job);
    if (tracked && (deleted || restored || !str_eq(tracked->uid, uid)))
        retire(TAKE(tracked));
    if (deleted)
        return;
    tracked = tracked ? tracked : tracked_new(reconciler, key, uid);
    tracked->listing = watch_listing(reconciler->watch);
    tracked_update(tracked, object);
}

static void on_listed(void *context)
{
    Reconciler *reconciler = context;
    MAP_EACH (&reconciler->objects, slot) {
        Tracked *tracked = slot->value;
        if (tracked->listing != watch_listing(reconciler->watch))
            retire(tracked);
    }
}

Reconciler *reconciler_new(const KindOps *ops, Controller *controller)
{
    Reconciler *reconciler = NEW(Reconciler);
    *reconciler = (Reconciler){.ops = ops,
                               .controller = controller,
                               .kube = controller->kube,
                               .queue = queue_new(run_tracked),
                               .shared = ops->shared_size ? xcalloc(1, ops->shared_size) : NULL};
    SLIST_INSERT_HEAD(&controller->kinds, reconciler, link);
    if (ops->open)
        ops->open(reconciler);
    return reconciler;
}

Tracked *reconciler_take(Reconciler *reconciler, json_t *object)
{
    AUTO_FREE char *key = reference_key(object, json_at(object, "metadata"));
    Tracked *tracked = map_get(&reconciler->objects, key)
                           ?: tracked_new(reconciler, key, json_text(object, "metadata.uid"));
    tracked_update(tracked, object);
    return tracked;
}

void reconciler_watch(Reconciler *reconciler)
{
    reconciler->watch =
        watch_start(reconciler->kube, &(Collection){.resource = reconciler->ops->resource},
                    &(WatchHandlers){reconciler, on_object, on_listed, NULL});
}

void reconciler_run(Reconciler *reconciler)
{
    queue_start(reconciler->queue, reconciler->ops->workers);
}

/* What a kind remembers may be of another replica's time, so it is made anew from the object. */
static void start_afresh(Tracked *tracked)
{
    Reconciler *reconciler = tracked->reconciler;
    AUTO_JSON json_t *object = tracked_object(tracked);
    job_cancel(&tracked->job);
    retire(tracked);
    Tracked *fresh = tracked_new(reconciler, tracked->key, tracked->uid);
    fresh->listing = tracked->listing;
    tracked_update(fresh, object);
}

void reconciler_reassign(Reconciler *reconciler)
{
    AUTO_FREE Tracked **moved = NULL;
    size_t count = 0;
    MAP_EACH (&reconciler->objects, slot) {
        Tracked *tracked = slot->value;
        if (!reconciler->ops->shard) {
            tracked->foreign = is_foreign(tracked);
            tracked_wake(tracked);
        } else if (tracked->foreign != is_foreign(tracked)) {
            *ARRAY_PUSH(moved, count) = tracked;
        }
    }
    bool gained = false;
    for (size_t i = 0; i < count; i++) {
        gained |= moved[i]->foreign;
        start_afresh(moved[i]);
    }
    if (reconciler->ops->reassigned)
        reconciler->ops->reassigned(reconciler, gained);
}

void reconciler_stop(Reconciler *reconciler)
{
    /* What it has already received is still handed to on_object, which asks the watch. */
    watch_stop(reconciler->watch);
    reconciler->watch = NULL;
    queue_stop(reconciler->queue);
}

void reconciler_free(Reconciler *reconciler)
{
    map_free(&reconciler->objects);
    for (Tracked *tracked = LIST_FIRST(&reconciler->all), *next; tracked; tracked = next) {
        next = LIST_NEXT(tracked, link);
        tracked_free(tracked);
    }
    if (reconciler->ops->close)
        reconciler->ops->close(reconciler);
    SLIST_REMOVE(&reconciler->controller->kinds, reconciler, Reconciler, link);
    map_free(&reconciler->referrers);
    free(reconciler->shared);
    queue_free(reconciler->queue);
    free(reconciler);
}

bool duration_at(const json_t *object, const char *path, Millis fallback, Millis *out, Err *err)
{
    *out = fallback;
    const char *text = json_str(object, path);
    return !text || duration_parse(text, out, err) || err_wrap(err, "%s", path);
}
