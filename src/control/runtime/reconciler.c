#include "control/runtime/reconciler.h"

#include "base/metrics.h"
#include "control/runtime/shards.h"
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
    if (!managed->text)
        return json_incref(informer_get(managed->reconciler->informer, managed->key));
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
    Managed *managed = (Managed *)((char *)job - offsetof(Managed, job));
    if (managed->gone) {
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
    if (managed->reconciler->ops->changed)
        managed->reconciler->ops->changed(managed, object);
    managed_notify(managed, NOTICE_EDITED);
    managed_wake(managed);
}

/* Its own job frees it, as it may be running now. */
static void retire(Managed *managed)
{
    map_remove(&managed->reconciler->objects, managed->key);
    free(TAKE(managed->text));
    managed->gone = true;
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

static Digest intent_of(const KindOps *ops, const json_t *object)
{
    AUTO_JSON json_t *intent =
        ops->intent ? object_cut_down(object, ops->intent) : json_copy(json_at(object, "metadata"));
    json_object_del(intent, "resourceVersion");
    json_object_del(intent, "finalizers");
    AUTO_FREE char *text = json_to_text(intent);
    return digest_of_text(text);
}

static void set_object(Managed *managed, json_t *object)
{
    const KindOps *ops = managed->reconciler->ops;
    managed->item.version = object_version(object);
    if (!informer_objects(managed->reconciler->informer)) {
        json_object_del(json_at(object, "metadata"), "managedFields");
        json_object_del(json_at(object, "metadata.annotations"),
                        "kubectl.kubernetes.io/last-applied-configuration");
        AUTO_FREE char *text = json_to_text(object);
        free(managed->text);
        managed->text = squeeze(text);
    }
    Digest intent = intent_of(ops, object);
    if (!digest_eq(&intent, &managed->intent)) {
        managed->intent = intent;
        report_edit(managed, object);
    }
    if (ops->seen)
        ops->seen(managed, object);
}

static InformerItem *on_update(void *reconciler, const char *key, InformerItem *old, json_t *object)
{
    Managed *managed = (Managed *)old;
    const char *uid = json_text(object, "metadata.uid");
    bool restored = managed && object_version(object) < old->version;
    if (restored)
        job_cancel(&managed->job);
    if (managed && (restored || !str_eq(managed->uid, uid)))
        retire(TAKE(managed));
    bool is_new = !managed;
    if (is_new)
        managed = managed_new(reconciler, key, uid);
    set_object(managed, object);
    if (is_new)
        managed->foreign = is_foreign(managed);
    return &managed->item;
}

static void on_remove(void *reconciler, const char *key, InformerItem *old, json_t *last)
{
    (void)reconciler, (void)key, (void)last;
    if (old)
        retire((Managed *)old);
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
    return (Managed *)on_update(reconciler, key, map_get(&reconciler->objects, key), object);
}

void reconciler_drop(Reconciler *reconciler, const char *key)
{
    on_remove(reconciler, key, map_get(&reconciler->objects, key), NULL);
}

void reconciler_watch(Reconciler *reconciler, const char *namespace, const InformerOptions *options)
{
    InformerOptions all = options ? *options : (InformerOptions){0};
    all.store = (InformerStore){&reconciler->objects, reconciler, on_update, .remove = on_remove};
    reconciler->informer = informer_start(
        reconciler->kube, &(Collection){reconciler->ops->resource, .namespace = namespace}, &all);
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
    *on_update(reconciler, managed->key, NULL, object) = managed->item;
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
    queue_stop(reconciler->queue);
    informer_stop(reconciler->informer);
    reconciler->informer = NULL;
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
