#include "base/log.h"
#include "base/map.h"
#include "cli/flags/command.h"
#include "cli/nodes/survey.h"
#include "cli/term/table.h"
#include "io/loop.h"
#include "io/zones.h"
#include "kube/selector.h"
#include "nodes/drain/predict.h"
#include "nodes/progress.h"
#include "nodes/spec.h"

typedef SurveyOptions Options;

static json_t *report_request(const json_t *request)
{
    return json_pack("{ss ss ss sI sI}", "name", json_text(request, "metadata.name"), "phase",
                     str_or(json_str(request, "status.phase"), PHASE_PENDING), "message",
                     cycle_detail(request), "nodesCycled",
                     (json_int_t)json_int(request, "status.numNodesCycled", 0), "nodesToCycle",
                     (json_int_t)json_array_size(json_at(request, "status.nodesToTerminate")
                                                     ?: json_at(request, "spec.nodeNames")));
}

/* Until the provider has the target, no detector finds them. */
static json_int_t count_behind_target(const json_t *group)
{
    int64_t behind = json_int(group, "status.nodes", 0) - json_int(group, "status.updatedNodes", 0);
    return json_at(group, "spec.target") ? MAX(behind, 0) : 0;
}

static json_t *report_group(const GroupFinding *finding)
{
    json_t *stale = json_array(), *requests = json_array();
    AUTO_MAP Map causes_of = {0};
    for (size_t i = 0; i < finding->stale_count; i++) {
        const StaleNode *each = &finding->stale[i];
        const char *name = json_text(each->node, "metadata.name");
        if (!map_get(&causes_of, name)) {
            map_put(&causes_of, name, json_array());
            json_array_append_new(
                stale, json_pack("{ss so}", "name", name, "causes", map_get(&causes_of, name)));
        }
        json_array_append_new(map_get(&causes_of, name),
                              json_pack("{ss ss}", "detector", each->detector, "why", each->why));
    }
    for (size_t i = 0; i < json_array_size(finding->requests); i++)
        json_array_append_new(requests, report_request(json_array_get(finding->requests, i)));
    return json_pack(
        "{ss sI ss ss sI sI so so}", "name", json_text(finding->group, "metadata.name"), "priority",
        (json_int_t)json_int(finding->group, "spec.priority", 0), "state",
        group_state_name(finding->state), "message", finding->message, "nodes",
        (json_int_t)finding->node_count, "behindTarget", count_behind_target(finding->group),
        "staleNodes", stale, "requests", requests);
}

/* The stale nodes; or all, if a target has yet to be reached. */
static json_t *nodes_to_replace(const Survey *survey, const GroupFinding *finding)
{
    json_t *nodes = json_array(), *node;
    if (finding->state == GROUP_SKIPPED)
        return nodes;
    for (size_t i = 0; i < finding->stale_count; i++)
        json_array_append(nodes, (json_t *)finding->stale[i].node);
    if (finding->stale_count > 0 ||
        !str_eq(json_str(json_condition(finding->group, "Ready"), "status"), "False"))
        return nodes;
    size_t i;
    json_array_foreach (survey->nodes, i, node)
        if (selector_matches(cycle_selector(finding->group), json_at(node, "metadata.labels")))
            json_array_append(nodes, node);
    return nodes;
}

/* NULL if it cannot be told, which has been said. */
static json_t *predict(Kube *kube, DrainFacts *facts, const Survey *survey,
                       const GroupFinding *finding)
{
    AUTO_JSON json_t *nodes = nodes_to_replace(survey, finding);
    Err err;
    if (json_array_size(nodes) == 0)
        return json_array();
    if (drain_facts_read(kube, facts, &err))
        return drain_predict(facts, finding->group, nodes, clock_now());
    log_warn("group %s: what would block or have downtime is not checked: %s",
             json_text(finding->group, "metadata.name"), err.text);
    return NULL;
}

static Style style_of(const char *state)
{
    if (str_eq(state, group_state_name(GROUP_UP_TO_DATE)))
        return GREEN;
    return str_eq(state, PHASE_FAILED) || str_eq(state, group_state_name(GROUP_HALTED)) ? RED
                                                                                        : YELLOW;
}

static void add_stale_rows(const json_t *group, Table *table)
{
    size_t i, j;
    const json_t *node, *cause;
    json_array_foreach (json_at(group, "staleNodes"), i, node) {
        json_array_foreach (json_at(node, "causes"), j, cause) {
            table_add_fields(table, node, "name");
            table_add_fields(table, group, "name");
            table_add_fields(table, cause, "why");
        }
    }
}

