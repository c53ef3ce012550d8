#include "ops/status/why.h"

#include "api/names.h"
#include "base/map.h"
#include "io/loop.h"
#include "nodes/spec.h"
#include "ops/status/status.h"
#include "source/kinds.h"

#define WINDOW_WORDS "the next window opens"

enum { LONGEST_CHAIN = 32 };

static const Resource *resource_of(const char *kind)
{
    const Resource *const known[] = {&resource_releases, &resource_clusters, &resource_fleets,
                                     &resource_update_streams};
    for (size_t i = 0; i < COUNT(known); i++)
        if (str_eq(kind, known[i]->kind))
            return known[i];
    const SourceKind *source = source_kind_for_object(kind);
    return source ? &source->resource : NULL;
}

json_t *why_link(const Subject *subject, bool ready, const char *reason, const char *message)
{
    return json_pack("{s:s,s:s,s:s,s:b,s:s,s:s}", "kind", subject->resource->kind, "namespace",
                     subject->namespace, "name", subject->name, "ready", ready, "reason", reason,
                     "message", message);
}

char *why_paused(const json_t *object)
{
    const char *why = json_annotation(object, ANNOTATION_PAUSE_REASON);
    return xasprintf("it is paused until `convoy resume`%s%s", why ? ": " : "", str_or(why, ""));
}

static json_t *link_of(const Subject *subject, const json_t *object)
{
    const json_t *ready = release_telling_condition(object);
    if (json_int(ready, "observedGeneration", 0) != json_int(object, "metadata.generation", 0))
        return why_link(subject, false, REASON_WAITING_FOR_CONTROLLER,
                        "the controller has not looked at its spec; is it running?");
    bool is_ready = str_eq(json_str(ready, "status"), "True");
    /* A paused one may be ready, and still be what another waits for. */
    if (is_ready && json_bool(object, "spec.paused", false)) {
        AUTO_FREE char *message = why_paused(object);
        return why_link(subject, true, REASON_PAUSED, message);
    }
    json_t *link =
        why_link(subject, is_ready, json_text(ready, "reason"), json_text(ready, "message"));
    json_set_text(link, "until", json_str(object, "status.waitingUntil"));
    return link;
}

/* What `convoy apply` deployed has no object of its own. */
static json_t *applied_chain(const Connection *connection, const Subject *subject)
{
    Gate gate;
    if (subject->resource != &resource_releases ||
        !status_of_applied(connection, subject->name, &gate))
        return NULL;
    bool ready = gate.answer == GATE_GO;
    return json_pack("[o]", why_link(subject, ready, ready ? REASON_APPLIED : gate.reason,
                                     ready ? "it is applied and healthy" : gate.message));
}

json_t *why_chain(const Connection *connection, const Subject *subject, Err *err)
{
    AUTO_JSON json_t *object = subject_get(connection->kube, subject, err);
    if (!object)
        return applied_chain(connection, subject);
    if (subject->resource == &resource_node_groups || subject->resource == &resource_cycle_requests)
        return why_nodes_chain(connection, object, err);
    AUTO_JSON json_t *chain = json_pack("[o]", link_of(subject, object));
    AUTO_MAP Map seen = {0};
    map_put(&seen, json_text(object, "metadata.uid"), chain);
    while (json_array_size(chain) < LONGEST_CHAIN) {
        const json_t *last = json_array_get(chain, json_array_size(chain) - 1);
        AUTO_JSON json_t *awaited = json_incref(json_at(object, "status.waitingFor"));
        Subject next = {resource_of(json_str(awaited, "kind")), json_text(awaited, "namespace"),
                        json_text(awaited, "name")};
        if (!next.resource || str_eq(json_str(last, "reason"), REASON_WAITING_FOR_CONTROLLER))
            break;
        Err unread;
        json_decref(object);
        object = subject_get(connection->kube, &next, &unread);
        if (task_cancelled()) {
            err_cancelled(err);
            return NULL;
        }
        /* One that is missing or may not be read ends it: the last message has said what is known.
         */
        if (!object || map_put(&seen, json_text(object, "metadata.uid"), chain))
            break;
        json_array_append_new(chain, link_of(&next, object));
    }
    return TAKE(chain);
}

/* "3 h", "3 h 20 min", "2 d 4 h": no finer than one would plan by. */
static void add_span(Buf *out, Millis span)
{
    long long minutes = (span + MINUTE / 2) / MINUTE, hours = minutes / 60;
    if (span < 2 * MINUTE)
        buf_addf(out, "%lld s", (long long)((span + SECOND - 1) / SECOND));
    else if (hours == 0)
        buf_addf(out, "%lld min", minutes);
    else if (hours < 48)
        buf_addf(out, minutes % 60 ? "%lld h %lld min" : "%lld h", hours, minutes % 60);
    else
        buf_addf(out, hours % 24 ? "%lld d %lld h" : "%lld d", hours / 24, hours % 24);
}

static void add_time_left(Buf *out, const json_t *link)
{
    Millis until;
    if (!time_parse(json_str(link, "until"), &until))
        return;
    /* Times are stored in whole seconds, and a controller acts within one. */
    if (until + 2 * SECOND < clock_now()) {
        buf_adds(out, ", which is past; is the controller running?");
        return;
    }
    buf_adds(out, ", in ");
    add_span(out, MAX(until - clock_now(), 0));
}

static void add_name(Buf *out, const json_t *link, const json_t *first)
{
    if (!str_eq(json_str(link, "kind"), "Release"))
        buf_addf(out, "%s ", json_text(link, "kind"));
    const char *namespace = json_text(link, "namespace");
    if (*namespace && !str_eq(namespace, json_str(first, "namespace")))
        buf_addf(out, "%s/", namespace);
    buf_adds(out, json_text(link, "name"));
}

/* Only the grammar depends on how a message begins; any other follows a colon.
 * "frontend waits for backend, which waits for its window, which opens ..., in 3 h" */
char *why_sentence(const json_t *chain)
{
    Buf text = {0};
    size_t count = json_array_size(chain);
    const json_t *first = json_array_get(chain, 0), *last = json_array_get(chain, count - 1);
    for (size_t i = 0; i < count; i++) {
        buf_adds(&text, i == 0 ? "" : i == 1 ? " waits for " : ", which waits for ");
        add_name(&text, json_array_get(chain, i), first);
    }
    const char *message = json_text(last, "message"), *which = count > 1 ? ", which" : "";
    if (count == 1 && json_bool(last, "ready", false))
        buf_addf(&text, " waits for nothing: %s", message);
    else if (str_starts(message, WINDOW_WORDS))
        buf_addf(&text, "%s waits for its window, which opens%s", which,
                 message + strlen(WINDOW_WORDS));
    else if (str_starts(message, "waits for ") || str_starts(message, "it is "))
        buf_addf(&text, "%s %s", which, message + (str_starts(message, "it ") ? 3 : 0));
    else
        buf_addf(&text, ": %s", message);
    add_time_left(&text, last);
    return buf_take(&text);
}
