#include "cli/status/fleet.h"

#include "cli/plan/view.h"
#include "cli/term/table.h"
#include "io/loop.h"
#include "ops/plan/report.h"

static void render(const json_t *status, Text *out)
{
    text_line(out, BOLD, "Fleet %s: %s: %s", json_text(status, "name"), json_text(status, "reason"),
              json_text(status, "message"));
    AUTO_TABLE Table table = {0};
    table_heading(&table, "TEMPLATE STAGE CLUSTERS PENDING SYNCING HEALTHY FAILED SKIPPED");
    size_t i;
    const json_t *stage;
    json_array_foreach (json_at(status, "stages"), i, stage)
        table_add_fields(&table, stage,
                         "template name clusters pending syncing healthy failed skipped");
    table_render_below(&table, out);
    AUTO_FREE char *sentence = plan_times_sentence(json_at(status, "forecast"));
    if (!sentence)
        return;
    text_add(out, PLAIN, "\n");
    plan_add_timeline(json_at(status, "forecast"), out);
    text_line(out, BOLD, "\nExpected: %s", sentence);
}

Gate status_show_fleet(const Connection *connection, const Subject *fleet, bool as_json)
{
    Err err;
    AUTO_JSON json_t *object = subject_get(connection->kube, fleet, &err);
    AUTO_JSON json_t *report =
        object
            ? report_of_present(connection, (ReportScope){fleet->namespace, .fleet = fleet->name},
                                clock_now(), &err)
            : NULL;
    if (!report)
        return connection_failure(connection, &err);
    const json_t *ready = json_condition(object, "Ready");
    AUTO_JSON json_t *status = json_pack(
        "{sssssssssO*ss*sO}", "name", fleet->name, "namespace", fleet->namespace, "reason",
        str_or(json_str(ready, "reason"), REASON_WAITING_FOR_CONTROLLER), "message",
        str_or(json_str(ready, "message"), "the controller has not looked at it"), "stages",
        json_at(object, "status.stages"), "expectedEnd", json_str(report, "endsAt"), "forecast",
        report);
    output_result(as_json, status, render);
    return gate_go();
}
