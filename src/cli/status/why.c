#include "ops/status/why.h"
#include "api/names.h"
#include "cli/flags/command.h"
#include "cli/plan/view.h"
#include "cli/term/table.h"
#include "io/loop.h"
#include "ops/plan/report.h"

#define KINDS "release|cluster|fleet|nodegroup|cnr"

static void add_nodes(Text *out, const json_t *nodes)
{
    AUTO_TABLE Table table = {0};
    table_heading(&table, "NODE STEP MESSAGE");
    size_t i;
    const json_t *node;
    json_array_foreach (nodes, i, node) {
        table_add_fields(&table, node, "name");
        table_add(&table, YELLOW, "%s", json_text(node, "step"));
        table_add_fields(&table, node, "message");
    }
    table_render_below(&table, out);
}

static void render(const json_t *answer, Text *out)
{
    const json_t *chain = json_at(answer, "chain");
    text_add_wrapped(out, BOLD, json_text(answer, "summary"), 0, out->columns);
    if (json_at(answer, "forecast"))
        text_line(out, PLAIN, "Expected: %s", json_text(answer, "forecast"));
    for (size_t i = 0; json_array_size(chain) > 1 && i < json_array_size(chain); i++) {
        const json_t *link = json_array_get(chain, i);
        AUTO_FREE char *title =
            subject_title(json_text(link, "namespace"), json_text(link, "name"));
        text_add(out, PLAIN, "\n  %s %s  ", json_text(link, "kind"), title);
        text_add(out, YELLOW, "%s", json_text(link, "reason"));
        text_add(out, PLAIN, "\n    ");
        text_add_wrapped(out, PLAIN, json_text(link, "message"), 4, out->columns);
    }
    for (size_t i = 0; i < json_array_size(chain); i++)
        add_nodes(out, json_at(json_array_get(chain, i), "nodes"));
}

static Gate ask(const Connection *connection, const Subject *subject, const Args *args)
{
    Err err;
    AUTO_JSON json_t *chain = why_chain(connection, subject, &err);
    if (!chain)
        return connection_failure(connection, &err);
    AUTO_FREE char *summary = why_sentence(chain);
    AUTO_JSON json_t *answer = json_pack("{sssO}", "summary", summary, "chain", chain);
    /* One who may not list the Releases still gets the chain. */
    AUTO_JSON json_t *report =
        subject->resource == &resource_fleets
            ? report_of_present(connection,
                                (ReportScope){subject->namespace, .fleet = subject->name},
                                clock_now(), &err)
            : NULL;
    AUTO_FREE char *forecast = plan_times_sentence(report);
    json_set_text(answer, "forecast", forecast);
    json_set_text(answer, "expectedEnd", json_str(report, "endsAt"));
    output_result(args_want_json(args), answer, render);
    return gate_go();
}

const Command why_command = {
    .path = "why",
    .usage = "[(" KINDS ")/]NAME [flags]",
    .summary = "Say what holds something, down to the cause",
    .description =
        "Follow the chain of gates that holds NAME, from one object to the next, and say when it "
        "will move if that is known. A bare NAME is a Release, or what apply has deployed.",
    .examples = "why frontend -n shop\n"
                "# Where a rollout stands\n"
                "why fleet/stores -n retail\n"
                "# Which node holds a cycle up, and which disruption budget\n"
                "why nodegroup/workers",
    .name = NAME_REQUIRED,
    .kinds = KINDS,
    .flags = {FLAGS(namespace_flags), FLAGS(timeout_flags), FLAGS(output_flags)},
    .ask = ask,
};
