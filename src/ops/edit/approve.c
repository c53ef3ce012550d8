/* An approval is noted on each Release, with the id of the content that it is for. */
#include "ops/edit/edit.h"

#include "api/names.h"
#include "io/loop.h"

enum { PATCHES_AT_ONCE = 16, SHORTEST_HASH = 7 };

/* A label such as main@1a2b3c4 names the newest commit, and status.content the one that brought the
 * change. */
static bool is_revision(const json_t *release, const char *given)
{
    const char *label = json_text(release, "status.revision"), *at = strrchr(label, '@');
    const char *hash = strrchr(given, '@') ? strrchr(given, '@') + 1 : given;
    return str_eq(label, given) || (strlen(hash) >= SHORTEST_HASH &&
                                    (str_starts(hash, at ? at + 1 : label) ||
                                     str_starts(json_str(release, "status.content.commit"), hash)));
}

bool awaits_approval(const json_t *release, const json_t *fleet, const Approval *approval)
{
    const char *content = json_str(release, "status.content.id");
    const char *reason = json_str(json_condition(release, "Ready"), "reason");
    return json_find(json_at(release, "metadata.ownerReferences"), "uid",
                     json_text(fleet, "metadata.uid")) &&
           content && json_bool(release, "status.approval.needed", false) &&
           !str_eq(json_annotation(release, ANNOTATION_APPROVED_CONTENT), content) &&
           (approval->stage ? str_eq(json_str(release, "status.approval.stage"), approval->stage)
                            : str_eq(reason, REASON_WAITING_FOR_APPROVAL)) &&
           (!approval->template || str_eq(json_label(release, LABEL_TEMPLATE), approval->template));
}

static Gate nothing_waits(const json_t *fleet, const Approval *approval)
{
    const char *name = json_text(fleet, "metadata.name");
    const json_t *stage =
        json_find(json_at(fleet, "spec.rollout.stages"), "name", str_or(approval->stage, ""));
    if (approval->stage && !json_bool(stage, "approval", false))
        return gate_stop(REASON_INVALID, "Fleet %s has no stage %s that needs approval", name,
                         approval->stage);
    return gate_stop(REASON_NOT_FOUND, "nothing in Fleet %s waits for an approval%s", name,
                     approval->stage ? "" : "; to approve a stage before its turn, give --stage");
}

/* Takes those of other revisions out of waiting. */
static Gate keep_one_revision(json_t *waiting, const char *given)
{
    AUTO_FREE char *first = xstrdup(json_text(json_array_get(waiting, 0), "status.revision"));
    for (size_t i = json_array_size(waiting); i-- > 0;) {
        const json_t *release = json_array_get(waiting, i);
        const char *revision = json_text(release, "status.revision");
        if (!given && !str_eq(revision, first))
            return gate_stop(REASON_INVALID, "both %s and %s wait; name one with --revision", first,
                             revision);
        if (given && !is_revision(release, given))
            json_array_remove(waiting, i);
    }
    return json_array_size(waiting)
               ? gate_go()
               : gate_stop(REASON_NOT_FOUND, "it is %s that waits, and not %s", first, given);
}

typedef struct {
    const Connection *connection;
    const json_t *releases;
    const char *user;
    TimeText time;
} Signing;

static bool sign(void *context, size_t index, Err *err)
{
    const Signing *signing = context;
    const json_t *release = json_array_get(signing->releases, index);
    AUTO_JSON json_t *patch =
        json_pack("{s{s{ssssss}}}", "metadata", "annotations", ANNOTATION_APPROVED_CONTENT,
                  json_text(release, "status.content.id"), ANNOTATION_APPROVED_BY, signing->user,
                  ANNOTATION_APPROVED_AT, signing->time.text);
    AUTO_JSON json_t *patched =
        release_patch(signing->connection, json_text(release, "metadata.name"), patch, err);
    return patched;
}

Gate edit_approve(const Connection *connection, const Subject *fleet, const Approval *approval)
{
    Err err;
    AUTO_JSON json_t *object = subject_get(connection->kube, fleet, &err);
    Collection all = {.resource = &resource_releases, .namespace = fleet->namespace};
    AUTO_JSON json_t *releases = object ? subject_list(connection->kube, &all, &err) : NULL;
    if (!releases)
        return connection_failure(connection, &err);
    AUTO_JSON json_t *waiting = json_array();
    size_t i;
    json_t *release;
    json_array_foreach (releases, i, release)
        if (awaits_approval(release, object, approval))
            json_array_append(waiting, release);
    Gate gate = json_array_size(waiting) ? keep_one_revision(waiting, approval->revision)
                                         : nothing_waits(object, approval);
    if (gate.answer != GATE_GO)
        return gate;
    AUTO_FREE char *user = connection_user(connection, &err);
    Signing signing = {connection, waiting, user, time_text(clock_now())};
    size_t count = json_array_size(waiting);
    if (!user || !task_each(count, PATCHES_AT_ONCE, sign, &signing, &err))
        return connection_failure(connection, &err);
    release = json_array_get(waiting, 0);
    return gate_done("%s approved revision %s for %zu Release%s in stage %s of Fleet %s", user,
                     json_text(release, "status.revision"), count, str_plural(count),
                     json_text(release, "status.approval.stage"), fleet->name);
}
