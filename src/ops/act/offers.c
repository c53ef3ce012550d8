#include "ops/act/offers.h"

#include "api/names.h"
#include "base/digest.h"
#include "nodes/spec.h"
#include "ops/edit/edit.h"
#include "ops/schedule/schedule.h"
#include "ops/status/summary.h"

enum { MOST_CLUSTERS_NAMED = 12 };

typedef struct {
    const Standing *standing;
    const json_t *object;
    const char *name;
    json_t *offers;
} Offering;

/* Takes over effect and command. */
static json_t *offer(const Offering *offering, const char *action, const char *label,
                     json_t *effect, json_t *command)
{
    json_t *made = json_pack("{sssssoso}", "action", action, "label", label, "effect", effect,
                             "command", command);
    json_array_append_new(offering->offers, made);
    return made;
}

static json_t *offer_on_release(const Offering *offering, const char *action, const char *label,
                                json_t *effect)
{
    return offer(offering, action, label, effect,
                 json_pack("[sss]", "release", action, offering->name));
}

static void add_words(json_t *offered, const char *flag, const char *value)
{
    AUTO_JSON json_t *words = json_pack("[ss*]", flag, value);
    json_array_extend(json_at(offered, "command"), words);
}

static void make_override(json_t *offered)
{
    json_object_set_new(offered, "override", json_true());
    json_set_text(offered, "reason", "required");
    add_words(offered, "--ignore-window", NULL);
    add_words(offered, "--reason", "WHY");
}

typedef enum { WINDOW_OPEN, WINDOW_CLOSED, WINDOW_FROZEN } WindowState;

static WindowState window_state(const json_t *owners, Millis now)
{
    Schedules schedules = schedules_of(owners);
    Millis reserve = schedule_reserve(owners);
    return window_gate(&schedules, reserve, false, now).answer == GATE_GO  ? WINDOW_OPEN
           : window_gate(&schedules, reserve, true, now).answer == GATE_GO ? WINDOW_CLOSED
                                                                           : WINDOW_FROZEN;
}

/* No request passes these. */
static bool is_held_by_others(const char *reason)
{
    return reason_is_about(reason, TOPIC_STAGE) ||
           (reason_is_about(reason, TOPIC_ORDER) && reason_has(reason, OF_NEWEST));
}

static json_t *offer_sync(const Offering *offering, const char *label, const char *how)
{
    const json_t *pin = json_at(offering->object, "pin");
    json_t *made =
        offer_on_release(offering, "sync", label,
                         json_sprintf("%s %s.",
                                      pin ? "Applies the render that it is pinned to again"
                                          : "Fetches the source, and applies its newest revision",
                                      how));
    json_set_text(made, "diff", offering->name);
    json_set_text(made, "content", json_str(offering->object, "status.content.id"));
    return made;
}

static void offer_syncs(const Offering *offering, const char *reason, WindowState window)
{
    if (window == WINDOW_OPEN && str_eq(reason, REASON_MASS_PRUNE)) {
        json_t *made =
            offer_sync(offering, "Allow the prune", "although that deletes most of its objects");
        json_object_set_new(made, "massPrune", json_true());
        add_words(made, "--allow-mass-prune", NULL);
    } else if (window == WINDOW_OPEN) {
        offer_sync(offering, "Sync", "now");
    } else if (str_eq(reason, REASON_WAITING_FOR_SYNC)) {
        offer_sync(offering, "Sync in the next window", "once its window opens");
    }
    if (window == WINDOW_CLOSED)
        make_override(
            offer_sync(offering, "Sync outside the window", "now, although its window is closed"));
}

static bool was_applied_whole(const json_t *entry)
{
    return str_eq(json_str(entry, "outcome"), "Healthy") ||
           str_eq(json_str(entry, "outcome"), "Applied");
}

/* To each render that was applied whole, the newest first. */
static void offer_rollbacks(const Offering *offering, WindowState window)
{
    const json_t *history = offering->standing->history, *entry;
    const char *current = json_str(json_array_get(history, 0), "renderRef");
    size_t i;
    json_array_foreach (history, i, entry) {
        const char *to = json_text(entry, "renderRef");
        if (str_eq(to, current) || json_find(offering->offers, "to", to) ||
            !was_applied_whole(entry))
            continue;
        json_t *made = offer_on_release(
            offering, "rollback", "Roll back",
            json_sprintf("Applies the stored render of %s now%s. The Release stays there until %s.",
                         json_text(entry, "revision"),
                         window == WINDOW_OPEN ? "" : ", although its window is closed",
                         json_at(offering->object, "spec.updates")
                             ? "it takes another update"
                             : "its content changes, or it is synced"));
        json_set_text(made, "to", to);
        json_set_text(made, "diff", offering->name);
        add_words(made, "--to", to);
        if (window != WINDOW_OPEN)
            make_override(made);
    }
}

