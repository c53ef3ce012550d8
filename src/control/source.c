#include "control/source.h"

#include "base/log.h"
#include "control/api.h"
#include "control/publish.h"
#include "io/loop.h"

#define DEFAULT_INTERVAL MINUTE
#define LEAST_INTERVAL ((Millis)100)

SourceType source_type(const Source *source)
{
    return source->tracked.reconciler->ops == &git_repository_ops ? SOURCE_GIT : SOURCE_HELM;
}

uint64_t source_ask(Source *source)
{
    /* Shared, so that a ticket from a source that was made again is not mistaken for a later one.
     */
    static uint64_t last_ticket;
    tracked_wake(&source->tracked);
    return source->asked = ++last_ticket;
}

bool source_is_resting(const Source *source)
{
    return source->tried_at && clock_steady() < source->tried_at + source->min_interval;
}

static void source_changed(Tracked *tracked, const json_t *object)
{
    Source *source = (Source *)tracked;
    const char *url = json_str(object, "spec.url");
    const char *request = json_annotation(object, ANNOTATION_SYNC_REQUESTED);
    int64_t generation = json_int(object, "metadata.generation", 0);
    bool moved = !str_eq(url, source->url);
    if (moved) {
        str_assign(&source->url, url);
        listing_unref(TAKE(source->listing));
        free(TAKE(source->failure));
        source->tried_at = 0;
    }
    Err err;
    duration_at(object, "spec.minSyncInterval", 0, &source->min_interval, &err);
    if (generation != source->generation || !str_eq(request, source->request))
        source_ask(source);
    source->generation = generation;
    str_assign(&source->request, request);
    if (moved)
        releases_hear_source(source, true);
}

/* Several objects may name one repository, and a commit must reach their Releases together. */
static void tell_twins(const Source *source)
{
    MAP_EACH (&source->tracked.reconciler->objects, slot) {
        Source *twin = slot->value;
        if (twin != source && twin->listing && twin->asked == twin->answered &&
            str_eq(twin->url, source->url) && !listing_equal(twin->listing, source->listing))
            releases_await_source(twin, source_ask(twin));
    }
}

static void list_remote(Source *source, Millis interval)
{
    AUTO_FREE char *url = xstrdup(source->url);
    Listing *previous = listing_ref(source->listing);
    uint64_t ticket = source->asked;
    Err err;
    Listing *listing =
        source_list(source->tracked.controller->cache,
                    &(Remote){.type = source_type(source), .url = url}, previous, &err);
    listing_unref(previous);
    if (!str_eq(url, source->url) || task_cancelled()) {
        listing_unref(listing);
        return;
    }
    bool news =
        listing ? !source->listing || !listing_equal(listing, source->listing) : !source->listing;
    bool recovers_or_fails = !listing != (source->failure != NULL);
    bool was_asked = source->answered != ticket;
    source->answered = ticket;
    source->tried_at = clock_steady();
    source->failures = listing ? 0 : source->failures + 1;
    source->due_in = listing ? interval : backoff_delay(source->failures, SECOND, interval);
    str_assign(&source->failure, listing ? NULL : err.text);
    if (listing) {
        listing_unref(source->listing);
        source->listing = listing;
    }
    if (news && listing)
        tell_twins(source);
    if (news || recovers_or_fails || was_asked)
        releases_hear_source(source, news);
}

/* How long until the next listing. */
static Millis time_to_listing(const Source *source)
{
    Millis wait = source->asked > source->answered ? 0 : source->due_in;
    return source->tried_at ? source->tried_at + MAX(wait, source->min_interval) - clock_steady()
                            : 0;
}

static bool publish(Source *source, json_t *object, const char *failure, Err *err)
{
    AUTO_JSON json_t *status = status_new(object);
    const json_t *ready = json_condition(object, "Ready");
    bool flips =
        str_eq(json_str(ready, "status"), failure ? "True" : "False") || (!ready && failure);
    const char *reason = failure ? "FetchFailed" : "Fetched";
    const char *message = str_or(failure, "the source answers");
    status_add_condition(status, object, "Ready", failure ? CONDITION_FALSE : CONDITION_TRUE,
                         reason, message);
    json_set_text(status, "lastHandledSyncAt",
                  source->answered == source->asked
                      ? json_annotation(object, ANNOTATION_SYNC_REQUESTED)
                      : json_str(object, "status.lastHandledSyncAt"));
    if (!tracked_write_status(&source->tracked, object, status, err))
        return false;
    if (flips)
        tracked_event(&source->tracked, object, failure != NULL, reason, message);
    return true;
}

static Millis source_reconcile(Tracked *tracked, json_t *object)
{
    Source *source = (Source *)tracked;
    Millis interval;
    Err invalid, err;
    bool valid = duration_at(object, "spec.interval", DEFAULT_INTERVAL, &interval, &invalid);
    if (time_to_listing(source) <= 0)
        list_remote(source, MAX(interval, LEAST_INTERVAL));
    if (!source->tried_at)
        return NEVER; /* its URL changed meanwhile, which has woken it */
    Millis wait = time_to_listing(source);
    AUTO_FREE char *failure = xstrdup(valid ? source->failure : invalid.text);
    if (!publish(source, object, failure, &err) && err.kind != ERR_CANCELLED) {
        log_warn("%s", err.text);
        wait = MIN(wait, 5 * SECOND);
    }
    return clock_now() + wait;
}

static void source_clear(Tracked *tracked)
{
    Source *source = (Source *)tracked;
    listing_unref(source->listing);
    free(source->url);
    free(source->failure);
    free(source->request);
}

const KindOps git_repository_ops = {&resource_git_repositories, sizeof(Source), 16, source_changed,
                                    source_reconcile,           source_clear};
const KindOps helm_registry_ops = {&resource_helm_registries, sizeof(Source), 8, source_changed,
                                   source_reconcile,          source_clear};
