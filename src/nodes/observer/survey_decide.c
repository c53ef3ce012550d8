#include "nodes/observer/survey_decide.h"

#include "base/digest.h"
#include "base/map.h"
#include "gate/schedule/window.h"
#include "kube/selector.h"
#include "nodes/request.h"
#include "nodes/spec.h"

#define REQUEST_PREFIX "observer"
#define CAUSES_VERSION "1:"

/* Annotations may hold 256 KiB in all. */
enum { MOST_REASON_BYTES = 100 * 1024, MOST_CAUSES = 1000 };

const char *group_state_name(GroupState state)
{
    static const char *const names[] = {
        [GROUP_UP_TO_DATE] = "UpToDate", [GROUP_DUE] = "Due",        [GROUP_WAITING] = "Waiting",
        [GROUP_CYCLING] = "Cycling",     [GROUP_FAILED] = "Failed",  [GROUP_HALTED] = "Halted",
        [GROUP_UNKNOWN] = "Unknown",     [GROUP_SKIPPED] = "Skipped"};
    return names[state];
}

/* Gives true, for `return settle(...)`. */
PRINTF(3, 4) static bool settle(GroupFinding *finding, GroupState state, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    message_vformat(finding->message, format, args);
    va_end(args);
    finding->state = state;
    return true;
}

static const char *name_of(const json_t *object)
{
    return json_text(object, "metadata.name");
}

/* These times are all in UTC and whole seconds, so they compare as text. */
static bool made_before(const json_t *a, const json_t *b)
{
    return strcmp(json_text(a, "metadata.creationTimestamp"),
                  json_text(b, "metadata.creationTimestamp")) < 0;
}

static void add_stale(GroupFinding *finding, const json_t *node, const char *detector,
                      const char *why)
{
    if (why && !json_is_being_deleted(node))
        *ARRAY_PUSH(finding->stale, finding->stale_count) = (StaleNode){node, detector, why};
}

/* No group reports on these machines, and only another request drains them. */
static void find_left_over(const Survey *survey, const GroupFinding *finding, Map *out_of_date)
{
    size_t i, j;
    const json_t *request, *entry;
    json_array_foreach (finding->requests, i, request)
        if (cycle_is_finished(request) && json_has_finalizer(request, CYCLE_FINALIZER))
            json_array_foreach (json_at(request, "status.currentNodes"), j, entry)
                if (!survey->cloud_failure &&
                    !cloud_find_instance(&survey->cloud, json_text(entry, "providerId"), NULL))
                    map_put(out_of_date, json_text(entry, "providerId"),
                            (void *)"a failed request left it outside its group");
}

static void find_stale(const Survey *survey, const StrList *cloud_groups, GroupFinding *finding)
{
    AUTO_MAP Map out_of_date = {0};
    find_left_over(survey, finding, &out_of_date);
    for (size_t i = 0; i < cloud_groups->count; i++) {
        const CloudGroup *group = cloud_find_group(&survey->cloud, cloud_groups->items[i]);
        for (size_t j = 0; group && j < group->count; j++)
            if (cloud_in_service(&group->instances[j]))
                map_put(&out_of_date, group->instances[j].provider_id,
                        group->instances[j].out_of_date);
    }
    AUTO_JSON json_t *nodes = json_array();
    size_t i;
    json_t *node;
    json_array_foreach (survey->nodes, i, node)
        if (selector_matches(cycle_selector(finding->group), json_at(node, "metadata.labels")))
            json_array_append(nodes, node);
    finding->node_count = json_array_size(nodes);
    json_array_foreach (nodes, i, node)
        add_stale(finding, node, DETECTOR_CLOUD,
                  map_get(&out_of_date, json_text(node, "spec.providerID")));
    json_array_foreach (nodes, i, node)
        add_stale(finding, node, DETECTOR_K8S,
                  json_string_value(json_object_get(survey->stale_daemons, name_of(node))));
}

/* Gives the group's latest Successful request, or NULL. */
static const json_t *find_requests(const Survey *survey, GroupFinding *finding)
{
    const json_t *latest = NULL;
    size_t i;
    json_t *request;
    json_array_foreach (survey->requests, i, request) {
        if (!cycle_same_group(request, finding->group))
            continue;
        if (!str_eq(json_str(request, "status.phase"), PHASE_SUCCESSFUL))
            json_array_append(finding->requests, request);
        else if (!latest || !made_before(request, latest))
            latest = request;
    }
    return latest;
}

