#include "control/stream/stream.h"

#include "api/names.h"
#include "base/log.h"
#include "io/loop.h"

#define DEFAULT_INTERVAL MINUTE
#define LEAST_INTERVAL ((Millis)100)
#define RETRY_AFTER (5 * SECOND)
/* Counting costs as much as there are Releases, and each of them asks for it as it moves. */
#define PUBLISH_EVERY ((Millis)500)
/* Refetch a graph older than this before an update, so that a pause takes effect at once. */
#define FRESH_FOR (5 * SECOND)

UpdateStream *update_stream_find(const Controller *controller, const char *key)
{
    return key ? map_get(&controller->update_streams->objects, key) : NULL;
}

const Graph *update_stream_graph(const UpdateStream *stream)
{
    if (stream->folder.stream)
        return stream_graph(stream->folder.stream, NULL, false);
    return stream->served ? served_graph(stream->served) : NULL;
}

static void note_change(UpdateStream *stream)
{
    stream->changes++;
    managed_wake(&stream->managed);
}

static Source *source_of(const UpdateStream *stream)
{
    return stream->source.key
               ? source_find(stream->managed.controller, &git_source, stream->source.key)
               : NULL;
}

bool update_stream_is_fresh(const UpdateStream *stream)
{
    const Source *source = source_of(stream);
    Millis asked_at = source ? source->tried_at : stream->loaded_at;
    return stream->changes == stream->changes_seen &&
           (clock_steady() - asked_at < FRESH_FOR || (source && source_is_resting(source)));
}

void update_stream_refresh(UpdateStream *stream)
{
    Source *source = source_of(stream);
    stream->awaited = true;
    if (stream->changes != stream->changes_seen)
        return;
    if (!source)
        note_change(stream);
    else if (source->asked == source->answered)
        source_ask(source);
}

static void stream_notice(Managed *managed, const Managed *source, Notice notice)
{
    (void)source;
    if (notice == NOTICE_CONTENT || notice == NOTICE_STATE)
        note_change((UpdateStream *)managed);
}

static Digest origin_of(const json_t *object)
{
    AUTO_JSON json_t *parts =
        json_pack("[O?,O?,O?]", json_at(object, "spec.gitRepository"),
                  json_at(object, "spec.cincinnati"), json_at(object, "spec.verify"));
    AUTO_FREE char *text = json_to_text(parts);
    return digest_of_text(text);
}

static void stream_changed(Managed *managed, const json_t *object)
{
    UpdateStream *stream = (UpdateStream *)managed;
    Digest origin = origin_of(object);
    if (!digest_eq(&origin, &stream->origin)) {
        update_stream_forget(stream);
        stream->origin = origin;
        stream->loaded_at = 0;
    }
    const json_t *repository = json_at(object, "spec.gitRepository");
    AUTO_FREE char *source_key = repository ? reference_key(object, repository) : NULL;
    reference_set(&stream->source, managed, managed->controller->git_repositories, source_key);
    stream->max_failures = json_int(object, "spec.maxFailures", -1);
    stream->automatic = json_bool(object, "spec.automatic", true);
    json_decref(stream->allowed_namespaces);
    stream->allowed_namespaces = json_incref(json_at(object, "spec.allowedNamespaces"));
    json_decref(TAKE(stream->failures));
    note_change(stream);
}

static void load(UpdateStream *stream, const json_t *object)
{
    uint64_t changes = stream->changes;
    Digest origin = stream->origin;
    Gate gate = update_stream_load(stream, object);
    if (gate.answer == GATE_WAIT)
        stream->loaded_at = 0;
    if (gate.answer == GATE_WAIT || task_cancelled() || !digest_eq(&origin, &stream->origin))
        return;
    bool news = !stream->loaded_at || (gate.answer == GATE_GO) != !stream->trouble;
    free(TAKE(stream->trouble));
    if (gate.answer != GATE_GO) {
        stream->trouble = NEW(Gate);
        *stream->trouble = gate;
    }
    stream->changes_seen = changes;
    stream->loaded_at = clock_steady();
    stream->published_at = 0; /* the serial is not kept waiting */
    if (news || stream->awaited)
        managed_notify(&stream->managed, NOTICE_STATE);
    stream->awaited = false;
}

static Millis time_to_load(const UpdateStream *stream, const json_t *object)
{
    Millis interval;
    Err err; /* the schema has checked it */
    duration_at(object, "spec.interval", DEFAULT_INTERVAL, &interval, &err);
    if (stream->trouble && str_eq(stream->trouble->reason, REASON_FETCH_FAILED))
        interval = MIN(interval, RETRY_AFTER);
    return stream->loaded_at + MAX(interval, LEAST_INTERVAL) - clock_steady();
}

static Millis stream_reconcile(Managed *managed, json_t *object)
{
    UpdateStream *stream = (UpdateStream *)managed;
    if (stream->changes != stream->changes_seen || !stream->loaded_at ||
        time_to_load(stream, object) <= 0)
        load(stream, object);
    /* Its GitRepository's answer, or the edit that came meanwhile, wakes it. */
    if (!stream->loaded_at)
        return NEVER;
    Millis wait = time_to_load(stream, object);
    Millis rest = stream->published_at + PUBLISH_EVERY - clock_steady();
    if (stream->published_at && rest > 0)
        return clock_now() + MIN(wait, rest);
    stream->published_at = clock_steady();
    Err err;
    if (!update_stream_publish(stream, object, &err) && err.kind != ERR_CANCELLED) {
        log_warn("%s", err.text);
        wait = MIN(wait, RETRY_AFTER);
    }
    return clock_now() + wait;
}

static void stream_clear(Managed *managed)
{
    UpdateStream *stream = (UpdateStream *)managed;
    stream_release(&stream->folder.stream);
    served_graph_free(stream->served);
    json_decref(stream->failures);
    json_decref(stream->allowed_namespaces);
    reference_clear(&stream->source);
    free(stream->name);
    free(stream->revision);
    free(stream->trouble);
}

const KindOps update_stream_ops = {.resource = &resource_update_streams,
                                   .size = sizeof(UpdateStream),
                                   .workers = 16,
                                   .changed = stream_changed,
                                   .notice = stream_notice,
                                   .reconcile = stream_reconcile,
                                   .clear = stream_clear};
