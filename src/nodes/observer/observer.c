#include "nodes/observer/observer.h"

#include "base/log.h"
#include "base/metrics.h"
#include "io/loop.h"
#include "io/zones.h"
#include "nodes/request.h"

#include <math.h>

/* By Prometheus's clock, which is likelier than ours to agree with the autoscaler's. */
#define SINCE_SCALE_UP "time() - max(cluster_autoscaler_last_activity{activity=\"scaleUp\"})"

static Metric out_of_date = {"cyclops_observer_node_groups_out_of_date",
                             "Times that a detector found a group out of date", METRIC_COUNTER,
                             .labels = {"observer"}};
static Metric created = {"cyclops_observer_cnrs_created", "Requests made", METRIC_COUNTER,
                         .labels = {"nodegroup"}};
static Metric locked = {"cyclops_observer_nodegroups_locked",
                        "Passes in which a group's requests kept it from being cycled",
                        METRIC_COUNTER, .labels = {"nodegroup"}};
static Metric run_times = {"cyclops_observer_run_times", "Seconds that a detector last took",
                           METRIC_GAUGE, .labels = {"observer"}};
static Metric change_status = {"cyclops_observer_node_group_change_status",
                               "1 if a group has stale nodes", METRIC_GAUGE,
                               .labels = {"nodegroup_name"}};
static Metric halted = {"convoy_observer_group_halted",
                        "1 if a group's new nodes are stale as the old were", METRIC_GAUGE,
                        .labels = {"nodegroup"}};

static const char *group_name(const GroupFinding *finding)
{
    return json_text(finding->group, "metadata.name");
}

static void count(const GroupFinding *finding)
{
    GroupState state = finding->state;
    if (state == GROUP_SKIPPED || state == GROUP_UNKNOWN)
        return;
    if (state == GROUP_CYCLING || state == GROUP_FAILED)
        SERIES(locked, group_name(finding))->value++;
    else if (finding->stale_count)
        SERIES(out_of_date, finding->stale[0].detector)->value++;
    SERIES(change_status, group_name(finding))->value = finding->stale_count > 0;
    SERIES(halted, group_name(finding))->value = state == GROUP_HALTED;
}

static void tell(const GroupFinding *finding)
{
    GroupState state = finding->state;
    if (state == GROUP_SKIPPED)
        log_warn("skipping nodegroup %s because %s", group_name(finding), finding->message);
    else if (state == GROUP_UP_TO_DATE || state == GROUP_UNKNOWN)
        log_debug("nodegroup %s: %s", group_name(finding), group_state_name(state));
    else
        log_write(state == GROUP_FAILED || state == GROUP_HALTED ? LOG_WARN : LOG_INFO,
                  "nodegroup %s: %s: %s", group_name(finding), group_state_name(state),
                  str_or(finding->message, finding->stale_count ? finding->stale[0].why : ""));
    for (size_t i = 0; i < finding->stale_count; i++)
        log_debug("node %s: %s", json_text(finding->stale[i].node, "metadata.name"),
                  finding->stale[i].why);
}

/* NEVER if Prometheus does not say. */
static Millis since_scale_up(const char *address)
{
    AUTO_BUF Buf url = {0};
    buf_addf(&url, "%s%s%sapi/v1/query?query=", str_contains(address, "://") ? "" : "http://",
             address, str_ends(address, "/") ? "" : "/");
    buf_add_url_escaped(&url, SINCE_SCALE_UP);
    HttpClient *http = http_client_new();
    AUTO_REPLY HttpReply reply = {0};
    Err err;
    bool answered = http_send(
        http, &(HttpRequest){.url = url.data, .timeout = 10 * SECOND, .limit = MIB}, &reply, &err);
    http_client_free(http);
    AUTO_JSON json_t *answer = answered ? json_parse(reply.body.data, reply.body.len, &err) : NULL;
    const json_t *sample = json_at(json_array_get(json_at(answer, "data.result"), 0), "value");
    double seconds = strtod(str_or(json_string_value(json_array_get(sample, 1)), "NaN"), NULL);
    if (isfinite(seconds))
        return (Millis)(MIN(MAX(seconds, 0), 1e9) * SECOND);
    log_info("going on without knowing when the cluster autoscaler last scaled up: %s",
             answered ? "Prometheus has no figure" : err.text);
    return NEVER;
}

