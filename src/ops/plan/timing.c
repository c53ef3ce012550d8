#include "ops/plan/timing.h"

#include "api/names.h"
#include "control/fleet/stages.h"
#include "control/plan/plan.h"
#include "control/release/release.h"
#include "gate/forecast/forecast.h"
#include "graph/update.h"
#include "kube/selector.h"

#define RELEASES "Release/"

typedef struct {
    json_t *outlook;
    ZoneFn *zones;
    Millis now;
    ForecastRelease *releases;
    const json_t **objects; /* of each */
    size_t count;
    Map by_key, lineups;
    StrList texts; /* that the facts borrow */
    bool guesses_times;
} Timing;

static const char *keep(Timing *timing, char *text)
{
    strlist_add(&timing->texts, text);
    free(text);
    return timing->texts.items[timing->texts.count - 1];
}

static const json_t *object_at(const Timing *timing, const char *kind, const char *key)
{
    AUTO_FREE char *whole = xasprintf("%s/%s", kind, key);
    return json_object_get(json_at(timing->outlook, "objects"), whole);
}

static const json_t *entry_for(const Timing *timing, const ForecastRelease *release)
{
    return json_object_get(json_at(timing->outlook, "entries"), release->key);
}

static bool is_changed(const json_t *entry)
{
    return entry && !str_eq(json_str(entry, "change"), "none");
}

const char *fleet_name_of(const json_t *release)
{
    const json_t *owner =
        json_find(json_at(release, "metadata.ownerReferences"), "kind", resource_fleets.kind);
    /* Without a cluster, a Fleet's Releases have no owner. */
    return json_str(owner, "name")
               ?: json_at(release, "metadata.uid") ? NULL
                                                   : json_label(release, LABEL_FLEET);
}

static void note_pause(ReleaseFacts *facts, const json_t *object, const char *key)
{
    if (facts->paused_by.key || !json_bool(object, "spec.paused", false))
        return;
    facts->paused_by = (ObjectRef){json_text(object, "kind"), key};
    facts->pause_reason = json_annotation(object, ANNOTATION_PAUSE_REASON);
}

static void lineup_free(ForecastLineup *lineup)
{
    free(lineup->stages);
    free(lineup);
}

static void join_fleet(Timing *timing, ForecastRelease *release, const json_t *object,
                       const json_t *cluster)
{
    const char *name = fleet_name_of(object);
    if (!name)
        return;
    const char *key = keep(timing, xasprintf("%s/%s", release->facts.namespace, name));
    const json_t *fleet = object_at(timing, "Fleet", key),
                 *rollout = json_at(fleet, "spec.rollout");
    AUTO_FREE char *lineup_key =
        xasprintf("%s/%s", key, str_or(json_label(object, LABEL_TEMPLATE), ""));
    ForecastLineup *lineup = map_get(&timing->lineups, lineup_key);
    if (!lineup) {
        lineup = NEW(ForecastLineup);
        *lineup = (ForecastLineup){key, xcalloc(stages_count(rollout), sizeof(Stage)),
                                   stages_count(rollout), stages_max_failures(rollout),
                                   json_at(rollout, "prometheus")};
        stages_read(rollout, lineup->stages, &(Err){0});
        map_put(&timing->lineups, lineup_key, lineup);
    }
    release->lineup = lineup;
    release->stage = stage_of_cluster(rollout, cluster);
    note_pause(&release->facts, fleet, key);
}

