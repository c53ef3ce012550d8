#include "cli/status/status_view.h"

#include "cli/term/table.h"

#include <inttypes.h>

static Style style_of(const char *word)
{
    if (str_eq(word, "Ready") || str_eq(word, "Healthy") || str_eq(word, "Completed") ||
        str_eq(word, "Synced") || str_eq(word, "Succeeded"))
        return GREEN;
    if (str_eq(word, "Failed") || str_eq(word, "Degraded") || str_eq(word, "TimedOut") ||
        str_eq(word, "Missing"))
        return RED;
    return str_empty(word) ? PLAIN : YELLOW;
}

static void add_word(Table *table, const char *word)
{
    table_add(table, style_of(word), "%s", str_or(word, "-"));
}

/* The reason, in the colour of the state. */
static void add_status(Table *table, const json_t *entry)
{
    const char *state = json_text(entry, "state");
    table_add(table, style_of(state), "%s", str_or(json_str(entry, "reason"), state));
}

static void add_wave_count(Table *table, const json_t *entry)
{
    const json_t *waves = json_at(entry, "waves");
    size_t applied = 0;
    for (size_t i = 0; i < json_array_size(waves); i++)
        applied += json_bool(json_array_get(waves, i), "applied", false);
    table_add(table, PLAIN, "%zu/%" PRId64, applied, json_int(entry, "waveCount", 0));
}

void status_render_table(const json_t *entries, bool with_namespace, Text *out)
{
    AUTO_TABLE Table table = {0};
    if (with_namespace)
        table_heading(&table, "NAMESPACE");
    table_heading(&table, "NAME BY REVISION WAVES OBJECTS STATUS MESSAGE");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        if (with_namespace)
            table_add_fields(&table, entry, "namespace");
        table_add_fields(&table, entry, "name managedBy");
        table_add(&table, PLAIN, "%s", str_or(json_str(entry, "revision"), "-"));
        add_wave_count(&table, entry);
        table_add(&table, PLAIN, "%" PRId64, json_int(entry, "resources", 0));
        add_status(&table, entry);
        const char *message =
            str_or(json_str(entry, "message"), json_text(entry, "updates.message"));
        table_add(&table, PLAIN, "%.*s", (int)strcspn(message, "\n"), message);
    }
    table_render(&table, out);
}

static void add_fact(const char *label, Style style, const char *value, Text *out)
{
    enum { VALUE_COLUMN = 14 };
    if (str_empty(value))
        return;
    text_add(out, BOLD, "%s", label);
    text_add(out, PLAIN, "%*s", VALUE_COLUMN - (int)strlen(label), "");
    text_add_wrapped(out, style, value, VALUE_COLUMN, out->columns);
}

static void add_waves(const json_t *waves, Text *out)
{
    AUTO_TABLE Table table = {0};
    table_heading(&table, "WAVE STATE OBJECTS HEALTHY STARTED MESSAGE");
    for (size_t i = 0; i < json_array_size(waves); i++) {
        const json_t *wave = json_array_get(waves, i);
        table_add(&table, PLAIN, "%" PRId64, json_int(wave, "number", 0));
        add_word(&table, json_str(wave, "state"));
        table_add(&table, PLAIN, "%" PRId64, json_int(wave, "resources", 0));
        if (json_at(wave, "readyResources"))
            table_add(&table, PLAIN, "%" PRId64, json_int(wave, "readyResources", 0));
        else
            add_word(&table, NULL);
        table_add(&table, PLAIN, "%s", str_or(json_str(wave, "startedAt"), "-"));
        table_add_fields(&table, wave, "message");
    }
    table_render_below(&table, out);
}

static void add_hooks(const json_t *hooks, Text *out)
{
    AUTO_TABLE Table table = {0};
    table_heading(&table, "HOOK OBJECT STATE STARTED MESSAGE");
    for (size_t i = 0; i < json_array_size(hooks); i++) {
        const json_t *hook = json_array_get(hooks, i);
        table_add_fields(&table, hook, "point object");
        add_word(&table, json_str(hook, "state"));
        table_add(&table, PLAIN, "%s", str_or(json_str(hook, "startedAt"), "-"));
        table_add_fields(&table, hook, "message");
    }
    table_render_below(&table, out);
}

