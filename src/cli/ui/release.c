/* What a Release's page shows that its status does not hold. */
#include "cli/ui/answers.h"

#include "cli/deploy/preview.h"
#include "cli/term/difference.h"
#include "sync/history.h"

static Inventory *open_inventory(const UiQuestion *question)
{
    return inventory_open(question->connection.target, question->subject.namespace,
                          question->subject.name);
}

static void add_objects(Inventory *inventory, json_t *record)
{
    if (inventory_is_elsewhere(inventory)) {
        json_set_text(record, "objectsMissing", "they are in another cluster");
        return;
    }
    Err err;
    Sync *sync = sync_new_observer(inventory, NULL);
    if (sync_observe(sync, &err))
        json_object_set_new(record, "objects", sync_objects(sync));
    else
        json_set_text(record, "objectsMissing", err.text);
    sync_free(sync);
}

json_t *ui_answer_record(const UiQuestion *question, Err *err)
{
    Inventory *inventory = open_inventory(question);
    json_t *record = inventory_load(inventory, err)
                         ? json_pack("{so}", "history", history_list(inventory))
                         : NULL;
    if (record && inventory_exists(inventory))
        add_objects(inventory, record);
    inventory_close(inventory);
    return record;
}

/* Only the difference is sent, as the terminal would show it, and not the objects. */
static json_t *step_for_page(const json_t *step)
{
    AUTO_TEXT Text difference = {0};
    if (json_at(step, "after"))
        difference_render(json_at(step, "before"), json_at(step, "after"), 0, &difference);
    return json_pack("{sssssIss*ss}", "action", json_text(step, "action"), "object",
                     json_text(step, "object"), "wave", (json_int_t)json_int(step, "wave", 0),
                     "note", json_str(step, "note"), "difference", buf_text(&difference.buf));
}

static json_t *diff_of(const UiQuestion *question, json_t *release, const Inventory *inventory)
{
    Gate gate;
    PreviewOptions asked = {.allow_file_sources = question->options->allow_file_sources};
    AUTO_JSON json_t *plan = release_preview(question->connection.target, release, &asked, &gate);
    preview_place_hooks(plan, inventory);
    json_t *steps = json_array();
    for (size_t i = 0; i < json_array_size(plan); i++)
        if (!str_eq(json_str(json_array_get(plan, i), "action"), "unchanged"))
            json_array_append_new(steps, step_for_page(json_array_get(plan, i)));
    json_t *diff = json_pack("{sosI}", "steps", steps, "unchanged",
                             (json_int_t)(json_array_size(plan) - json_array_size(steps)));
    if (gate.answer != GATE_GO) {
        json_set_text(diff, "reason", gate.reason);
        json_set_text(diff, "message", gate.message);
    }
    return diff;
}

json_t *ui_answer_diff(const UiQuestion *question, Err *err)
{
    AUTO_JSON json_t *release = subject_get(question->connection.kube, &question->subject, err);
    if (!release)
        return NULL;
    Inventory *inventory = open_inventory(question);
    json_t *diff = inventory_load(inventory, err) ? diff_of(question, release, inventory) : NULL;
    inventory_close(inventory);
    return diff;
}
