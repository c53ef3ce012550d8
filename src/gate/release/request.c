#include "gate/release/state.h"

#include "api/names.h"
#include "base/str.h"

static const char *unless_taken(const json_t *release, const char *annotation, const char *taken)
{
    const char *request = json_annotation(release, annotation);
    return str_eq(request, taken) ? NULL : request;
}

const char *sync_request_open(const ReleaseState *state, const json_t *release)
{
    return unless_taken(release, ANNOTATION_SYNC_REQUESTED, state->sync_request);
}

const char *rollback_request_open(const ReleaseState *state, const json_t *release)
{
    return unless_taken(release, ANNOTATION_ROLLBACK_REQUESTED, state->rollback_request);
}

void sync_request_take(ReleaseState *state, const char *request, const Digest *inputs)
{
    str_assign(&state->sync_request, request);
    state->sync_pending = state->candidate.approved = true;
    /* If an outage kept them from being rendered, the last render is not what was asked for. */
    if (!digest_eq(inputs, &state->candidate.inputs)) {
        state->candidate.render = state->candidate.chart = (Digest){""};
        state->candidate.admitted = false;
    }
    state->candidate.inputs = *inputs;
    state->candidate.waiting_since = 0;
}

static bool is_before(const char *time, const char *other)
{
    Millis first, second;
    return time && other && time_parse(time, &first) && time_parse(other, &second) &&
           first < second;
}

bool deletion_take_request(ReleaseState *state, const json_t *release)
{
    Digest inputs = digest_of_text("deletion");
    candidate_offer(&state->candidate, &inputs, &(Digest){""});
    const char *request = sync_request_open(state, release);
    /* An override that was given for a sync does not hurry a deletion. */
    if (!request || is_before(request, json_str(release, "metadata.deletionTimestamp")))
        return false;
    sync_request_take(state, request, &inputs);
    return true;
}

void sync_request_end(ReleaseState *state, const char *request)
{
    str_assign(&state->sync_request, request);
    state->sync_pending = state->candidate.approved = false;
}

bool rollback_is_overruled(const json_t *release, const char *request)
{
    const char *sync = json_annotation(release, ANNOTATION_SYNC_REQUESTED);
    /* One that was carried out earlier has no say, whatever its clock showed. */
    bool overlaps = str_eq(request, json_str(release, "status.heldRollbackAt")) ||
                    !str_eq(sync, json_str(release, "status.lastHandledSyncAt")) ||
                    json_bool(release, "status.syncPending", false);
    return overlaps && is_before(request, sync);
}

/* Of an annotation that begins with the request that it belongs to. */
static const char *value_for(const json_t *release, const char *key, const char *request)
{
    const char *text = json_annotation(release, key);
    return str_starts(text, request) && text[strlen(request)] == ' ' ? text + strlen(request) + 1
                                                                     : NULL;
}

RequestOptions request_options(const json_t *release, const char *request, const char *revision)
{
    if (!request)
        return (RequestOptions){0};
    const char *only_revision = json_annotation(release, ANNOTATION_MASS_PRUNE_REVISION);
    return (RequestOptions){
        .request = request,
        .by = value_for(release, ANNOTATION_REQUESTED_BY, request),
        .content = value_for(release, ANNOTATION_SYNC_CONTENT, request),
        .approved = true,
        .rerender = str_eq(request, json_annotation(release, ANNOTATION_RERENDER_REQUESTED)),
        .allow_mass_prune =
            str_eq(request, json_annotation(release, ANNOTATION_MASS_PRUNE_REQUESTED)) &&
            (!only_revision || str_eq(only_revision, revision)),
        .override = str_eq(request, json_annotation(release, ANNOTATION_IGNORE_WINDOW))
                        ? str_or(json_annotation(release, ANNOTATION_IGNORE_WINDOW_REASON), NULL)
                        : NULL};
}

RequestOptions pending_request(const ReleaseState *state, const json_t *release,
                               const char *revision)
{
    RequestOptions options =
        request_options(release, state->sync_pending ? state->sync_request : NULL, revision);
    /* Nothing is allowed for other content than was asked for, or once a later request has come. */
    if (!state->candidate.approved || sync_request_open(state, release))
        return (RequestOptions){.request = options.request, .rerender = options.rerender};
    return options;
}