static void add_request_rows(const json_t *group, Table *table)
{
    size_t i;
    const json_t *request;
    json_array_foreach (json_at(group, "requests"), i, request) {
        table_add_fields(table, request, "name");
        table_add_fields(table, group, "name");
        table_add(table, style_of(json_text(request, "phase")), "%s", json_text(request, "phase"));
        table_add(table, PLAIN, "%lld/%lld", (long long)json_int(request, "nodesCycled", 0),
                  (long long)json_int(request, "nodesToCycle", 0));
        table_add_fields(table, request, "message");
    }
}

static void add_prediction_rows(const json_t *group, Table *table)
{
    size_t i;
    const json_t *each;
    json_array_foreach (json_at(group, "predictions"), i, each) {
        table_add_fields(table, each, "node");
        table_add_fields(table, group, "name");
        table_add(table, YELLOW, "%s", json_text(each, "kind"));
        table_add_fields(table, each, "message");
    }
}

static void render(const json_t *report, Text *out)
{
    const json_t *groups = json_at(report, "groups");
    AUTO_TABLE Table table = {0}, stale = {0}, requests = {0}, predictions = {0};
    table_heading(&table, "GROUP PRIORITY NODES STALE STATE MESSAGE");
    table_heading(&stale, "NODE GROUP WHY");
    table_heading(&predictions, "NODE GROUP EXPECT WHY");
    table_heading(&requests, "REQUEST GROUP PHASE CYCLED MESSAGE");
    size_t i;
    const json_t *group;
    json_array_foreach (groups, i, group) {
        table_add_fields(&table, group, "name priority nodes");
        table_add(&table, PLAIN, "%zu",
                  MAX(json_array_size(json_at(group, "staleNodes")),
                      (size_t)json_int(group, "behindTarget", 0)));
        table_add(&table, style_of(json_text(group, "state")), "%s", json_text(group, "state"));
        table_add_fields(&table, group, "message");
        add_stale_rows(group, &stale);
        add_prediction_rows(group, &predictions);
        add_request_rows(group, &requests);
    }
    if (json_array_size(groups) == 0)
        text_add(out, PLAIN, "There are no NodeGroups.\n");
    else
        table_render(&table, out);
    table_render_below(&stale, out);
    table_render_below(&predictions, out);
    table_render_below(&requests, out);
}

static Outcome run(const Args *args)
{
    Err err;
    AUTO_SURVEY_ACCESS SurveyAccess access = {0};
    AUTO_SURVEY Survey survey = {0};
    if (!survey_access_open(&access, (const Options *)args, &err))
        return outcome_of_error(&err);
    if (!survey_take(&access.surveyor, &survey, NULL, &err))
        return connection_report(&access.connection, &err);
    const StrList *names = &args->words;
    for (size_t i = 0; i < names->count; i++) {
        if (!json_find(survey.groups, "metadata.name", names->items[i])) {
            log_error("there is no NodeGroup %s", names->items[i]);
            return OUTCOME_FAILED;
        }
    }
    AUTO_GROUP_FINDINGS GroupFindings findings = survey_decide(&survey, zone_load, clock_now());
    json_t *groups = json_array();
    AUTO_JSON json_t *report = json_pack("{so}", "groups", groups);
    AUTO_DRAIN_FACTS DrainFacts facts = {0};
    for (const GroupFinding *each = findings.items; each < findings.items + findings.count;
         each++) {
        if (names->count && !strlist_has(names, json_text(each->group, "metadata.name")))
            continue;
        json_t *group = report_group(each);
        json_object_set_new(group, "predictions",
                            predict(access.connection.kube, &facts, &survey, each) ?: json_null());
        json_array_append_new(groups, group);
    }
    output_result(args_want_json(args), report, render);
    if (survey.cloud_failure)
        log_error("%s", survey.cloud_failure);
    return survey.cloud_failure || json_find(groups, "state", group_state_name(GROUP_UNKNOWN))
               ? OUTCOME_FAILED
               : OUTCOME_DONE;
}

const Command nodes_status_command = {
    .path = "nodes status",
    .usage = "[GROUP...] [flags]",
    .summary = "Show which nodes are stale, and why",
    .description = "Show each NodeGroup as the observer sees it: its stale nodes and why they are, "
                   "what would block their drains or have downtime, its unfinished and failed "
                   "requests, and what it waits for. It changes nothing.",
    .examples = "nodes status\n"
                "nodes status workers --namespaces kube-system,monitoring -o json",
    .name = NAME_WORDS,
    .flags = {FLAGS(survey_flags), FLAGS_AT(cloud_flags, cloud), FLAGS(timeout_flags),
              FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