static void offer_pin(const Offering *offering)
{
    /* What runs, and not what has been tried since. */
    const json_t *history = offering->standing->history, *current = NULL;
    for (size_t i = json_array_size(history); i-- > 0;)
        current =
            was_applied_whole(json_array_get(history, i)) ? json_array_get(history, i) : current;
    if (json_at(offering->object, "pin")) {
        offer_on_release(offering, "unpin", "Unpin",
                         json_string("The Release follows its source again, through its gates."));
    } else if (current) {
        json_t *made = offer_on_release(
            offering, "pin", "Pin",
            json_sprintf("Holds the Release at %s. No commit is deployed until it is unpinned, and "
                         "drift is still corrected.",
                         json_text(current, "revision")));
        json_set_text(made, "to", json_str(current, "renderRef"));
        add_words(made, "--to", json_str(current, "renderRef"));
        json_set_text(made, "reason", "optional");
    }
}

static void offer_for_release(const Offering *offering, Millis now)
{
    const json_t *release = offering->object;
    const char *reason = json_text(json_condition(release, "Applied"), "reason");
    AUTO_JSON json_t *pauses = schedule_pauses(offering->standing->owners);
    AUTO_JSON json_t *summary = object_summary(release);
    WindowState window = window_state(offering->standing->owners, now);
    bool can_write = json_array_size(pauses) == 0 && !reason_has(reason, CUT_OFF);
    if (can_write && json_at(summary, "awaitsRequest"))
        offer_on_release(offering, "update", "Take the update",
                         json_sprintf("Moves it to %s, through its window and other gates.",
                                      json_text(release, "status.updates.available")));
    if (can_write && !is_held_by_others(reason))
        offer_syncs(offering, reason, window);
    if (can_write && !json_at(release, "pin") && window != WINDOW_FROZEN)
        offer_rollbacks(offering, window);
    offer_pin(offering);
}

/* clusters has the name of each that the approval is for. */
static void offer_approval(const Offering *offering, const json_t *release, const json_t *clusters)
{
    AUTO_BUF Buf names = {0};
    size_t count = json_array_size(clusters);
    for (size_t i = 0; i < MIN(count, MOST_CLUSTERS_NAMED); i++)
        buf_addf(&names, "%s%s", i ? ", " : "", json_string_value(json_array_get(clusters, i)));
    if (count > MOST_CLUSTERS_NAMED)
        buf_addf(&names, " and %zu more", count - MOST_CLUSTERS_NAMED);
    const char *stage = json_text(release, "status.approval.stage");
    const char *template = json_label(release, LABEL_TEMPLATE);
    AUTO_FREE char *label =
        xasprintf("Approve %s%s%s", stage, template ? " for " : "", str_or(template, ""));
    json_t *made =
        offer(offering, "approve", label,
              json_sprintf("Lets stage %s deploy %s, on %s.", stage,
                           json_text(release, "status.revision"), buf_text(&names)),
              json_pack("[sssss]", "fleet", "approve", offering->name, "--stage", stage));
    json_set_text(made, "stage", stage);
    json_set_text(made, "template", template);
    json_set_text(made, "revision",
                  json_str(release, "status.content.commit")
                      ?: json_str(release, "status.revision"));
    json_set_text(made, "content", json_str(release, "status.content.id"));
    json_set_text(made, "diff", json_str(release, "metadata.name"));
    if (template)
        add_words(made, "--template", template);
    add_words(made, "--revision", json_text(made, "revision"));
}

static void offer_for_fleet(const Offering *offering)
{
    AUTO_JSON json_t *groups = json_object();
    bool is_halted = str_eq(json_str(json_condition(offering->object, "Ready"), "reason"),
                            REASON_ROLLOUT_HALTED);
    size_t i;
    json_t *each;
    json_array_foreach (offering->standing->releases, i, each) {
        if (is_halted || !awaits_approval(each, offering->object, &(Approval){0}))
            continue;
        AUTO_FREE char *key = xasprintf("%s %s %s", json_text(each, "status.approval.stage"),
                                        str_or(json_label(each, LABEL_TEMPLATE), ""),
                                        json_str(each, "status.content.commit")
                                            ?: json_text(each, "status.revision"));
        if (!json_object_get(groups, key))
            json_object_set_new(groups, key, json_pack("{sOs[]}", "first", each, "clusters"));
        json_array_append(json_at(json_object_get(groups, key), "clusters"),
                          json_at(each, "spec.clusterRef.name"));
    }
    const char *key;
    json_object_foreach (groups, key, each)
        offer_approval(offering, json_at(each, "first"), json_at(each, "clusters"));
    const char *held = json_str(offering->object, "status.heldRemoval");
    if (held && !str_eq(held, json_annotation(offering->object, ANNOTATION_REMOVAL_ALLOWED)))
        json_set_text(
            offer(offering, "prune", "Allow the removal",
                  json_sprintf("Deletes Releases, with their objects. The guard says: %s",
                               json_text(json_condition(offering->object, "Ready"), "message")),
                  json_pack("[ssss]", "fleet", "prune", offering->name, "--allow-mass-prune")),
            "content", held);
}