/* False if cancelled. */
static bool let_settle(const Observer *observer)
{
    log_info("waiting %s for changes to settle", duration_text(observer->wait_interval).text);
    if (!task_sleep(observer->wait_interval))
        return false;
    Millis since = str_empty(observer->prometheus) || !observer->node_startup_time
                       ? NEVER
                       : since_scale_up(observer->prometheus);
    if (since >= observer->node_startup_time)
        return !task_cancelled();
    Millis rest = observer->node_startup_time - since;
    log_info("the cluster autoscaler scaled up %s ago; waiting %s for its nodes to start",
             duration_text(since).text, duration_text(rest).text);
    return task_sleep(rest);
}

static bool look(const Observer *observer, Survey *survey, GroupFindings *findings)
{
    Err err;
    DetectorTimes times = {0};
    if (!survey_take(&observer->surveyor, survey, &times, &err)) {
        if (!task_cancelled())
            log_error("%s", err.text);
        return false;
    }
    if (survey->cloud_failure)
        log_error("%s", survey->cloud_failure);
    SERIES(run_times, DETECTOR_CLOUD)->value = (double)times.cloud / SECOND;
    SERIES(run_times, DETECTOR_K8S)->value = (double)times.k8s / SECOND;
    *findings = survey_decide(survey, zone_load, clock_now());
    return true;
}

static bool create(const Observer *observer, const GroupFinding *finding)
{
    Err err;
    AUTO_JSON json_t *request = finding_request(finding, observer->surveyor.namespace);
    AUTO_JSON json_t *stored =
        cycle_request_create(observer->surveyor.kube, request, observer->dry_run, &err);
    if (!stored) {
        log_error("nodegroup %s: no request was made: %s", group_name(finding), err.text);
        return false;
    }
    size_t nodes = json_array_size(json_at(request, "spec.nodeNames"));
    log_info("nodegroup %s: created %s for %zu node%s%s", group_name(finding),
             json_text(stored, "metadata.name"), nodes, str_plural(nodes),
             observer->dry_run ? " (dry run)" : "");
    SERIES(created, group_name(finding))->value++;
    return true;
}

/* During the wait a change may have been taken back, or someone may have made a request. */
static bool create_if_still_due(const Observer *observer, const StrList *due)
{
    AUTO_SURVEY Survey survey = {0};
    AUTO_GROUP_FINDINGS GroupFindings findings = {0};
    bool ok = look(observer, &survey, &findings) && !survey.cloud_failure;
    for (size_t i = 0; i < findings.count; i++) {
        const GroupFinding *finding = &findings.items[i];
        if (!strlist_has(due, group_name(finding)))
            continue;
        if (finding->state == GROUP_DUE)
            ok &= create(observer, finding);
        else
            log_info("nodegroup %s: no longer due, but %s", group_name(finding),
                     group_state_name(finding->state));
    }
    return ok;
}

static bool find_due(const Observer *observer, StrList *due, Millis *look_again)
{
    AUTO_SURVEY Survey survey = {0};
    AUTO_GROUP_FINDINGS GroupFindings findings = {0};
    if (!look(observer, &survey, &findings))
        return false;
    metric_clear(&change_status);
    metric_clear(&halted);
    bool knows_all = !survey.cloud_failure;
    for (size_t i = 0; i < findings.count; i++) {
        const GroupFinding *finding = &findings.items[i];
        count(finding);
        tell(finding);
        knows_all &= finding->state != GROUP_UNKNOWN;
        *look_again = MIN(*look_again, finding->look_again);
        if (finding->state == GROUP_DUE)
            strlist_add(due, group_name(finding));
    }
    log_info("checked %zu nodegroup%s: %zu due", findings.count, str_plural(findings.count),
             due->count);
    return knows_all;
}

bool observer_pass(const Observer *observer, Millis *look_again)
{
    AUTO_STRLIST StrList due = {0};
    *look_again = NEVER;
    bool ok = find_due(observer, &due, look_again);
    return (due.count == 0 || (let_settle(observer) && create_if_still_due(observer, &due))) && ok;
}
