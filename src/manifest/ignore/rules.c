#include "manifest/ignore/rules.h"

#include "base/str.h"
#include "manifest/ignore/jq.h"
#include "manifest/ignore/target.h"

enum { MOST_ENTRIES = 256, LONGEST_TEXT = 1024 };

static json_t *pointer_parse(const char *pointer, Err *err)
{
    AUTO_JSON json_t *path = json_array();
    if (*pointer && *pointer != '/') {
        err_input(err, "\"%s\" does not begin with /", pointer);
        return NULL;
    }
    for (const char *at = pointer; *at++ == '/';) {
        AUTO_BUF Buf key = {0};
        for (; *at && *at != '/'; at++) {
            bool escaped = *at == '~' && (at[1] == '0' || at[1] == '1');
            buf_add(&key, escaped && at[1] == '1' ? "/" : at, 1);
            at += escaped;
        }
        json_array_append_new(path, json_string_nocheck(buf_text(&key)));
    }
    return TAKE(path);
}

static json_t *name_parse(const char *name, Err *err UNUSED)
{
    return json_string_nocheck(name);
}

static bool check_list(const json_t *rule, const char *field,
                       json_t *(*parse)(const char *text, Err *err), size_t *count, Err *err)
{
    const json_t *list = json_at(rule, field);
    if (list && (!json_is_array(list) || json_array_size(list) > MOST_ENTRIES))
        return err_input(err, "%s: not a list of at most %d strings", field, MOST_ENTRIES);
    *count += json_array_size(list);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        if (!text || strlen(text) > LONGEST_TEXT)
            return err_input(err, "%s[%zu]: not a string of at most %d bytes", field, i,
                             LONGEST_TEXT);
        AUTO_JSON json_t *parsed = parse(text, err);
        if (!parsed)
            return err_wrap(err, "%s[%zu]", field, i);
    }
    return true;
}

static bool check_rule(const json_t *rule, Err *err)
{
    static const char *const fields[] = {"target", "jsonPointers", "jqPathExpressions",
                                         "managedFieldsManagers", "onSync"};
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)rule, key, value)
        if (!STR_IN(key, fields))
            return err_input(err, "unknown field \"%s\"", key);
    const char *on_sync = json_str(rule, "onSync");
    if (json_at(rule, "onSync") && !str_eq(on_sync, "Keep") && !str_eq(on_sync, "Overwrite"))
        return err_input(err, "onSync: not Keep or Overwrite");
    size_t count = 0;
    bool matches;
    return ignore_target_matches(json_at(rule, "target"), NULL, &matches, err) &&
           check_list(rule, "jsonPointers", pointer_parse, &count, err) &&
           check_list(rule, "jqPathExpressions", jq_parse, &count, err) &&
           check_list(rule, "managedFieldsManagers", name_parse, &count, err) &&
           (count ||
            err_input(err, "it needs jsonPointers, jqPathExpressions or managedFieldsManagers"));
}

bool ignore_rules_check(const json_t *rules, Err *err)
{
    if (rules && (!json_is_array(rules) || json_array_size(rules) > MOST_ENTRIES))
        return err_input(err, "ignoreDifferences: not a list of at most %d rules", MOST_ENTRIES);
    for (size_t i = 0; i < json_array_size(rules); i++)
        if (!check_rule(json_array_get(rules, i), err))
            return err_wrap(err, "ignoreDifferences[%zu]", i);
    return true;
}

json_t *ignore_rules_for(const json_t *rules, const json_t *object, bool keeping_only, Err *err)
{
    AUTO_JSON json_t *found = json_array();
    for (size_t i = 0; i < json_array_size(rules); i++) {
        json_t *rule = json_array_get(rules, i);
        bool matches;
        if (!ignore_target_matches(json_at(rule, "target"), object, &matches, err)) {
            err_wrap(err, "ignoreDifferences[%zu]", i);
            return NULL;
        }
        if (matches && !(keeping_only && str_eq(json_str(rule, "onSync"), "Overwrite")))
            json_array_append(found, rule);
    }
    return TAKE(found);
}

void marks_add(json_t **marks, const json_t *path)
{
    size_t count = json_array_size(path);
    if (count == 0) {
        json_decref(*marks);
        *marks = json_true();
    }
    json_t *at = *marks;
    for (size_t i = 0; i < count && json_is_object(at); i++) {
        const json_t *step = json_array_get(path, i);
        AUTO_FREE char *key =
            json_is_string(step) ? xstrdup(json_string_value(step)) : json_to_text(step);
        if (i + 1 == count || !json_object_get(at, key))
            json_object_set_new_nocheck(at, key, i + 1 == count ? json_true() : json_object());
        at = json_object_get(at, key);
    }
}

static bool mark_by_rule(const json_t *rule, const json_t *object, json_t **marks, Err *err)
{
    size_t i;
    const json_t *text;
    json_array_foreach (json_at(rule, "jsonPointers"), i, text) {
        AUTO_JSON json_t *path = pointer_parse(json_string_value(text), err);
        if (!path)
            return false;
        marks_add(marks, path);
    }
    json_array_foreach (json_at(rule, "jqPathExpressions"), i, text) {
        AUTO_JSON json_t *program = jq_parse(json_string_value(text), err);
        AUTO_JSON json_t *paths = program ? jq_paths(program, object, err) : NULL;
        if (!paths)
            return err_wrap(err, "ignoreDifferences: %s", json_string_value(text));
        for (size_t k = 0; k < json_array_size(paths); k++)
            marks_add(marks, json_array_get(paths, k));
    }
    return true;
}

json_t *ignore_rules_mark(const json_t *rules, const json_t *object, Err *err)
{
    AUTO_JSON json_t *marks = json_object();
    for (size_t i = 0; i < json_array_size(rules); i++)
        if (!mark_by_rule(json_array_get(rules, i), object, &marks, err))
            return NULL;
    return TAKE(marks);
}
