#include "web/dashboard/model.h"

#include "io/loop.h"
#include "kube/informer.h"
#include "nodes/spec.h"
#include "web/dashboard/excerpts.h"
#include "web/dashboard/pulse.h"

#include <malloc.h>

/* A page that hears nothing for much longer knows that the server has stopped. */
#define LONGEST_POLL (10 * SECOND)
/* So that a page's first picture is usually whole. */
#define LONGEST_FIRST_WAIT SECOND
/* Changes come in bursts, and a page is drawn once for each reply. */
#define GATHER_FOR ((Millis)100)
#define PULSE_EVERY (4 * SECOND)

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
    const char *controller_namespace;
    Feed feeds[WATCHED_KINDS];
    Task *pulse;
    Journal facts, rows;
    Map scopes; /* as in Rights: how many objects each has */
    uint64_t scopes_edition;
    char epoch[17]; /* positions mean nothing to another process */
    Signal changed;
};

static void publish(DashboardModel *model, const char *key, const json_t *row)
{
    uint64_t before = model->rows.position;
    journal_put(&model->rows, key, row);
    if (model->rows.position != before)
        signal_notify(&model->changed);
}

static void count_in_scope(DashboardModel *model, const char *key, bool has_come)
{
    AUTO_FREE char *scope = xstrndup(key, (size_t)(strrchr(key, '/') + 1 - key));
    size_t *count = map_get(&model->scopes, scope);
    if (!count) {
        map_put(&model->scopes, scope, count = NEW(size_t));
        model->scopes_edition++;
    }
    *count = has_come ? *count + 1 : *count - 1;
    if (*count == 0)
        free(map_remove(&model->scopes, scope));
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
    AUTO_JSON json_t *facts = facts_of(object), *row = row_of(facts);
    if (!old)
        count_in_scope(model, key, true);
    journal_put(&model->facts, key, facts);
    publish(model, key, row);
    return old ?: NEW(InformerItem);
}

static void on_remove(void *feed, const char *key, InformerItem *old, json_t *last UNUSED)
{
    DashboardModel *model = ((Feed *)feed)->model;
    if (old)
        count_in_scope(model, key, false);
    journal_put(&model->facts, key, NULL);
    publish(model, key, NULL);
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
    publish(feed->model, key, report);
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

static void take_pulses(void *context)
{
    DashboardModel *model = context;
    do {
        AUTO_JSON json_t *pulse = pulse_take(model->kube, model->controller_namespace);
        publish(model, "Pulse/", pulse);
        /* A listing or a forecast takes many times the memory that is kept. */
        malloc_trim(0);
    } while (task_sleep(PULSE_EVERY));
}

DashboardModel *dashboard_model_start(Kube *kube, const char *namespace,
                                      const char *controller_namespace)
{
    DashboardModel *model = NEW(DashboardModel);
    *model = (DashboardModel){kube, .controller_namespace = controller_namespace};
    random_hex(model->epoch, sizeof model->epoch - 1);
    for (size_t i = 0; i < WATCHED_KINDS; i++) {
        const WatchedKind *kind = &watched_kinds[i];
        Feed *feed = &model->feeds[i];
        *feed = (Feed){model, .collection = {kind->resource, kind->of_nodes ? NULL : namespace,
                                             .cached = true}};
        if (kind->resource->namespaced && !feed->collection.namespace)
            feed->fallback =
                kind->of_nodes ? CYCLE_DEFAULT_NAMESPACE : kube_config(kube)->namespace;
        report_state(feed);
        feed->starter = task_start(start_feed, feed);
    }
    model->pulse = task_start(take_pulses, model);
    return model;
}

void dashboard_model_stop(DashboardModel *model)
{
    task_stop(&model->pulse);
    for (size_t i = 0; i < WATCHED_KINDS; i++) {
        task_stop(&model->feeds[i].starter);
        informer_stop(model->feeds[i].informer);
    }
    journal_free(&model->facts);
    journal_free(&model->rows);
    MAP_FREE_VALUES(&model->scopes, free);
    free(model);
}

bool sight_check(Sight sight, Err *err)
{
    return rights_check(sight.rights, &sight.model->scopes, sight.model->scopes_edition, err);
}

json_t *sight_get(Sight sight, const Resource *resource, const char *namespace, const char *name)
{
    AUTO_FREE char *key = key_of(resource, namespace, name);
    KeyFilter filter = rights_filter(sight.rights);
    return filter.shows(filter.context, key) ? journal_get(&sight.model->facts, key) : NULL;
}

void sight_each(Sight sight, const Resource *resource, const char *namespace,
                void (*visit)(void *context, json_t *facts), void *context)
{
    AUTO_FREE char *prefix =
        namespace ? key_of(resource, namespace, "") : xasprintf("%s/", resource->kind);
    AUTO_STRLIST StrList keys =
        journal_keys(&sight.model->facts, prefix, rights_filter(sight.rights));
    NO_WAIT("a loop over the model");
    for (size_t i = 0; i < keys.count; i++) {
        AUTO_JSON json_t *facts = journal_get(&sight.model->facts, keys.items[i]);
        visit(context, facts);
    }
}

static void append(void *array, json_t *facts)
{
    json_array_append(array, facts);
}

json_t *sight_list(Sight sight, const Resource *resource)
{
    json_t *all = json_array();
    sight_each(sight, resource, NULL, append, all);
    return all;
}

static bool is_settled(const DashboardModel *model)
{
    for (size_t i = 0; i < WATCHED_KINDS; i++)
        if (!model->feeds[i].settled)
            return false;
    return true;
}

bool sight_await(Sight sight, const PageState *page, Buf *out, Err *err)
{
    DashboardModel *model = sight.model;
    KeyFilter filter = rights_filter(sight.rights);
    Millis patience = page->at_once ? 0 : page->position ? LONGEST_POLL : LONGEST_FIRST_WAIT;
    Millis deadline = clock_steady() + patience;
    for (;;) {
        if (!sight_check(sight, err))
            return false;
        AUTO_FREE char *view = xasprintf("%s%s", model->epoch, sight.rights->view.hex);
        uint64_t since = str_eq(view, page->view) ? page->position : 0;
        bool has_news =
            page->position ? journal_has_news(&model->rows, since, filter) : is_settled(model);
        if (has_news || clock_steady() >= deadline || task_cancelled()) {
            buf_addf(out, "{\"view\":\"%s\",", view);
            journal_write_since(&model->rows, since, filter, out);
            buf_adds(out, "}");
            return true;
        }
        if (signal_wait(&model->changed, MAX(deadline - clock_steady(), 0)) && page->position)
            task_sleep(GATHER_FOR);
    }
}
