#include "cli/deploy/preview.h"

#include "base/log.h"
#include "ops/diff/difference.h"

#include <inttypes.h>

enum { FIELD_INDENT = 6 };

static const struct {
    const char *name, *mark, *counted;
    Style style;
} actions[] = {
    {"create", "+", "to create", GREEN}, {"update", "~", "to update", YELLOW},
    {"adopt", "~", "to adopt", CYAN},    {"replace", "!", "to replace", RED},
    {"prune", "-", "to delete", RED},    {"keep", "=", "to keep", CYAN},
    {"hook", ">", "to run", CYAN},       {"unchanged", NULL, "unchanged", PLAIN},
};

static size_t action_of(const json_t *step)
{
    size_t i = 0;
    while (i + 1 < COUNT(actions) && !str_eq(actions[i].name, json_str(step, "action")))
        i++;
    return i;
}

static char *heading_of(const json_t *step)
{
    if (diff_step_runs_hook(step))
        return xasprintf("%s hooks", json_text(step, "note"));
    return xasprintf("wave %" PRId64 "%s", json_int(step, "wave", 0),
                     diff_step_removes(step) ? ", removal" : "");
}

static void add_added_fields(const json_t *step, Text *out)
{
    size_t i, j;
    const json_t *writer, *field;
    json_array_foreach (json_at(step, "addedFields"), i, writer) {
        json_array_foreach (json_at(writer, "fields"), j, field) {
            text_add(out, CYAN, "%*s%s", FIELD_INDENT, "", json_string_value(field));
            text_line(out, DIM, ": added by %s, and stays", json_text(writer, "manager"));
        }
    }
}

void preview_add_step(const json_t *step, PreviewMode mode, Text *out)
{
    size_t action = action_of(step);
    text_add(out, actions[action].style, "  %s %s", str_or(actions[action].mark, "="),
             actions[action].name);
    text_add(out, PLAIN, " %s", json_text(step, "object"));
    if (!str_empty(json_str(step, "note")) && !diff_step_runs_hook(step))
        text_add(out, DIM, ": %s", json_text(step, "note"));
    text_add(out, PLAIN, "\n");
    add_added_fields(step, out);
    const json_t *before = json_at(step, "before"), *after = json_at(step, "after");
    if (mode != PREVIEW_DIFF || !after)
        return;
    difference_render(before, after, FIELD_INDENT, out);
    if (json_equal(before, after)) {
        text_line(out, DIM, "%*sno value changes; only who owns it, or its fields", FIELD_INDENT,
                  "");
    }
}

static void print_plan(const char *name, const json_t *plan, PreviewMode mode, bool stopped)
{
    AUTO_TEXT Text out = output_text(stdout);
    size_t counts[COUNT(actions)] = {0};
    AUTO_FREE char *section = NULL;
    for (size_t i = 0; i < json_array_size(plan); i++) {
        const json_t *step = json_array_get(plan, i);
        size_t action = action_of(step);
        counts[action] += !json_bool(step, "hook", false);
        if (!actions[action].mark && !json_at(step, "addedFields"))
            continue;
        AUTO_FREE char *heading = heading_of(step);
        if (!str_eq(heading, section)) {
            text_line(&out, BOLD, "%s", heading);
            str_assign(&section, heading);
        }
        preview_add_step(step, mode, &out);
        output_write(stdout, &out);
    }
    AUTO_BUF Buf tally = {0};
    for (size_t i = 0; i < COUNT(actions); i++) {
        if (!counts[i])
            continue;
        buf_addf(&tally, "%s%zu ", tally.len ? ", " : "", counts[i]);
        if (str_eq(actions[i].name, "hook"))
            buf_addf(&tally, "hook%s ", str_plural(counts[i]));
        buf_adds(&tally, actions[i].counted);
    }
    if (stopped && tally.len == 0)
        return;
    text_add(&out, BOLD, "%s: %s", name, str_or(tally.data, "nothing to do"));
    if (stopped)
        text_add(&out, RED, "; but the sync would be stopped");
    text_add(&out, PLAIN, "%s\n", mode == PREVIEW_DRY_RUN ? " (dry run)" : "");
    output_write(stdout, &out);
}

static void print_json(const Runner *runner, json_t *plan, const Gate *gate, const Gate *window)
{
    AUTO_JSON json_t *result = json_object();
    json_set_text(result, "name", runner->options->args.name);
    json_set_text(result, "namespace", runner->connection.namespace);
    json_object_set_new(result, "succeeded", json_boolean(gate->answer == GATE_GO));
    json_set_text(result, "reason", gate->reason);
    json_set_text(result, "message", gate->message);
    json_object_set_new(result, "different", json_boolean(diff_changes_anything(plan)));
    json_set_text(result, "windowClosed", window->message);
    json_object_set_new(result, "plan", plan ? json_incref(plan) : json_array());
    output_json(result);
}

static Outcome show(const Runner *runner, json_t *plan, Gate gate, PreviewMode mode)
{
    Gate window = diff_changes_anything(plan) ? runner_window_gate(runner) : gate_go();
    if (args_want_json(&runner->options->args))
        print_json(runner, plan, &gate, &window);
    else
        print_plan(runner->options->args.name, plan, mode, gate.answer != GATE_GO);
    if (window.answer != GATE_GO)
        log_warn("this could not start now: %s", window.message);
    if (gate.answer == GATE_GO && mode == PREVIEW_DIFF && diff_changes_anything(plan))
        return OUTCOME_DIFFERENT;
    return outcome_of_gate(&gate);
}

Outcome preview_show(Runner *runner, Gate prepared, PreviewMode mode)
{
    Gate gate = prepared;
    AUTO_JSON json_t *plan =
        runner->sync ? diff_of_sync(&runner->connection, runner->inventory, runner->sync, &gate)
                     : NULL;
    return show(runner, plan, prepared.answer == GATE_GO ? gate : prepared, mode);
}

Outcome preview_show_release(Runner *runner, json_t *release, const PreviewOptions *options,
                             PreviewMode mode)
{
    Err err;
    if (!inventory_load(runner->inventory, &err))
        return show(runner, NULL, connection_failure(&runner->connection, &err), mode);
    Gate gate;
    AUTO_JSON json_t *plan =
        diff_of_release(&runner->connection, runner->inventory, release, options, &gate);
    return show(runner, plan, gate, mode);
}
