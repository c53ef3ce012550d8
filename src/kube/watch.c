#include "kube/watch.h"

#include "base/log.h"
#include "io/loop.h"

/* The server ends a watch after this long; it is then resumed. */
#define WATCH_SECONDS "600"
#define WATCH_TIMEOUT (11 * MINUTE)
enum { RESUME_TRIES = 4 };

struct Watch {
    Kube *kube;
    Collection collection; /* its strings are in `owned` */
    StrList owned;
    WatchHandlers handlers;
    bool follows;
    Task *task;
    char *position;    /* NULL: list first */
    uint64_t left_at;  /* the last position that was given up */
    char *snapshot;    /* the version of the listing under way */
    bool is_reporting; /* a handler is being told of that listing */
    unsigned listing;
    size_t scanned; /* bytes of the stream's unfinished line that hold no line end */
    bool listed;
    Err *failure;
    Signal settled;
};

static uint64_t parse_version(const char *text)
{
    int64_t version;
    return str_to_int(text, &version) && version > 0 ? (uint64_t)version : 0;
}

uint64_t object_version(const json_t *object)
{
    return parse_version(json_str(object, "metadata.resourceVersion"));
}

static void set_failure(Watch *watch, const Err *err)
{
    NO_WAIT("a watch handler");
    bool changed =
        err ? !watch->failure || !str_eq(watch->failure->text, err->text) : watch->failure != NULL;
    free(TAKE(watch->failure));
    if (err) {
        watch->failure = NEW(Err);
        *watch->failure = *err;
    }
    signal_notify(&watch->settled);
    if (changed && watch->handlers.on_failure_change)
        watch->handlers.on_failure_change(watch->handlers.context);
}

static bool report_listed(void *context, json_t *object)
{
    NO_WAIT("a watch handler");
    Watch *watch = context;
    watch->is_reporting = true;
    watch->handlers.on_object(watch->handlers.context, object, false);
    watch->is_reporting = false;
    return true;
}

static bool list_all(Watch *watch, Err *err)
{
    watch->listing++;
    if (!kube_list(watch->kube, &watch->collection, report_listed, watch, &watch->snapshot, err))
        return false;
    NO_WAIT("a watch handler");
    str_assign(&watch->position, watch->snapshot);
    /* A server's cache may be behind what has now been reported. */
    watch->collection.cached = false;
    watch->listed = watch->is_reporting = true;
    if (watch->handlers.on_listed)
        watch->handlers.on_listed(watch->handlers.context);
    watch->is_reporting = false;
    set_failure(watch, NULL);
    return true;
}

static bool handle_event(Watch *watch, const char *line, size_t len, Err *err)
{
    NO_WAIT("a watch handler");
    AUTO_JSON json_t *event = json_parse(line, len, err);
    if (!event)
        return false;
    json_t *object = json_at(event, "object");
    const char *type = json_text(event, "type");
    if (str_eq(type, "ERROR")) {
        err_set(err, "%s", json_text(object, "message"));
        err->status = (int)json_int(object, "code", 0);
        return false;
    }
    if (!str_eq(type, "BOOKMARK"))
        watch->handlers.on_object(watch->handlers.context, object, str_eq(type, "DELETED"));
    str_assign(&watch->position, json_text(object, "metadata.resourceVersion"));
    return true;
}

static bool on_stream_data(void *context, Buf *body, Err *err)
{
    Watch *watch = context;
    size_t used = 0;
    const char *end;
    while ((end = memchr(body->data + watch->scanned, '\n', body->len - watch->scanned))) {
        size_t len = (size_t)(end - body->data) - used;
        if (len > 0 && !handle_event(watch, body->data + used, len, err))
            return false;
        watch->scanned = used += len + 1;
    }
    buf_drop_front(body, used);
    watch->scanned = body->len;
    return true;
}

