#include "cli/setup/apps_view.h"

#include "cli/term/table.h"
#include "ops/render/render.h"
#include "render/translate/import.h"

void notes_view(const json_t *notes, Text *out)
{
    const char *heading = NULL;
    size_t i;
    const json_t *note;
    json_array_foreach (notes, i, note) {
        const char *object = json_text(note, "object"), *effect = json_text(note, "effect");
        const char *field = json_text(note, "field");
        if (!str_eq(object, heading))
            text_line(out, BOLD, "%s", heading = object);
        text_add(out,
                 str_eq(effect, EFFECT_NOTE)     ? DIM
                 : str_eq(effect, EFFECT_MANUAL) ? YELLOW
                                                 : RED,
                 "  %-8s", effect);
        text_add(out, PLAIN, "%s%s%s\n", field, *field ? ": " : "", json_text(note, "message"));
    }
    if (heading)
        text_add(out, PLAIN, "\n");
}

static void add_row(Table *table, const json_t *app)
{
    const char *state = json_text(app, "state"), *kind = json_text(app, "kind");
    const char *from = json_text(app, "from"), *last = strrchr(from, ',');
    from = last ? last + strlen(TRANSLATED_FROM_SEPARATOR) : from;
    bool is_release = str_eq(kind, "Release");
    table_add(table, PLAIN, "%s%s%s/%s", is_release ? "" : kind, is_release ? "" : " ",
              json_text(app, "namespace"), json_text(app, "name"));
    table_add(table, PLAIN, "%.*s", (int)strcspn(str_or(from, "-"), " "), str_or(from, "-"));
    table_add(table,
              str_eq(state, APP_RENDERED)                            ? GREEN
              : str_eq(state, APP_HELD) || str_eq(state, APP_FAILED) ? RED
                                                                     : YELLOW,
              "%s", state);
    table_add(table, PLAIN, "%zu", json_array_size(json_at(app, "objects")));
    AUTO_BUF Buf text = {0};
    size_t i;
    const json_t *missing;
    json_array_foreach (json_at(app, "missing"), i, missing)
        buf_addf(&text, "%s%s", i ? ", " : "lacks ", json_string_value(missing));
    table_add(table, PLAIN, "%s", str_or(buf_text(&text), json_text(app, "message")));
}

void apps_view_summary(const json_t *report, Text *out)
{
    static const char *const keys[] = {"translated",   APP_HELD,        APP_RENDERED,
                                       APP_INCOMPLETE, APP_UNAVAILABLE, APP_FAILED};
    size_t apps = (size_t)json_int(report, "summary.apps", 0);
    text_add(out, PLAIN, "%zu app%s", apps, str_plural(apps));
    for (size_t i = 0; i < COUNT(keys); i++)
        text_add(out, PLAIN, "%s %d %s",
                 i == 0   ? ":"
                 : i == 2 ? ";"
                          : ",",
                 (int)json_int(json_at(report, "summary"), keys[i], 0), keys[i]);
    text_add(out, PLAIN, "\n");
}

void apps_view(const json_t *report, Text *out)
{
    AUTO_TABLE Table table = {0};
    table_heading(&table, "APP FROM STATE OBJECTS MESSAGE");
    size_t i;
    const json_t *app;
    json_array_foreach (json_at(report, "apps"), i, app)
        add_row(&table, app);
    table_render(&table, out);
    text_add(out, PLAIN, "\n");
    apps_view_summary(report, out);
}
