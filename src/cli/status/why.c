#include "cli/flags/command.h"
#include "cli/status/why_chain.h"
#include "cli/term/output.h"
#include "cli/term/table.h"
#include "gate/gate.h"
#include "io/loop.h"

#define KINDS "release|cluster|fleet|nodegroup|cnr"
#define WINDOW_WORDS "the next window opens"

/* "3 h", "3 h 20 min", "2 d 4 h": no finer than one would plan by. */
static void add_span(Buf *out, Millis span)
{
    long long minutes = (span + MINUTE / 2) / MINUTE, hours = minutes / 60;
    if (span < 2 * MINUTE)
        buf_addf(out, "%lld s", (long long)((span + SECOND - 1) / SECOND));
    else if (hours == 0)
        buf_addf(out, "%lld min", minutes);
    else if (hours < 48)
        buf_addf(out, minutes % 60 ? "%lld h %lld min" : "%lld h", hours, minutes % 60);
    else
        buf_addf(out, hours % 24 ? "%lld d %lld h" : "%lld d", hours / 24, hours % 24);
}

static void add_time_left(Buf *out, const json_t *link)
{
    Millis until;
    if (!time_parse(json_str(link, "until"), &until))
        return;
    /* Times are stored in whole seconds, and a controller acts within one. */
    if (until + 2 * SECOND < clock_now()) {
        buf_adds(out, ", which is past; is the controller running?");
        return;
    }
    buf_adds(out, ", in ");
    add_span(out, MAX(until - clock_now(), 0));
}

static void add_name(Buf *out, const json_t *link, const json_t *first)
{
    if (!str_eq(json_str(link, "kind"), "Release"))
        buf_addf(out, "%s ", json_text(link, "kind"));
    const char *namespace = json_text(link, "namespace");
    if (*namespace && !str_eq(namespace, json_str(first, "namespace")))
        buf_addf(out, "%s/", namespace);
    buf_adds(out, json_text(link, "name"));
}

/* "frontend waits for backend, which waits for its window, which opens ..., in 3 h" */
static char *summary_of(const json_t *chain)
{
    Buf text = {0};
    size_t count = json_array_size(chain);
    const json_t *first = json_array_get(chain, 0), *last = json_array_get(chain, count - 1);
    for (size_t i = 0; i < count; i++) {
        buf_adds(&text, i == 0 ? "" : i == 1 ? " waits for " : ", which waits for ");
        add_name(&text, json_array_get(chain, i), first);
    }
    const char *message = json_text(last, "message"), *which = count > 1 ? ", which" : "";
    if (count == 1 && json_bool(last, "ready", false))
        buf_addf(&text, " waits for nothing: %s", message);
    else if (str_starts(message, WINDOW_WORDS))
        buf_addf(&text, "%s waits for its window, which opens%s", which,
                 message + strlen(WINDOW_WORDS));
    else if (str_starts(message, "waits for ") || str_starts(message, "it is "))
        buf_addf(&text, "%s %s", which, message + (str_starts(message, "it ") ? 3 : 0));
    else
        buf_addf(&text, ": %s", message);
    add_time_left(&text, last);
    return buf_take(&text);
}

static void add_nodes(Text *out, const json_t *nodes)
{
    if (json_array_size(nodes) == 0)
        return;
    AUTO_TABLE Table table = {0};
    table_heading(&table, "NODE STEP MESSAGE");
    size_t i;
    const json_t *node;
    json_array_foreach (nodes, i, node) {
        table_add(&table, PLAIN, "%s", json_text(node, "name"));
        table_add(&table, YELLOW, "%s", json_text(node, "step"));
        table_add(&table, PLAIN, "%s", json_text(node, "message"));
    }
    text_add(out, PLAIN, "\n");
    table_render(&table, out);
}

static void print_chain(const json_t *chain, const char *summary)
{
    AUTO_TEXT Text out = output_text(stdout);
    text_add_wrapped(&out, BOLD, summary, 0, out.columns);
    for (size_t i = 0; json_array_size(chain) > 1 && i < json_array_size(chain); i++) {
        const json_t *link = json_array_get(chain, i);
        AUTO_FREE char *title =
            subject_title(json_text(link, "namespace"), json_text(link, "name"));
        text_add(&out, PLAIN, "\n  %s %s  ", json_text(link, "kind"), title);
        text_add(&out, YELLOW, "%s", json_text(link, "reason"));
        text_add(&out, PLAIN, "\n    ");
        text_add_wrapped(&out, PLAIN, json_text(link, "message"), 4, out.columns);
    }
    for (size_t i = 0; i < json_array_size(chain); i++)
        add_nodes(&out, json_at(json_array_get(chain, i), "nodes"));
    output_write(stdout, &out);
}

static Outcome run(const Options *options)
{
    Err err;
    Subject subject;
    AUTO_CONNECTION Connection connection = {0};
    if (!subject_open(options, KINDS, &connection, &subject, &err))
        return outcome_of_error(&err);
    AUTO_JSON json_t *chain = why_chain(&connection, &subject, &err);
    if (!chain)
        return connection_report(&connection, &err);
    AUTO_FREE char *summary = summary_of(chain);
    if (!options_want_json(options)) {
        print_chain(chain, summary);
        return OUTCOME_DONE;
    }
    AUTO_JSON json_t *result = json_pack("{s:s,s:O}", "summary", summary, "chain", chain);
    output_json(result);
    return OUTCOME_DONE;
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
    .takes_kind = true,
    .flags = {namespace_flags, timeout_flags, output_flags},
    .run = run,
};