static bool is_invalid(const Survey *survey, const StrList *cloud_groups, GroupFinding *finding)
{
    Err err;
    AUTO_JSON json_t *request = finding_request(&(GroupFinding){.group = finding->group}, "");
    if (!node_group_check(finding->group, survey->nodes, &err) ||
        !cycle_request_check_new(request, survey->nodes, &err))
        return settle(finding, GROUP_SKIPPED, "%s", err.text);
    for (size_t i = 0; !survey->cloud_failure && i < cloud_groups->count; i++) {
        const CloudGroup *group = cloud_find_group(&survey->cloud, cloud_groups->items[i]);
        if (!group)
            return settle(finding, GROUP_SKIPPED, "the cloud has no group \"%s\"",
                          cloud_groups->items[i]);
        if (group->obstacle)
            return settle(finding, GROUP_SKIPPED, "group %s: %s", group->name, group->obstacle);
    }
    return false;
}

/* Why more nodes may be stale than are known to be, or NULL. */
static const char *find_doubt(const Survey *survey, const StrList *cloud_groups)
{
    for (size_t i = 0; i < cloud_groups->count; i++) {
        const CloudGroup *group = cloud_find_group(&survey->cloud, cloud_groups->items[i]);
        if (group && group->doubt)
            return group->doubt;
    }
    return survey->cloud_failure;
}

/* The controller makes the requests for a target, and its status tells what they wait for. */
static bool is_upgrading(GroupFinding *finding)
{
    const json_t *ready = json_condition(finding->group, "Ready");
    return str_eq(json_str(ready, "status"), "False") &&
           settle(finding, json_condition(finding->group, "Stalled") ? GROUP_FAILED : GROUP_WAITING,
                  "%s", json_text(ready, "message"));
}

static bool is_locked(GroupFinding *finding)
{
    size_t i, failed = 0;
    const json_t *request;
    json_array_foreach (finding->requests, i, request) {
        if (!cycle_is_finished(request))
            return settle(finding, GROUP_CYCLING, "request %s is under way", name_of(request));
        /* A deleted one stays for what it left over, which the next request is to take. */
        failed += !json_is_being_deleted(request);
    }
    int64_t allowed = json_int(finding->group, "spec.maxFailedCycleNodeRequests", 0);
    return (int64_t)failed > allowed &&
           settle(
               finding, GROUP_FAILED,
               "%zu request%s failed, and maxFailedCycleNodeRequests is %lld; delete %s to go on",
               failed, str_plural(failed), (long long)allowed, failed == 1 ? "it" : "them");
}

/* The last cycle left at least half as many nodes stale as it took on, for reasons that it was to
 * cure, so another would end the same way. Fewer may be machines that were already booting. */
static bool is_halted(const json_t *latest, GroupFinding *finding)
{
    const char *causes = json_annotation(latest, ANNOTATION_STALE_CAUSES);
    if (!str_starts(causes, CAUSES_VERSION))
        return false;
    AUTO_MAP Map named = {0};
    size_t i, uncured = 0;
    json_t *name;
    json_array_foreach (json_at(latest, "spec.nodeNames"), i, name)
        map_put(&named, str_or(json_string_value(name), ""), name);
    const StaleNode *example = NULL;
    for (i = 0; i < finding->stale_count; i++) {
        const StaleNode *stale = &finding->stale[i];
        if ((!made_before(stale->node, latest) || map_get(&named, name_of(stale->node))) &&
            str_contains(causes, digest_of_text(stale->why).hex)) {
            example = stale;
            uncured++;
        }
    }
    return example && 2 * uncured >= named.count &&
           settle(finding, GROUP_HALTED,
                  "request %s did not help: node %s is stale for the same reason (%s); mend the "
                  "cause, then delete that request",
                  name_of(latest), name_of(example->node), example->why);
}

/* The controller would hold a request too, but by then its list of nodes might be wrong. */
static bool is_out_of_time(ZoneFn *zones, Millis now, GroupFinding *finding)
{
    if (json_bool(finding->group, "spec.paused", false))
        return settle(finding, GROUP_WAITING, "it is paused until `convoy resume`");
    Schedules schedules = {json_at(finding->group, "spec.schedule"), .zones = zones};
    Gate gate = window_gate(&schedules, 0, false, now);
    finding->look_again = gate.answer == GATE_WAIT ? gate.look_again : NEVER;
    return gate.answer != GATE_GO &&
           settle(finding, gate.answer == GATE_WAIT ? GROUP_WAITING : GROUP_SKIPPED, "%s",
                  gate.message);
}

