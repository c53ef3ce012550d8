#include "render/mutate/templates.h"

#include "base/str.h"
#include "render/template/go_template.h"

#include <ctype.h>

static bool is_word_part(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* Whether the text between "{{" and "}}" takes that field of the root. */
static bool action_uses(const char *action, const char *field)
{
    size_t len = strlen(field);
    for (const char *at = action; (at = strstr(at, field)); at++)
        if (!is_word_part(at[len]) && (at == action || !(is_word_part(at[-1]) || at[-1] == ')')))
            return true;
    return false;
}

static bool action_reads_context(const char *action)
{
    /* By themselves they are labels in one of Loki's formats, as nobody prints a whole mapping. */
    return !str_eq(action, ".cluster") && !str_eq(action, ".release") &&
           (action_uses(action, ".cluster") || action_uses(action, ".release") ||
            action_uses(action, ".self"));
}

static bool action_is_ours(const char *action)
{
    return action_reads_context(action) || action_uses(action, ".object");
}

static bool action_reads_object(const char *action)
{
    return str_contains(action, "object");
}

static bool has_action(const char *text, bool (*test)(const char *action))
{
    for (const char *open, *close; (open = strstr(text, "{{")) && (close = strstr(open, "}}"));
         text = close + 2) {
        AUTO_FREE char *action = xstrndup(open + 2, (size_t)(close - open - 2));
        if (test(str_trim(action)))
            return true;
    }
    return false;
}

static void note_text(const char *text, TemplateChoice choice, const Buf *path, json_t *found)
{
    if (choice == TEMPLATES_ALL
            ? str_contains(text, "{{")
            : has_action(text, choice == TEMPLATES_OURS ? action_is_ours : action_reads_context))
        json_object_set_new(found, text, json_string(buf_text(path)));
}

/* found maps each template to a path at which it stands. */
static void collect(const json_t *value, TemplateChoice choice, Buf *path, json_t *found)
{
    size_t depth = path->len, i;
    const char *key;
    json_t *member;
    if (json_is_string(value))
        note_text(json_string_value(value), choice, path, found);
    json_array_foreach (value, i, member) {
        buf_addf(path, "[%zu]", i);
        collect(member, choice, path, found);
        buf_resize(path, depth);
    }
    json_object_foreach ((json_t *)value, key, member) {
        note_text(key, choice, path, found);
        buf_addf(path, ".%s", key);
        collect(member, choice, path, found);
        buf_resize(path, depth);
    }
}

static json_t *find_all(const json_t *value, const char *name, TemplateChoice choice)
{
    json_t *found = json_object();
    AUTO_BUF Buf path = {0};
    buf_adds(&path, name);
    collect(value, choice, &path, found);
    return found;
}

bool templates_exist(const json_t *value, TemplateChoice choice)
{
    AUTO_JSON json_t *found = find_all(value, "", choice);
    return json_object_size(found) > 0;
}

bool templates_read_object(const json_t *value, TemplateChoice choice)
{
    AUTO_JSON json_t *found = find_all(value, "", choice);
    for (void *at = json_object_iter(found); at; at = json_object_iter_next(found, at))
        if (has_action(json_object_iter_key(at), action_reads_object))
            return true;
    return false;
}

static json_t *without_gaps(const char *text)
{
    AUTO_BUF Buf kept = {0};
    for (const char *gap; (gap = strstr(text, GO_NO_VALUE)); text = gap + strlen(GO_NO_VALUE))
        buf_add(&kept, text, (size_t)(gap - text));
    buf_adds(&kept, text);
    return json_string(buf_text(&kept));
}

/* printed maps each template to its result. */
static json_t *replace(const json_t *value, const json_t *printed)
{
    if (json_is_string(value))
        return json_incref(json_object_get(printed, json_string_value(value)) ?: (json_t *)value);
    if (!json_is_array(value) && !json_is_object(value))
        return json_incref((json_t *)value);
    json_t *copy = json_is_array(value) ? json_array() : json_object(), *member;
    size_t i;
    const char *key;
    json_array_foreach (value, i, member)
        json_array_append_new(copy, replace(member, printed));
    json_object_foreach ((json_t *)value, key, member)
        json_object_set_new(copy, json_string_value(json_object_get(printed, key)) ?: key,
                            replace(member, printed));
    return copy;
}

json_t *templates_fill(const json_t *value, const char *name, TemplateChoice choice,
                       const json_t *data, Err *err)
{
    AUTO_JSON json_t *found = find_all(value, name, choice);
    AUTO_FREE GoTemplate *templates = xcalloc(json_object_size(found), sizeof *templates);
    size_t count = 0, row;
    const char *text;
    const json_t *path, *texts;
    json_object_foreach (found, text, path)
        templates[count++] = (GoTemplate){json_string_value(path), text};
    AUTO_JSON json_t *results = go_templates_run(templates, count, data, err);
    if (!results)
        return NULL;
    json_t *filled = json_array();
    json_array_foreach (results, row, texts) {
        AUTO_JSON json_t *printed = json_object();
        for (size_t i = 0; i < count; i++)
            json_object_set_new(printed, templates[i].text,
                                without_gaps(json_string_value(json_array_get(texts, i))));
        json_array_append_new(filled, replace(value, printed));
    }
    return filled;
}
