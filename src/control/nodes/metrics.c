#include "control/nodes/metrics.h"

#include "base/metrics.h"
#include "kube/selector.h"
#include "nodes/cycle/cycle.h"

static Metric requests = {
    .name = "cyclops_cycle_node_requests", .help = "CycleNodeRequests.", .type = METRIC_GAUGE};
static Metric requests_by_phase = {.name = "cyclops_cycle_node_requests_by_phase",
                                   .help = "CycleNodeRequests in each phase, by NodeGroup.",
                                   .type = METRIC_GAUGE,
                                   .labels = {"phase", "nodegroup"}};
static Metric statuses = {
    .name = "cyclops_cycle_node_status", .help = "CycleNodeStatuses.", .type = METRIC_GAUGE};
static Metric statuses_by_phase = {.name = "cyclops_cycle_node_status_by_phase",
                                   .help = "CycleNodeStatuses in each phase.",
                                   .type = METRIC_GAUGE,
                                   .labels = {"phase"}};
static Metric group_info = {.name = "cyclops_node_group_info",
                            .help = "The settings of each NodeGroup.",
                            .type = METRIC_GAUGE,
                            .labels = {"nodegroup_name", "nodegroups_list", "node_selector",
                                       "concurrency", "method", "max_failed_cnrs",
                                       "skip_missing_named_nodes", "skip_initial_health_checks",
                                       "skip_pre_termination_checks", "priority"}};

static const char *switch_at(const json_t *spec, const char *path)
{
    return json_bool(spec, path, false) ? "true" : "false";
}

static char *number_at(const json_t *spec, const char *path)
{
    return xasprintf("%lld", (long long)json_int(spec, path, 0));
}

static void describe_group(const json_t *spec)
{
    AUTO_BUF Buf list = {0};
    size_t i;
    const json_t *name;
    json_array_foreach (json_at(spec, "nodeGroupsList"), i, name)
        buf_addf(&list, "%s%s", i ? "," : "", str_or(json_string_value(name), ""));
    AUTO_FREE char *selector = selector_to_text(json_at(spec, "nodeSelector"));
    AUTO_FREE char *concurrency = number_at(spec, "cycleSettings.concurrency");
    AUTO_FREE char *most_failed = number_at(spec, "maxFailedCycleNodeRequests");
    AUTO_FREE char *priority = number_at(spec, "priority");
    SERIES(group_info, json_text(spec, "nodeGroupName"), buf_text(&list), selector, concurrency,
           json_text(spec, "cycleSettings.method"), most_failed,
           switch_at(spec, "validationOptions.skipMissingNamedNodes"),
           switch_at(spec, "skipInitialHealthChecks"), switch_at(spec, "skipPreTerminationChecks"),
           priority)
        ->value = 1;
}

void cycling_metrics_collect(void *context)
{
    const CycleHost *host = context;
    Metric *all[] = {&requests, &requests_by_phase, &statuses, &statuses_by_phase, &group_info};
    for (size_t i = 0; i < COUNT(all); i++)
        metric_clear(all[i]);
    if (!host || !host->statuses)
        return;
    SERIES(requests, NULL)->value = (double)json_object_size(informer_objects(host->requests));
    SERIES(statuses, NULL)->value = (double)json_object_size(informer_objects(host->statuses));
    INFORMER_EACH (host->requests, object)
        SERIES(requests_by_phase, json_text(object, "status.phase"),
               json_text(cycle_group_of(host, object), "metadata.name"))
            ->value++;
    INFORMER_EACH (host->statuses, object)
        SERIES(statuses_by_phase, json_text(object, "status.phase"))->value++;
    INFORMER_EACH (host->groups, object)
        describe_group(json_at(object, "spec"));
}
