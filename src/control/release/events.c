/* A Release's events. */
#include "control/release/release.h"

#include "base/log.h"
#include "graph/update.h"

static const json_t *condition_in(const json_t *status, const char *type)
{
    return json_find(json_at(status, "conditions"), "type", type);
}

bool reason_changes(const json_t *before, const json_t *after, const char *type)
{
    return !str_eq(json_text(condition_in(before, type), "reason"),
                   json_text(condition_in(after, type), "reason"));
}

static void announce_condition(const Pass *pass, const char *type)
{
    const json_t *condition = json_condition(pass->object, type);
    const char *reason = json_str(condition, "reason");
    if (reason && !reason_has(reason, NO_EVENT))
        managed_event(&pass->release->managed, pass->object, reason,
                      json_text(condition, "message"));
}

void release_announce(const Pass *pass, const json_t *before)
{
    const json_t *after = json_at(pass->object, "status");
    bool applied_changes = reason_changes(before, after, "Applied");
    /* That one more revision is applied is in the status and the history, and is no event. */
    bool is_routine = str_eq(json_text(condition_in(after, "Applied"), "reason"), REASON_APPLIED);
    if (applied_changes ||
        (!is_routine && !str_eq(json_text(before, "revision"), json_text(after, "revision"))))
        announce_condition(pass, "Applied");
    else if (!str_eq(json_text(before, "renderRef"), json_text(after, "renderRef")) && is_routine)
        log_info("Release %s: Applied: %s", pass->release->managed.key,
                 json_text(condition_in(after, "Applied"), "message"));
    if (reason_changes(before, after, CONDITION_UP_TO_DATE))
        announce_condition(pass, CONDITION_UP_TO_DATE);
    /* A Fleet speaks for its Releases. */
    if (!pass->release->spec.fleet_key && release_has_just_finished(pass, before))
        managed_report(&pass->release->managed, pass->object, NOTIFY_FINISHED, REASON_APPLIED,
                       json_text(condition_in(after, "Applied"), "message"));
    const char *healthy = json_str(condition_in(after, "Healthy"), "status");
    /* Health that comes together with Applied is no news of its own. */
    if (reason_changes(before, after, "Healthy") &&
        (str_eq(healthy, "False") || (str_eq(healthy, "True") && !applied_changes)))
        announce_condition(pass, "Healthy");
}

/* Changes of one type become one event, however many there are. */
void release_note(Release *release, const Change *change)
{
    static const char *const reasons[] = {
        [CHANGE_ADOPTED] = REASON_ADOPTED,        [CHANGE_REPAIRED] = REASON_DRIFT_CORRECTED,
        [CHANGE_DELETED] = REASON_DELETED,        [CHANGE_KEPT] = REASON_KEPT,
        [CHANGE_WARNING] = REASON_WARNING,        [CHANGE_HOOK_RAN] = REASON_HOOK_SUCCEEDED,
        [CHANGE_OVERRIDE] = REASON_WINDOW_IGNORED};
    char line[MESSAGE_SIZE];
    message_format(line, "%s%s%s", str_or(change->object, ""),
                   change->object && *change->note ? ": " : "", change->note);
    if (change->object)
        log_debug("Release %s: %s %s", release->managed.key, change_name(change->type), line);
    release_measure_change(change);
    const char *reason = reasons[change->type];
    if (!reason)
        return;
    json_t *notes = release->outbox.notes = release->outbox.notes ?: json_object();
    if (json_str(notes, reason))
        message_format(line, "%s; %s", json_str(notes, reason), line);
    json_set_text(notes, reason, line);
}

void release_flush_notes(const Pass *pass)
{
    AUTO_JSON json_t *notes = TAKE(pass->release->outbox.notes);
    const char *reason;
    const json_t *message;
    json_object_foreach (notes, reason, message)
        managed_event(&pass->release->managed, pass->object, reason, json_string_value(message));
}
