#include "web/dashboard/model.h"

#include "api/names.h"
#include "gate/gate.h"
#include "io/loop.h"
#include "kube/informer.h"
#include "nodes/spec.h"
#include "ops/status/summary.h"
#include "web/dashboard/journal.h"

#define LONGEST_POLL (25 * SECOND)
/* So that a page's first picture is usually whole. */
#define LONGEST_FIRST_WAIT SECOND
/* Changes come in bursts, and a page is drawn once for each reply. */
#define GATHER_FOR ((Millis)150)

static const struct {
    const Resource *resource;
    bool of_nodes;
} kinds[] = {
    {&resource_releases, false},      {&resource_clusters, false},
    {&resource_fleets, false},        {&resource_update_streams, false},
    {&resource_node_groups, true},    {&resource_cycle_requests, true},
    {&resource_cycle_statuses, true},
};

/* Beside names, only these reach the browser: a spec may also hold Helm values, URLs or keys. */
static const char *const excerpt_paths[] = {
    "kind",
    "metadata.generation",
    "metadata.creationTimestamp",
    "metadata.ownerReferences",
    "spec.automatic",
    "spec.clusterRef",
    "spec.connectionMode",
    "spec.content.type",
    "spec.cycleSettings.concurrency",
    "spec.cycleSettings.method",
    "spec.deploymentSchedule",
    "spec.nodeGroupName",
    "spec.nodeGroupsList",
    "spec.nodeName",
    "spec.paused",
    "spec.schedule",
    "spec.source",
    "spec.syncPolicy.automatic",
    "spec.syncPolicy.waveStrategy.wave",
    "spec.updates",
    "pin.pinnedBy",
    "pin.reason",
    "pin.renderRef",
    "status",
    NULL,
};

typedef struct {
    DashboardModel *model;
    Collection collection;
    const char *fallback; /* the namespace to try if all of them are forbidden, or NULL */
    bool narrowed, settled;
    Informer *informer;
    Task *starter;
} Feed;

struct DashboardModel {
    Kube *kube;
    Feed feeds[COUNT(kinds)];
    Journal journal;
    Signal changed;
};

static json_t *excerpt_of(const json_t *object)
{
    json_t *excerpt = object_cut_down(object, excerpt_paths);
    json_set_text(excerpt, "fleet", json_label(object, LABEL_FLEET));
    json_set_text(excerpt, "template", json_label(object, LABEL_TEMPLATE));
    json_set_text(excerpt, "pauseReason", json_annotation(object, ANNOTATION_PAUSE_REASON));
    json_object_set_new(excerpt, "summary", object_summary(object)); /* a NULL sets nothing */
    return excerpt;
}

static char *key_of(const Resource *resource, const char *namespace, const char *name)
{
    return xasprintf("%s/%s/%s", resource->kind, namespace, name);
}

static char *key_in_feed(void *feed, const json_t *object)
{
    return key_of(((Feed *)feed)->collection.resource, json_text(object, "metadata.namespace"),
                  json_text(object, "metadata.name"));
}

static InformerItem *on_update(void *feed, const char *key, InformerItem *old, json_t *object)
{
    DashboardModel *model = ((Feed *)feed)->model;
    AUTO_JSON json_t *excerpt = excerpt_of(object);
    journal_put(&model->journal, key, excerpt);
    signal_notify(&model->changed);
    return old ?: NEW(InformerItem);
}

static void on_remove(void *feed, const char *key, InformerItem *old, json_t *last UNUSED)
{
    DashboardModel *model = ((Feed *)feed)->model;
    journal_put(&model->journal, key, NULL);
    signal_notify(&model->changed);
    free(old);
}

static void report_state(void *context)
{
    Feed *feed = context;
    const Err *failure = feed->settled ? informer_failure(feed->informer) : NULL;
    const char *kind = feed->collection.resource->kind;
    const char *state = !feed->settled                      ? "loading"
                        : !failure                          ? "watched"
                        : failure->status == HTTP_NOT_FOUND ? "missing"
                        : failure->status == HTTP_FORBIDDEN ? "forbidden"
                                                            : "failed";
    AUTO_JSON json_t *report = json_pack("{ssss}", "kind", kind, "state", state);
    json_set_text(report, "namespace", feed->narrowed ? feed->collection.namespace : NULL);
    json_set_text(report, "message", failure ? failure->text : NULL);
    AUTO_FREE char *key = xasprintf("Watch/%s", kind);
    journal_put(&feed->model->journal, key, report);
    signal_notify(&feed->model->changed);
}

static bool try_watch(Feed *feed, Err *err)
{
    informer_stop(feed->informer);
    InformerOptions options = {feed, .failure_changed = report_state,
                               .store = {NULL, feed, on_update, on_remove, key_in_feed}};
    feed->informer = informer_start(feed->model->kube, &feed->collection, &options);
    return informer_ready(feed->informer, err);
}

static void start_feed(void *context)
{
    Feed *feed = context;
    Err err;
    if (!try_watch(feed, &err) && err.status == HTTP_FORBIDDEN && feed->fallback) {
        feed->collection.namespace = feed->fallback;
        feed->narrowed = true;
        try_watch(feed, &err);
    }
    feed->settled = true;
    report_state(feed);
}

DashboardModel *dashboard_model_start(Kube *kube, const char *namespace)
{
    DashboardModel *model = NEW(DashboardModel);
    model->kube = kube;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        Feed *feed = &model->feeds[i];
        *feed = (Feed){model, .collection = {kinds[i].resource,
                                             .namespace = kinds[i].of_nodes ? NULL : namespace,
                                             .cached = true}};
        if (kinds[i].resource->namespaced && !feed->collection.namespace)
            feed->fallback =
                kinds[i].of_nodes ? CYCLE_DEFAULT_NAMESPACE : kube_config(kube)->namespace;
        report_state(feed);
        feed->starter = task_start(start_feed, feed);
    }
    return model;
}

void dashboard_model_stop(DashboardModel *model)
{
    for (size_t i = 0; i < COUNT(kinds); i++) {
        task_stop(&model->feeds[i].starter);
        informer_stop(model->feeds[i].informer);
    }
    journal_free(&model->journal);
    free(model);
}

const Resource *dashboard_model_resource(const char *kind)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (str_eq(kind, kinds[i].resource->kind))
            return kinds[i].resource;
    return NULL;
}

json_t *dashboard_model_get(const DashboardModel *model, const Resource *resource,
                            const char *namespace, const char *name)
{
    AUTO_FREE char *key = key_of(resource, namespace, name);
    return journal_get(&model->journal, key);
}

json_t *dashboard_model_list(const DashboardModel *model, const Resource *resource)
{
    AUTO_FREE char *prefix = xasprintf("%s/", resource->kind);
    return journal_list(&model->journal, prefix);
}

static bool has_news(const DashboardModel *model, uint64_t since)
{
    for (size_t i = 0; since == 0 && i < COUNT(kinds); i++)
        if (!model->feeds[i].settled)
            return false;
    return model->journal.position != since;
}

void dashboard_model_await(DashboardModel *model, uint64_t since, Buf *out)
{
    Millis deadline = clock_steady() + (since ? LONGEST_POLL : LONGEST_FIRST_WAIT);
    while (!has_news(model, since) && clock_steady() < deadline && !task_cancelled())
        signal_wait(&model->changed, MAX(deadline - clock_steady(), 0));
    if (since)
        task_sleep(GATHER_FOR);
    journal_write_since(&model->journal, since, out);
}
