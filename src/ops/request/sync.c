#include "api/names.h"
#include "ops/request/request.h"

static Gate judge(const json_t *release, const char *goal UNUSED)
{
    Gate gate = release_gate(release);
    if (gate.answer == GATE_GO)
        message_format(gate.message, "%s is ready at revision %s%s%s",
                       json_text(release, "metadata.name"),
                       str_or(json_str(release, "status.revision"), "unknown"),
                       *gate.message ? "; " : "", gate.message);
    return gate;
}

static const RequestKind sync_request = {
    "sync", "Syncing", ANNOTATION_SYNC_REQUESTED, "status.lastHandledSyncAt", NULL, judge};

/* Who has read the guard's message has agreed to that revision, and not to one pushed since. */
static void name_stopped_revision(const json_t *release, json_t *annotations)
{
    bool stopped =
        str_eq(json_str(json_condition(release, "Applied"), "reason"), REASON_MASS_PRUNE);
    json_object_set_new(annotations, ANNOTATION_MASS_PRUNE_REVISION,
                        stopped ? json_string(json_text(release, "status.revision")) : json_null());
}

Gate request_sync(Request *request, bool rerender, bool allow_mass_prune)
{
    Err err;
    /* The token is a time, so the API server's clock has to be known first. */
    request->read = release_get(request->connection, request->name, &err);
    if (!request->read && (allow_mass_prune || err.status != HTTP_FORBIDDEN))
        return connection_failure(request->connection, &err);
    const char *token = request_token(request);
    json_t *with = json_object();
    json_set_text(with, ANNOTATION_RERENDER_REQUESTED, rerender ? token : NULL);
    json_set_text(with, ANNOTATION_MASS_PRUNE_REQUESTED, allow_mass_prune ? token : NULL);
    if (request->content)
        json_object_set_new(with, ANNOTATION_SYNC_CONTENT,
                            json_sprintf("%s %s", token, request->content));
    if (allow_mass_prune)
        name_stopped_revision(request->read, with);
    return request_send(request, &sync_request, with);
}