static void read_facts(Timing *timing, ForecastRelease *release, const json_t *object)
{
    const json_t *entry = entry_for(timing, release), *spec = json_at(object, "spec");
    const char *cluster_key = keep(timing, reference_key(object, json_at(spec, "clusterRef")));
    const json_t *cluster = object_at(timing, "Cluster", cluster_key);
    const json_t *schedule =
        json_at(entry, "schedule") ?: json_at(object, "status.contentSchedule");
    const json_t *ready = json_condition(cluster, "Ready");
    bool deleting = json_is_being_deleted(object) || str_eq(json_str(entry, "change"), "delete");
    RequestOptions asked = {0};
    if (!is_changed(entry) && json_bool(object, "status.candidate.approved", false))
        asked = request_options(object, json_str(object, "status.lastHandledSyncAt"), NULL);
    ReleaseFacts *facts = &release->facts;
    *facts = (ReleaseFacts){
        .spec = spec,
        .namespace = json_text(object, "metadata.namespace"),
        .cluster = cluster_key,
        .cluster_trouble = str_eq(json_str(ready, "status"), "False") &&
                                   reason_is_about(json_str(ready, "reason"), TOPIC_CLUSTER)
                               ? json_text(ready, "message")
                               : NULL,
        .pinned = json_at(object, "pin"),
        .deleting = deleting,
        .is_removal = deleting,
        .revision = json_str(entry, "revision") ?: json_str(object, "status.revision"),
        .approved = asked.request,
        .ignores_window = asked.override,
        .stage_approved = !is_changed(entry) && json_at(object, "status.approval.by"),
        .schedules = {json_at(spec, "schedule"), json_is_null(schedule) ? NULL : schedule,
                      json_at(cluster, "spec.deploymentSchedule"), timing->zones},
        .wave = wave_rule_of(object)};
    duration_at(spec, "syncPolicy.timeout", 0, &facts->timeout, &(Err){0});
    note_pause(facts, object, release->key);
    note_pause(facts, cluster, cluster_key);
    join_fleet(timing, release, object, cluster);
}

/* An update that only time or an earlier stage holds back. */
static bool awaits_update(const json_t *object)
{
    const char *reason = json_str(json_condition(object, CONDITION_UP_TO_DATE), "reason");
    return json_at(object, "status.updates.available") &&
           (json_at(object, "status.waitingUntil") || reason_is_about(reason, TOPIC_STAGE));
}

static Outlook outlook_by_status(const json_t *object)
{
    const json_t *applied = json_condition(object, "Applied");
    const json_t *ready = json_condition(object, "Ready");
    if (!ready || json_is_being_deleted(object) ||
        json_int(object, "status.observedGeneration", 0) !=
            json_int(object, "metadata.generation", 0))
        return OUTLOOK_COMING;
    if (str_eq(json_str(ready, "status"), "True"))
        return awaits_update(object) ? OUTLOOK_COMING : OUTLOOK_SETTLED;
    const Reason *reason = reason_find(json_str(ready, "reason"));
    bool has_gate = reason->topic == TOPIC_TIME || reason->topic == TOPIC_STAGE ||
                    reason->traits & (CUT_OFF | NO_CONTENT);
    if (!has_gate && (reason->state == STATE_STOPPED || reason->severity == SEVERITY_FAILURE ||
                      reason->topic == TOPIC_ROLLBACK))
        return OUTLOOK_FAILED;
    bool is_held = has_gate || reason->traits & OF_NEWEST;
    return is_held && !str_eq(json_str(applied, "status"), "True") ? OUTLOOK_COMING
                                                                   : OUTLOOK_UNDER_WAY;
}

static void read_outlook(const Timing *timing, ForecastRelease *release, const json_t *object)
{
    const json_t *entry = entry_for(timing, release), *status = json_at(object, "status");
    bool has_failed = json_at(entry, "reason") && !json_at(entry, "isRefused") &&
                      json_bool(entry, "checked", true);
    /* Without a cluster, what is not changed is taken to be deployed. */
    bool is_offline = !json_at(object, "metadata.uid") && !is_changed(entry);
    release->outlook = is_changed(entry) ? (has_failed ? OUTLOOK_FAILED : OUTLOOK_COMING)
                       : is_offline      ? OUTLOOK_SETTLED
                                         : outlook_by_status(object);
    release->is_refused = json_at(entry, "isRefused");
    const char *counted = json_str(status, "rollout.state");
    release->is_skipped =
        release->facts.pinned ||
        (release->facts.cluster_trouble && str_eq(counted, member_state_name(MEMBER_SKIPPED)));
    release->assessed = json_at(object, "spec.healthAssessment");
    bool is_applied =
        is_offline || str_eq(json_str(json_condition(object, "Applied"), "status"), "True");
    release->applied_at = is_applied && !is_changed(entry)
                              ? MIN(json_time(status, "lastAppliedAt"), timing->now)
                              : NEVER;
    release->ready_at = MIN(json_int(status, "rollout.healthySince", 0), timing->now);
    release->starts_at = MIN(
        json_time(json_array_get(json_at(status, "waves"), 0), "startedAt") ?: NEVER, timing->now);
    release->not_before = is_changed(entry)
                              ? json_time(json_array_get(json_at(entry, "updates"), 0), "offeredAt")
                          : awaits_update(object) ? json_time(status, "waitingUntil")
                                                  : 0;
    release->to_applied = json_int(status, "syncTime.applied", -1);
    release->to_ready = json_int(status, "syncTime.ready", -1);
}

