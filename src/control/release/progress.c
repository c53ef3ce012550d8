/* What a Release's status says of its content: which commit brought it, who approved it, and how
 * long a sync takes. */
#include "control/release/release.h"

#include "api/names.h"
#include "control/source/source.h"

#include <stdio.h>

static bool is_ready(const json_t *status)
{
    return str_eq(json_str(json_find(json_at(status, "conditions"), "type", "Ready"), "status"),
                  "True");
}

bool release_is_approved(const Release *release, const json_t *object)
{
    const char *content = release->render.content.hex;
    return *content && str_eq(json_annotation(object, ANNOTATION_APPROVED_CONTENT), content);
}

/* None while there is nothing to say of it. A failure is told apart by its message. */
static Digest newest_content(const Release *release)
{
    const Gate *failure = release->render.failure;
    if (release->runs.pinned || (failure && reason_has(failure->reason, NO_CONTENT | CUT_OFF)))
        return (Digest){""};
    return failure ? digest_of_text(failure->message) : release->render.content;
}

static json_t *content_status(const Pass *pass, const json_t *status)
{
    const Release *release = pass->release;
    const json_t *before = json_at(pass->object, "status");
    json_t *content = json_deep_copy(json_at(before, "content"));
    Digest id = newest_content(release);
    if (*id.hex && !str_eq(json_str(content, "id"), id.hex)) {
        /* The first time, content that is deployed already is no commit's. */
        bool is_news = content || !is_ready(status) ||
                       !str_eq(json_str(before, "renderRef"), json_str(status, "renderRef"));
        bool in_git = release->spec.source_kind == &git_source;
        json_decref(content);
        content = json_pack("{ssss*}", "id", id.hex, "commit",
                            is_news && in_git ? release->render.revision_id : NULL);
    }
    if (*id.hex && is_ready(status) && !release_is_out_of_date(release))
        json_object_set_new(content, "deployed", json_true());
    return content;
}

static json_t *approval_status(const Pass *pass, const char *stage)
{
    const Release *release = pass->release;
    const json_t *object = pass->object;
    if (release_is_approved(release, object))
        return json_pack("{ssss*ss*}", "stage", stage, "by",
                         json_annotation(object, ANNOTATION_APPROVED_BY), "at",
                         json_annotation(object, ANNOTATION_APPROVED_AT));
    bool is_needed = release->runs.next && !release->runs.pinned;
    return is_needed ? json_pack("{sssb}", "stage", stage, "needed", true) : NULL;
}

void release_add_progress(const Pass *pass, json_t *status)
{
    const Release *release = pass->release;
    const Source *source = release_source(release);
    ReleaseFacts facts = {0};
    releases_of(release)->fleets.observe(release, &facts);
    const char *stage = facts.fleet.approval_stage;
    /* After a restart, its Fleet has no plan at first. */
    bool may_have_stage = facts.fleet.key && facts.fleet.soak == NEVER;
    if (stage || release->runs.next || (source && source->reports_commits) ||
        (may_have_stage && json_at(pass->object, "status.content")))
        json_object_set_new(status, "content", content_status(pass, status));
    if (stage)
        json_object_set_new(status, "approval", approval_status(pass, stage));
    else if (may_have_stage)
        json_object_set(status, "approval", json_at(pass->object, "status.approval"));
    SyncTime time;
    if (history_sync_time(release->link.inventory, &time))
        json_object_set_new(status, "syncTime",
                            json_pack("{sIsI}", "applied", (json_int_t)time.applied, "ready",
                                      (json_int_t)time.ready));
    else
        json_object_set(status, "syncTime", json_at(pass->object, "status.syncTime"));
}

/* Other messages may quote a server, a file or a Pod. */
static const char *public_cause(const json_t *ready)
{
    const char *reason = json_text(ready, "reason");
    return reason_is_about(reason, TOPIC_TIME) || reason_is_about(reason, TOPIC_STAGE)
               ? json_text(ready, "message")
               : reason;
}

static bool is_failure(const char *reason)
{
    const Reason *row = reason_find(reason);
    return (row->state == STATE_STOPPED || row->severity == SEVERITY_FAILURE) &&
           !reason_has(reason, CUT_OFF | NO_CONTENT) && row->topic != TOPIC_STAGE;
}

void release_read_progress(Release *release, const json_t *object)
{
    const json_t *content = json_at(object, "status.content");
    bool had_one = release->told;
    free(TAKE(release->told));
    if (content) {
        const json_t *ready = json_condition(object, "Ready");
        const char *reason = json_text(ready, "reason"), *cause = public_cause(ready);
        Told *told = release->told = xcalloc(1, sizeof *told + strlen(cause) + 1);
        told->content = digest_parse(json_str(content, "id"));
        snprintf(told->commit, sizeof told->commit, "%s", json_text(content, "commit"));
        memcpy(told->cause, cause, strlen(cause));
        told->waits_for_others =
            reason_is_about(reason, TOPIC_ORDER) ||
            (reason_is_about(reason, TOPIC_STAGE) && !str_eq(reason, REASON_WAITING_FOR_APPROVAL));
        told->is_cut_off = reason_has(reason, CUT_OFF);
        told->progress = json_bool(content, "deployed", false) ? PROGRESS_DEPLOYED
                         : is_failure(reason)                  ? PROGRESS_FAILED
                                                               : PROGRESS_WAITING;
    }
    if (content || had_one)
        managed_notify(&release->managed, NOTICE_STATE);
}

bool release_has_untold_content(const Release *release)
{
    Digest id = newest_content(release);
    return !release->managed.foreign && !release->managed.deleting &&
           (release_is_out_of_date(release) ||
            (*id.hex && release->told && !digest_eq(&id, &release->told->content)));
}

bool release_has_just_finished(const Pass *pass, const json_t *before)
{
    const json_t *after = json_at(pass->object, "status");
    if (!is_ready(after) || !before)
        return is_ready(after);
    if (is_ready(before))
        return !str_eq(json_str(before, "renderRef"), json_str(after, "renderRef"));
    /* Otherwise it has only been unhealthy for a while. */
    const Run *last = history_last(pass->release->link.inventory);
    const json_t *waited = json_find(json_at(before, "conditions"), "type", "Ready");
    return json_time(waited, "lastTransitionTime") <= MAX(last->healthy_at, last->applied_at);
}
