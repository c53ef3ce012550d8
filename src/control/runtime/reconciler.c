#include "control/runtime/reconciler.h"

#include "base/metrics.h"
#include "control/runtime/shards.h"
#include "control/runtime/state.h"
#include "io/loop.h"

static Metric reconcile_time = {"convoy_reconcile_seconds", "How long one reconcile took.",
                                METRIC_HISTOGRAM, .labels = {"kind"},
                                .bounds = {0.005, 0.025, 0.1, 0.5, 2, 10, 60, 300}};

static void managed_free(Managed *managed)
{
    if (managed->reconciler->ops->clear)
        managed->reconciler->ops->clear(managed);
    LIST_REMOVE(managed, link);
    job_end(&managed->job);
    free(managed->key);
    free(managed->uid);
    free(managed->text);
    free(managed);
}

json_t *managed_object(const Managed *managed)
{
    Err err;
    AUTO_FREE char *text = unsqueeze(managed->text);
    return json_parse(text, strlen(text), &err);
}

static bool is_foreign(const Managed *managed)
{
    const KindOps *ops = managed->reconciler->ops;
    return !controller_holds(managed->controller, ops->shard ? ops->shard(managed) : 0);
}

static bool runs_here(const Managed *managed)
{
    const KindOps *ops = managed->reconciler->ops;
    if (managed->foreign != is_foreign(managed)) {
        shards_note_move(managed->controller);
        return false;
    }
    return !managed->foreign ||
           (!ops->shard && (ops->runs_on_standby || !controller_stands_by(managed->controller)));
}

static Millis run_managed(Job *job)
{
    Managed *managed = (Managed *)job;
    if (!managed->text) {
        managed_free(managed);
        return JOB_FREED;
    }
    const KindOps *ops = managed->reconciler->ops;
    if (!ops->reconcile || !runs_here(managed))
        return NEVER;
    Millis began_at = clock_steady();
    AUTO_JSON json_t *object = managed_object(managed);
    Millis again = ops->reconcile(managed, object);
    series_observe(SERIES(reconcile_time, ops->resource->kind),
                   (double)(clock_steady() - began_at) / SECOND);
    return again;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp((*(Managed *const *)a)->key, (*(Managed *const *)b)->key);
}

void managed_sort(Managed **objects, size_t count)
{
    if (count > 1)
        qsort(objects, count, sizeof *objects, compare_keys);
}

void managed_wake(Managed *managed)
{
    job_wake(&managed->job);
}

static void report_edit(Managed *managed, const json_t *object)
{
    managed->deleting = !object || json_is_being_deleted(object);
    managed->reconciler->ops->changed(managed, object);
    managed_notify(managed, NOTICE_EDITED);
    managed_wake(managed);
}

/* Its own job frees it, as it may be running now. */
static void retire(Managed *managed)
{
    map_remove(&managed->reconciler->objects, managed->key);
    free(TAKE(managed->text));
    report_edit(managed, NULL);
    if (managed->reconciler->ops->seen)
        managed->reconciler->ops->seen(managed, NULL);
}

static Managed *managed_new(Reconciler *reconciler, const char *key, const char *uid)
{
    Managed *managed = xcalloc(1, reconciler->ops->size);
    job_init(&managed->job, reconciler->queue);
    managed->reconciler = reconciler;
    managed->controller = reconciler->controller;
    managed->key = xstrdup(key);
    managed->uid = xstrdup(uid);
    LIST_INSERT_HEAD(&reconciler->all, managed, link);
    map_put(&reconciler->objects, key, managed);
    return managed;
}

static Digest intent_of(const json_t *object)
{
    AUTO_JSON json_t *metadata = json_copy(json_at(object, "metadata"));
    json_object_del(metadata, "resourceVersion");
    json_object_del(metadata, "finalizers");
    AUTO_FREE char *text = json_to_text(metadata);
    return digest_of_text(text);
}

void managed_update(Managed *managed, json_t *object)
{
    NO_WAIT("a watch handler");
    if (managed->version >= object_version(object) && managed->text)
        return;
    json_object_del(json_at(object, "metadata"), "managedFields");
    json_object_del(json_at(object, "metadata.annotations"),
                    "kubectl.kubernetes.io/last-applied-configuration");
    const KindOps *ops = managed->reconciler->ops;
    bool is_new = !managed->text;
    free(managed->text);
    AUTO_FREE char *text = json_to_text(object);
    managed->text = squeeze(text);
    managed->version = object_version(object);
    Digest intent = intent_of(object);
    if (!digest_eq(&intent, &managed->intent)) {
        managed->intent = intent;
        report_edit(managed, object);
    }
    if (ops->seen)
        ops->seen(managed, object);
    if (is_new)
        managed->foreign = is_foreign(managed);
}

static void on_object(void *context, json_t *object, bool deleted)
{
    Reconciler *reconciler = context;
    AUTO_FREE char *key = reference_key(object, json_at(object, "metadata"));
    const char *uid = json_text(object, "metadata.uid");
    Managed *managed = map_get(&reconciler->objects, key);
    bool restored = managed && object_version(object) < managed->version &&
                    watch_overrules(reconciler->watch, managed->version);
    if (restored)
        job_cancel(&managed->job);
    if (managed && (deleted || restored || !str_eq(managed->uid, uid)))
        retire(TAKE(managed));
    if (deleted)
        return;
    managed = managed ? managed : managed_new(reconciler, key, uid);
    managed->listing = watch_listing(reconciler->watch);
    managed_update(managed, object);
}

static void on_listed(void *context)
{
    Reconciler *reconciler = context;
    MAP_EACH (&reconciler->objects, slot) {
        Managed *managed = slot->value;
        if (managed->listing != watch_listing(reconciler->watch))
            retire(managed);
    }
}

Reconciler *reconciler_new(const KindOps *ops, Controller *controller)
{
    Reconciler *reconciler = NEW(Reconciler);
    *reconciler = (Reconciler){.ops = ops,
                               .controller = controller,
                               .kube = controller->kube,
                               .queue = queue_new(run_managed),
                               .shared = ops->shared_size ? xcalloc(1, ops->shared_size) : NULL};
    SLIST_INSERT_HEAD(&controller->kinds, reconciler, link);
    if (ops->open)
        ops->open(reconciler);
    return reconciler;
}

Managed *reconciler_take(Reconciler *reconciler, json_t *object)
{
    AUTO_FREE char *key = reference_key(object, json_at(object, "metadata"));
    Managed *managed = map_get(&reconciler->objects, key)
                           ?: managed_new(reconciler, key, json_text(object, "metadata.uid"));
    managed_update(managed, object);
    return managed;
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
static void start_afresh(Managed *managed)
{
    Reconciler *reconciler = managed->reconciler;
    AUTO_JSON json_t *object = managed_object(managed);
    job_cancel(&managed->job);
    retire(managed);
    Managed *fresh = managed_new(reconciler, managed->key, managed->uid);
    fresh->listing = managed->listing;
    managed_update(fresh, object);
}

void reconciler_reassign(Reconciler *reconciler)
{
    AUTO_FREE Managed **moved = NULL;
    size_t count = 0;
    MAP_EACH (&reconciler->objects, slot) {
        Managed *managed = slot->value;
        if (!reconciler->ops->shard) {
            managed->foreign = is_foreign(managed);
            managed_wake(managed);
        } else if (managed->foreign != is_foreign(managed)) {
            *ARRAY_PUSH(moved, count) = managed;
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
    for (Managed *managed = LIST_FIRST(&reconciler->all), *next; managed; managed = next) {
        next = LIST_NEXT(managed, link);
        managed_free(managed);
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