static void add_dependency(ForecastRelease *release, const ForecastRelease *other)
{
    *ARRAY_PUSH(release->dependencies, release->dependency_count) = other;
}

static void link_dependency(Timing *timing, ForecastRelease *release, const json_t *object,
                            const json_t *wanted)
{
    const char *key = keep(timing, reference_key(object, wanted));
    const json_t *selector = json_at(wanted, "selector");
    size_t before = release->dependency_count;
    if (!selector && map_get(&timing->by_key, key))
        add_dependency(release, map_get(&timing->by_key, key));
    for (size_t i = 0; selector && i < timing->count; i++) {
        const ForecastRelease *other = &timing->releases[i];
        if (other != release && str_starts(other->key, key) &&
            str_eq(other->facts.cluster, release->facts.cluster) &&
            selector_matches(selector, json_at(timing->objects[i], "metadata.labels")))
            add_dependency(release, other);
    }
    if (release->dependency_count == before)
        release->missing_dependency = key;
}

static void link_others(Timing *timing, ForecastRelease *release, const json_t *object)
{
    size_t i;
    const json_t *wanted;
    json_array_foreach (json_at(object, "spec.dependsOn"), i, wanted)
        link_dependency(timing, release, object, wanted);
    const ForecastRelease *maker =
        map_get(&timing->by_key, json_text(entry_for(timing, release), "maker"));
    release->maker = maker && maker->outlook != OUTLOOK_SETTLED ? maker : NULL;
}

/* One without a history takes as long as the slowest of its lineup. */
static void fill_times(Timing *timing)
{
    AUTO_MAP Map slowest = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (ForecastRelease *release = timing->releases;
             release < timing->releases + timing->count; release++) {
            AUTO_FREE char *key = xasprintf("%p", (const void *)release->lineup);
            const ForecastRelease *known = release->lineup ? map_get(&slowest, key) : NULL;
            if (pass == 0 && release->to_ready > (known ? known->to_ready : -1))
                map_put(&slowest, key, release);
            if (pass == 0 || release->to_ready >= 0)
                continue;
            release->to_applied = known ? known->to_applied : 0;
            release->to_ready = known ? known->to_ready : 0;
            timing->guesses_times |=
                !known && release->outlook == OUTLOOK_COMING && !release->facts.deleting;
        }
    }
}

static void set_time(json_t *result, const char *key, Millis time)
{
    if (time != NEVER)
        json_set_text(result, key, time_text(time + SECOND / 2).text);
}

static json_t *result_of(const ForecastRelease *release, Outlook was, const json_t *object)
{
    json_t *result = json_object();
    set_time(result, "startsAt", release->starts_at);
    set_time(result, "endsAt", release->ready_at);
    if (was == OUTLOOK_UNDER_WAY)
        json_object_set_new(result, "underWay", json_true());
    if (release->outlook == OUTLOOK_COMING)
        json_set_text(result, "waitsFor", release->held.message);
    else if (was == OUTLOOK_FAILED)
        json_set_text(result, "waitsFor", json_str(json_condition(object, "Ready"), "message"));
    json_set_text(result, "after", release->held.reason);
    if (release->assumes)
        json_object_set_new(result, "assumes",
                            json_pack("[s*s*]",
                                      release->assumes & ASSUMES_APPROVAL ? "approval" : NULL,
                                      release->assumes & ASSUMES_QUERY ? "query" : NULL));
    if (release->lineup && release->lineup->stage_count > 1)
        json_set_text(result, "stage", release->lineup->stages[release->stage].name);
    return result;
}

