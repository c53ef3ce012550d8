#include "base/log.h"
#include "base/map.h"
#include "cli/flags/command.h"
#include "cli/nodes/survey.h"
#include "cli/term/table.h"
#include "io/loop.h"
#include "io/zones.h"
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
    return json_pack("{ss sI ss ss sI so so}", "name", json_text(finding->group, "metadata.name"),
                     "priority", (json_int_t)json_int(finding->group, "spec.priority", 0), "state",
                     group_state_name(finding->state), "message", finding->message, "nodes",
                     (json_int_t)finding->node_count, "staleNodes", stale, "requests", requests);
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

static void render(const json_t *report, Text *out)
{
    const json_t *groups = json_at(report, "groups");
    AUTO_TABLE Table table = {0}, stale = {0}, requests = {0};
    table_heading(&table, "GROUP PRIORITY NODES STALE STATE MESSAGE");
    table_heading(&stale, "NODE GROUP WHY");
    table_heading(&requests, "REQUEST GROUP PHASE CYCLED MESSAGE");
    size_t i;
    const json_t *group;
    json_array_foreach (groups, i, group) {
        table_add_fields(&table, group, "name priority nodes");
        table_add(&table, PLAIN, "%zu", json_array_size(json_at(group, "staleNodes")));
        table_add(&table, style_of(json_text(group, "state")), "%s", json_text(group, "state"));
        table_add_fields(&table, group, "message");
        add_stale_rows(group, &stale);
        add_request_rows(group, &requests);
    }
    if (json_array_size(groups) == 0)
        text_add(out, PLAIN, "There are no NodeGroups.\n");
    else
        table_render(&table, out);
    table_render_below(&stale, out);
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
    for (size_t i = 0; i < findings.count; i++)
        if (!names->count ||
            strlist_has(names, json_text(findings.items[i].group, "metadata.name")))
            json_array_append_new(groups, report_group(&findings.items[i]));
    output_result(args_want_json(args), report, render);
    if (survey.cloud_failure)
        log_error("%s", survey.cloud_failure);
    return survey.cloud_failure ? OUTCOME_FAILED : OUTCOME_DONE;
}

const Command nodes_status_command = {
    .path = "nodes status",
    .usage = "[GROUP...] [flags]",
    .summary = "Show which nodes are stale, and why",
    .description = "Show each NodeGroup as the observer sees it: its stale nodes and why they are, "
                   "its unfinished and failed requests, and what it waits for. It changes nothing.",
    .examples = "nodes status\n"
                "nodes status workers --namespaces kube-system,monitoring -o json",
    .name = NAME_WORDS,
    .flags = {FLAGS(survey_flags), FLAGS_AT(cloud_flags, cloud), FLAGS(timeout_flags),
              FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