static void add_objects(const json_t *objects, Text *out)
{
    AUTO_TABLE Table table = {0};
    table_heading(&table, "WAVE OBJECT STATE HEALTH MESSAGE");
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        table_add_fields(&table, object, "wave object");
        add_word(&table, json_str(object, "state"));
        add_word(&table, json_str(object, "health"));
        table_add_fields(&table, object, "message");
    }
    table_render_below(&table, out);
}

static void add_added_fields(const json_t *objects, Text *out)
{
    AUTO_TABLE Table table = {0};
    table_heading(&table, "OBJECT SET-BY FIELD");
    size_t i, j, k;
    const json_t *object, *writer, *field;
    json_array_foreach (objects, i, object) {
        json_array_foreach (json_at(object, "addedFields"), j, writer) {
            json_array_foreach (json_at(writer, "fields"), k, field) {
                table_add_fields(&table, object, "object");
                table_add_fields(&table, writer, "manager");
                table_add(&table, PLAIN, "%s", json_string_value(field));
            }
        }
    }
    table_render_below(&table, out);
}

void status_render_history(const json_t *history, Text *out)
{
    AUTO_TABLE Table table = {0};
    table_heading(&table, "NUMBER RENDER REVISION KIND STARTED OUTCOME MESSAGE");
    for (size_t i = 0; i < json_array_size(history); i++) {
        const json_t *entry = json_array_get(history, i);
        bool current = json_bool(entry, "current", false);
        table_add(&table, current ? BOLD : PLAIN, "%" PRId64 "%s", json_int(entry, "number", 0),
                  current ? " *" : "");
        table_add_fields(&table, entry, "renderRef");
        table_add(&table, PLAIN, "%s", str_or(json_str(entry, "revision"), "-"));
        table_add_fields(&table, entry, "kind startedAt");
        add_word(&table, json_str(entry, "outcome"));
        const char *message = json_text(entry, "message");
        const char *override = json_str(entry, "override");
        const char *approver = json_str(entry, "approvedBy");
        AUTO_BUF Buf lead = {0};
        if (json_at(entry, "requestedBy"))
            buf_addf(&lead, "requested by %s; ", json_text(entry, "requestedBy"));
        if (approver)
            buf_addf(&lead, "approved by %s; ", approver);
        if (override)
            buf_addf(&lead, "window ignored: %s; ", override);
        message = str_or(message, json_text(entry, "commit.subject"));
        if (lead.len && !*message)
            buf_resize(&lead, lead.len - strlen("; "));
        table_add(&table, PLAIN, "%s%.*s", buf_text(&lead), (int)strcspn(message, "\n"), message);
    }
    table_render(&table, out);
}

void status_render_detail(const json_t *entry, Text *out)
{
    const char *state = json_text(entry, "state");
    add_fact("Name:", PLAIN, json_str(entry, "name"), out);
    add_fact("Namespace:", PLAIN, json_str(entry, "namespace"), out);
    add_fact("Managed by:", PLAIN, json_str(entry, "managedBy"), out);
    add_fact("Revision:", PLAIN, json_str(entry, "revision"), out);
    add_fact("Last applied:", PLAIN, json_str(entry, "lastAppliedAt"), out);
    add_fact("Status:", style_of(state), str_or(json_str(entry, "reason"), state), out);
    add_fact("Message:", PLAIN, json_str(entry, "message"), out);
    add_fact("Updates:", PLAIN, json_str(entry, "updates.message"), out);
    add_waves(json_at(entry, "waves"), out);
    add_hooks(json_at(entry, "hooks"), out);
    add_objects(json_at(entry, "objects"), out);
    add_added_fields(json_at(entry, "objects"), out);
}
