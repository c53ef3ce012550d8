#include "kube/selector.h"

#include "base/str.h"

static void add_expression(Buf *text, const json_t *expression)
{
    const char *key = json_text(expression, "key"), *test = json_text(expression, "operator");
    if (!str_ends(test, "In")) {
        buf_addf(text, "%s%s", str_eq(test, "Exists") ? "" : "!", key);
        return;
    }
    buf_addf(text, "%s %s (", key, str_eq(test, "In") ? "in" : "notin");
    size_t i;
    const json_t *value;
    json_array_foreach (json_at(expression, "values"), i, value)
        buf_addf(text, "%s%s", i ? "," : "", str_or(json_string_value(value), ""));
    buf_adds(text, ")");
}

char *selector_to_text(const json_t *selector)
{
    Buf text = {0};
    const char *key;
    const json_t *value;
    json_object_foreach (json_at(selector, "matchLabels"), key, value)
        buf_addf(&text, "%s%s=%s", text.len ? "," : "", key, str_or(json_string_value(value), ""));
    size_t i;
    json_array_foreach (json_at(selector, "matchExpressions"), i, value) {
        buf_adds(&text, text.len ? "," : "");
        add_expression(&text, value);
    }
    return buf_take(&text);
}

static bool expression_holds(const json_t *expression, const json_t *labels)
{
    const json_t *label = json_object_get(labels, json_text(expression, "key"));
    const json_t *values = json_at(expression, "values");
    bool listed = false;
    for (size_t i = 0; label && i < json_array_size(values); i++)
        listed |= json_equal(json_array_get(values, i), label) != 0;
    const char *test = json_text(expression, "operator");
    return (str_eq(test, "In") && listed) || (str_eq(test, "NotIn") && !listed) ||
           (str_eq(test, "Exists") && label) || (str_eq(test, "DoesNotExist") && !label);
}

bool selector_matches(const json_t *selector, const json_t *labels)
{
    const char *key;
    const json_t *value;
    json_object_foreach (json_at(selector, "matchLabels"), key, value)
        if (!json_equal(json_object_get(labels, key), value))
            return false;
    size_t i;
    json_array_foreach (json_at(selector, "matchExpressions"), i, value)
        if (!expression_holds(value, labels))
            return false;
    return json_is_object(selector);
}