static bool follow(Watch *watch, bool *answered, Err *err)
{
    AUTO_FREE char *path = collection_path(&watch->collection);
    path_add_query(&path, "watch", "true");
    path_add_query(&path, "allowWatchBookmarks", "true");
    path_add_query(&path, "timeoutSeconds", WATCH_SECONDS);
    path_add_query(&path, "resourceVersion", watch->position);
    KubeRequest request = {.path = path,
                           .accept = watch->collection.metadata_only ? ACCEPT_METADATA : NULL,
                           .timeout = WATCH_TIMEOUT};
    watch->scanned = 0;
    return kube_stream(watch->kube, &request, on_stream_data, watch, answered, err);
}

static void run(void *context)
{
    Watch *watch = context;
    unsigned short_runs = 0;
    while (!task_cancelled() && (watch->follows || !watch->listed)) {
        Err err = {0};
        if (!watch->position && !list_all(watch, &err)) {
            if (err.kind != ERR_CANCELLED && err.status != HTTP_GONE)
                set_failure(watch, &err);
            task_sleep(backoff_delay(++short_runs, 200, 10 * SECOND));
            continue;
        }
        if (!watch->follows)
            return;
        Millis began_at = clock_steady();
        bool answered;
        if (!follow(watch, &answered, &err))
            log_debug("watch of %s: %s", watch->collection.resource->plural, err.text);
        short_runs = clock_steady() - began_at < SECOND ? short_runs + 1 : 0;
        /* A server that was down may come back restored, and then takes a watch from a version that
         * it has yet to reach, and says nothing. Listing also reports why a watch cannot be had. */
        bool was_down = !answered || err.status >= 500;
        if (was_down || err.status == HTTP_GONE || err.status == HTTP_NOT_FOUND ||
            short_runs >= RESUME_TRIES) {
            watch->left_at = watch_position(watch);
            free(TAKE(watch->position));
        }
        if (short_runs > 1)
            task_sleep(backoff_delay(short_runs - 1, 100, 10 * SECOND));
    }
}

static Watch *start(Kube *kube, const Collection *collection, const WatchHandlers *handlers,
                    bool follows)
{
    Watch *watch = NEW(Watch);
    *watch =
        (Watch){.kube = kube, .collection = *collection, .handlers = *handlers, .follows = follows};
    const char **strings[] = {&watch->collection.namespace, &watch->collection.labels,
                              &watch->collection.fields};
    for (size_t i = 0; i < COUNT(strings); i++) {
        strlist_add(&watch->owned, *strings[i]);
        *strings[i] = watch->owned.items[i];
    }
    watch->task = task_start(run, watch);
    return watch;
}

Watch *watch_start(Kube *kube, const Collection *collection, const WatchHandlers *handlers)
{
    return start(kube, collection, handlers, true);
}

Watch *watch_once(Kube *kube, const Collection *collection, const WatchHandlers *handlers)
{
    return start(kube, collection, handlers, false);
}

void watch_follow(Watch *watch)
{
    watch->follows = true;
    if (!task_done(watch->task))
        return;
    task_join(watch->task);
    watch->task = task_start(run, watch);
}

void watch_stop(Watch *watch)
{
    MAY_WAIT();
    if (!watch)
        return;
    task_stop(&watch->task);
    strlist_free(&watch->owned);
    free(watch->position);
    free(watch->snapshot);
    free(watch->failure);
    free(watch);
}

bool watch_ready(Watch *watch, Err *err)
{
    MAY_WAIT();
    while (!watch->listed && !watch->failure)
        if (!signal_wait(&watch->settled, NEVER))
            return err_cancelled(err);
    if (watch->failure)
        *err = *watch->failure;
    return !watch->failure;
}

const Err *watch_failure(const Watch *watch)
{
    return watch->failure;
}

unsigned watch_listing(const Watch *watch)
{
    return watch->listing;
}

uint64_t watch_position(const Watch *watch)
{
    return parse_version(watch->position);
}

bool watch_overrules(const Watch *watch, uint64_t known)
{
    if (!watch->is_reporting)
        return false;
    uint64_t snapshot = parse_version(watch->snapshot);
    return known <= snapshot || snapshot < watch->left_at;
}