/* path gets the keys on the way back from goal to release. */
static bool leads_to(const ForecastRelease *release, const ForecastRelease *goal, Map *seen,
                     StrList *path)
{
    for (size_t i = 0; i < release->dependency_count; i++) {
        const ForecastRelease *next = release->dependencies[i];
        if (next == goal || (!map_put(seen, next->key, seen) && leads_to(next, goal, seen, path))) {
            strlist_add(path, next->key);
            return true;
        }
    }
    return false;
}

/* No time mends these, so they are the commit's faults. */
static void judge_dependencies(const Timing *timing, const ForecastRelease *release, json_t *result)
{
    const json_t *entry = entry_for(timing, release);
    if (release->outlook != OUTLOOK_COMING || !is_changed(entry) || json_at(entry, "reason") ||
        !str_eq(release->held.reason, REASON_WAITING_FOR_DEPENDENCY))
        return;
    AUTO_MAP Map seen = {0};
    AUTO_STRLIST StrList path = {0};
    if (leads_to(release, release, &seen, &path)) {
        AUTO_BUF Buf words = {0};
        buf_addf(&words, "these Releases wait for each other: %s", release->key);
        for (size_t i = path.count; i-- > 0;)
            buf_addf(&words, " -> %s", path.items[i]);
        json_set_text(result, "reason", REASON_DEPENDENCY_CYCLE);
        json_set_text(result, "message", buf_text(&words));
    } else if (release->missing_dependency && !json_at(timing->outlook, "isPartial")) {
        json_set_text(result, "reason", release->held.reason);
        json_set_text(result, "message", release->held.message);
    }
}

static void read_releases(Timing *timing)
{
    json_t *objects = json_at(timing->outlook, "objects"), *object;
    timing->releases = xcalloc(json_object_size(objects), sizeof *timing->releases);
    timing->objects = xcalloc(json_object_size(objects), sizeof(json_t *));
    const char *key;
    json_object_foreach (objects, key, object) {
        if (!str_starts(key, RELEASES))
            continue;
        timing->objects[timing->count] = object;
        ForecastRelease *release = &timing->releases[timing->count++];
        release->key = key + strlen(RELEASES);
        map_put(&timing->by_key, release->key, release);
        read_facts(timing, release, object);
        read_outlook(timing, release, object);
    }
    for (size_t i = 0; i < timing->count; i++)
        link_others(timing, &timing->releases[i], timing->objects[i]);
    fill_times(timing);
}

json_t *timing_of(json_t *outlook, ZoneFn *zones, Millis now)
{
    Timing timing = {outlook, zones, .now = now};
    read_releases(&timing);
    AUTO_FREE Outlook *before = xcalloc(timing.count, sizeof *before);
    for (size_t i = 0; i < timing.count; i++)
        before[i] = timing.releases[i].outlook;
    forecast_releases(timing.releases, timing.count, now);
    json_t *results = json_object();
    for (size_t i = 0; i < timing.count; i++) {
        const ForecastRelease *release = &timing.releases[i];
        if (before[i] == OUTLOOK_SETTLED)
            continue;
        json_t *result = result_of(release, before[i], timing.objects[i]);
        judge_dependencies(&timing, release, result);
        json_object_set_new(results, release->key, result);
    }
    for (size_t i = 0; i < timing.count; i++)
        free(timing.releases[i].dependencies);
    if (timing.guesses_times)
        outlook_assume(outlook, "A Release that has no history takes no time to sync.");
    MAP_FREE_VALUES(&timing.lineups, lineup_free);
    map_free(&timing.by_key);
    strlist_free(&timing.texts);
    free(timing.releases);
    free(timing.objects);
    return results;
}