static void judge_alone(const Survey *survey, ZoneFn *zones, Millis now, GroupFinding *finding)
{
    AUTO_STRLIST StrList cloud_groups = {0};
    cycle_cloud_groups(finding->group, &cloud_groups);
    const json_t *latest = find_requests(survey, finding);
    find_stale(survey, &cloud_groups, finding);
    if (is_invalid(survey, &cloud_groups, finding) || is_locked(finding) || is_upgrading(finding))
        return;
    const char *doubt = find_doubt(survey, &cloud_groups);
    if (finding->stale_count == 0 && doubt)
        settle(finding, GROUP_UNKNOWN, "%s", doubt);
    else if (finding->stale_count == 0)
        finding->state = GROUP_UP_TO_DATE;
    else if (!is_halted(latest, finding) && !is_out_of_time(zones, now, finding))
        finding->state = GROUP_DUE;
}

static int64_t priority_of(const GroupFinding *finding)
{
    return json_int(finding->group, "spec.priority", 0);
}

static bool holds_up_later_priorities(const GroupFinding *finding)
{
    return finding->state != GROUP_SKIPPED &&
           (finding->state != GROUP_UP_TO_DATE || json_array_size(finding->requests) > 0);
}

static void wait_for_others(GroupFindings *findings)
{
    const GroupFinding *first = NULL;
    for (size_t i = 0; i < findings->count; i++) {
        const GroupFinding *each = &findings->items[i];
        if (holds_up_later_priorities(each) && (!first || priority_of(each) < priority_of(first)))
            first = each;
    }
    for (size_t i = 0; first && i < findings->count; i++) {
        GroupFinding *each = &findings->items[i];
        if (each->state == GROUP_DUE && priority_of(each) > priority_of(first))
            settle(each, GROUP_WAITING, "group %s comes first (priority %lld), and %s %s",
                   name_of(first->group), (long long)priority_of(first),
                   first->state == GROUP_UP_TO_DATE ? "has" : "is",
                   first->state == GROUP_UP_TO_DATE ? "a Failed request"
                                                    : group_state_name(first->state));
        for (size_t j = 0; each->state == GROUP_DUE && j < i; j++)
            if (findings->items[j].state == GROUP_DUE &&
                cycle_same_group(each->group, findings->items[j].group))
                settle(each, GROUP_WAITING, "group %s names the same groups in the cloud",
                       name_of(findings->items[j].group));
    }
}

GroupFindings survey_decide(const Survey *survey, ZoneFn *zones, Millis now)
{
    GroupFindings findings = {0};
    size_t i;
    const json_t *group;
    json_array_foreach (survey->groups, i, group) {
        GroupFinding *finding = ARRAY_PUSH(findings.items, findings.count);
        finding->group = group;
        finding->look_again = NEVER;
        finding->requests = json_array();
        judge_alone(survey, zones, now, finding);
    }
    wait_for_others(&findings);
    return findings;
}

json_t *finding_request(const GroupFinding *finding, const char *namespace)
{
    AUTO_STRLIST StrList nodes = {0};
    AUTO_BUF Buf reason = {0}, causes = {0};
    AUTO_MAP Map seen = {0};
    size_t untold = 0;
    for (size_t i = 0; i < finding->stale_count; i++) {
        const StaleNode *stale = &finding->stale[i];
        if (!str_eq(stale->detector, finding->stale[0].detector))
            break;
        strlist_add(&nodes, name_of(stale->node));
        if (reason.len < MOST_REASON_BYTES)
            buf_addf(&reason, "%s%s: %s", i ? "\n" : "", name_of(stale->node), stale->why);
        else
            untold++;
        if (seen.count < MOST_CAUSES && !map_put(&seen, stale->why, &seen))
            buf_addf(&causes, "%s%s", i ? "," : CAUSES_VERSION, digest_of_text(stale->why).hex);
    }
    if (untold)
        buf_addf(&reason, "\nand %zu more", untold);
    json_t *request = cycle_request_from_group(
        finding->group, &(RequestOrigin){namespace, REQUEST_PREFIX, true, reason.data, &nodes});
    json_set_text(json_at(request, "metadata.annotations"), ANNOTATION_STALE_CAUSES, causes.data);
    return request;
}

void group_findings_free(GroupFindings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].stale);
        json_decref(findings->items[i].requests);
    }
    free(findings->items);
    *findings = (GroupFindings){0};
}