static void offer_cycle(const Offering *offering)
{
    size_t i;
    const json_t *request;
    Digest earlier = {""};
    json_array_foreach (offering->standing->requests, i, request) {
        if (!cycle_groups_overlap(request, offering->object))
            continue;
        if (!cycle_is_finished(request))
            return;
        digest_add_text(&earlier, json_text(request, "metadata.uid"));
    }
    json_set_text(offer(offering, "cycle", "Replace its nodes",
                        json_string("Starts a cycle that drains and replaces every node of the "
                                    "group, a batch at a time, within its windows."),
                        json_pack("[sss]", "nodes", "cycle", offering->name)),
                  "content", earlier.hex);
}

static void offer_pause(const Offering *offering)
{
    static const struct {
        const char *kind, *word, *held;
    } kinds[] = {
        {"Release", "release", "syncs, rollbacks and the correction of drift"},
        {"Cluster", "cluster", "syncs, rollbacks and the correction of drift for all its Releases"},
        {"Fleet", "fleet", "syncs, rollbacks and the correction of drift for all its Releases"},
        {"NodeGroup", "nodegroup", "new batches of the group's cycles"},
        {"CycleNodeRequest", "cnr", "new batches of this cycle"},
    };
    bool paused = json_bool(offering->object, "spec.paused", false);
    const char *why = json_annotation(offering->object, ANNOTATION_PAUSE_REASON);
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (!str_eq(kinds[i].kind, json_str(offering->object, "kind")))
            continue;
        const char *action = paused ? "resume" : "pause";
        json_t *made = offer(
            offering, action, paused ? "Resume" : "Pause",
            paused ? json_sprintf("Allows %s again. What has waited goes ahead.%s%s", kinds[i].held,
                                  why ? " It was paused: " : "", str_or(why, ""))
                   : json_sprintf("Holds %s, until it is resumed.", kinds[i].held),
            json_pack("[so]", action, json_sprintf("%s/%s", kinds[i].word, offering->name)));
        json_set_text(made, "reason", paused ? NULL : "optional");
    }
}

/* Not by the revision's label, which moves with each commit to a busy repository. */
static void identify(json_t *offered, const json_t *object)
{
    static const char *const own[] = {"action", "label", "to", "revision", "content"};
    static const char *const requests[] = {ANNOTATION_SYNC_REQUESTED, ANNOTATION_ROLLBACK_REQUESTED,
                                           ANNOTATION_UPDATE_REQUESTED};
    Digest id = digest_of_text(json_text(object, "metadata.uid"));
    for (size_t i = 0; i < COUNT(own); i++)
        digest_add_text(&id, json_text(offered, own[i]));
    const char *action = json_text(offered, "action");
    if (str_eq(action, "sync") || str_eq(action, "rollback") || str_eq(action, "update")) {
        for (size_t i = 0; i < COUNT(requests); i++)
            digest_add_text(&id, str_or(json_annotation(object, requests[i]), ""));
        digest_add_text(&id, json_text(object, "status.renderRef"));
        digest_add_text(&id, json_text(object, "status.updates.available"));
    }
    /* Someone else may have paused or pinned it anew. */
    if (str_eq(action, "resume") || str_eq(action, "unpin")) {
        int64_t generation = json_int(object, "metadata.generation", 0);
        digest_add(&id, &generation, sizeof generation);
        digest_add_text(&id, str_or(json_annotation(object, ANNOTATION_PAUSE_REASON), ""));
    }
    json_set_text(offered, "id", id.hex);
}

json_t *offers_of(const Standing *standing, Millis now)
{
    const json_t *object = json_array_get(standing->owners, 0);
    Offering offering = {standing, object, json_text(object, "metadata.name"), json_array()};
    const char *kind = json_text(object, "kind");
    bool is_there = !json_is_being_deleted(object);
    if (is_there && str_eq(kind, resource_releases.kind))
        offer_for_release(&offering, now);
    else if (is_there && str_eq(kind, resource_fleets.kind))
        offer_for_fleet(&offering);
    else if (is_there && str_eq(kind, resource_node_groups.kind) &&
             !json_bool(object, "spec.paused", false))
        offer_cycle(&offering);
    if (!str_eq(kind, resource_cycle_requests.kind) || !cycle_is_finished(object))
        offer_pause(&offering);
    for (size_t i = 0; i < json_array_size(offering.offers); i++)
        identify(json_array_get(offering.offers, i), object);
    return offering.offers;
}
