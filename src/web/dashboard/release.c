/* The answers about one Release. */
#include "ops/diff/diff.h"
#include "ops/diff/side_by_side.h"
#include "ops/tree/deployed.h"
#include "web/dashboard/answers.h"
#include "web/dashboard/excerpts.h"

json_t *answer_release(Question *question, Err *err)
{
    const Subject *subject = &question->subject;
    Err unread;
    AUTO_JSON json_t *history =
        deployed_history(question->viewer->kube, question->answerer->keeper, subject, &unread);
    AUTO_JSON json_t *facts =
        sight_get(question->sight, subject->resource, subject->namespace, subject->name);
    if (!facts) {
        err_input(err, "there is no such Release among those that you may list");
        return NULL;
    }
    return json_pack("{sosO*ss*}", "release", excerpt_of(facts), "history", history,
                     "historyMissing", history ? NULL : unread.text);
}

static json_t *step_for_page(const json_t *step)
{
    const json_t *after = json_at(step, "after");
    return json_pack("{sssssIss*so*}", "action", json_text(step, "action"), "object",
                     json_text(step, "object"), "wave", (json_int_t)json_int(step, "wave", 0),
                     "note", json_str(step, "note"), "rows",
                     after ? side_by_side(json_at(step, "before"), after) : NULL);
}

static json_t *diff_for_page(const Question *question, json_t *release, const Inventory *inventory)
{
    Gate gate;
    Digest content = {""};
    PreviewOptions asked = {question->answerer->settings->allow_file_sources,
                            .allow_mass_prune = *question_param(question, "massPrune"),
                            .rollback_to = str_or(question_param(question, "to"), NULL),
                            .content = &content};
    AUTO_JSON json_t *plan =
        diff_of_release(&question->connection, inventory, release, &asked, &gate);
    json_t *steps = json_array();
    for (size_t i = 0; i < json_array_size(plan); i++)
        if (!str_eq(json_str(json_array_get(plan, i), "action"), "unchanged"))
            json_array_append_new(steps, step_for_page(json_array_get(plan, i)));
    json_t *diff = json_pack("{sosIsb}", "steps", steps, "unchanged",
                             (json_int_t)(json_array_size(plan) - json_array_size(steps)), "made",
                             plan != NULL);
    json_set_text(diff, "content", content.hex);
    if (gate.answer != GATE_GO) {
        json_set_text(diff, "reason", gate.reason);
        json_set_text(diff, "message", gate.message);
    }
    return diff;
}

/* All of it as the viewer, as a render reads Secrets. */
json_t *answer_diff(Question *question, Err *err)
{
    const Subject *subject = &question->subject;
    AUTO_JSON json_t *release = subject_get(question->connection.kube, subject, err);
    Inventory *inventory =
        inventory_open(question->connection.target, subject->namespace, subject->name);
    json_t *diff = release && inventory_load(inventory, err)
                       ? diff_for_page(question, release, inventory)
                       : NULL;
    inventory_close(inventory);
    return diff;
}

static bool open_deployed(const Question *question, Deployed *out, Err *err)
{
    return deployed_open(question->viewer->kube, question->answerer->keeper, &question->subject,
                         out, err);
}

json_t *answer_tree(Question *question, Err *err)
{
    CLEANUP(deployed_close) Deployed deployed = {0};
    return open_deployed(question, &deployed, err)
               ? deployed_tree(&deployed, question_param(question, "object"), err)
               : NULL;
}

json_t *answer_inspect(Question *question, Err *err)
{
    Inspection wanted = {question_param(question, "object"), question_param(question, "child"),
                         question_param(question, "view"), question_param(question, "container"),
                         *question_param(question, "previous")};
    CLEANUP(deployed_close) Deployed deployed = {0};
    return open_deployed(question, &deployed, err) ? deployed_inspect(&deployed, &wanted, err)
                                                   : NULL;
}
