#include "control/runtime/routes.h"

#include "control/runtime/publish.h"
#include "kube/selector.h"
#include "manifest/yaml/yaml.h"

static const char *const categories[] = {NOTIFY_FAILURE, NOTIFY_ROLLBACK, NOTIFY_GUARD,
                                         NOTIFY_FINISHED, NOTIFY_APPROVAL};
/* The first of those. */
enum { USUAL_CATEGORIES = 3 };
#define CATEGORY_WORDS "failure, rollback, guard, finished or approval"

json_t *categories_parse(const char *names, Err *err)
{
    AUTO_JSON json_t *list = json_array();
    AUTO_FREE char *copy = xstrdup(names);
    for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
        if (!STR_IN(str_trim(name), categories)) {
            err_input(err, "\"%s\" is not " CATEGORY_WORDS, name);
            return NULL;
        }
        json_array_append_new(list, json_string(str_trim(name)));
    }
    return TAKE(list);
}

static bool is_texts(const json_t *list)
{
    size_t i;
    const json_t *each;
    json_array_foreach (list, i, each)
        if (!json_is_string(each))
            return false;
    return json_array_size(list) > 0;
}

static bool is_expression(const json_t *expression)
{
    static const char *const with_values[] = {"In", "NotIn"};
    static const char *const without[] = {"Exists", "DoesNotExist"};
    const char *verb = json_text(expression, "operator");
    return json_str(expression, "key") &&
           (STR_IN(verb, with_values) ? is_texts(json_at(expression, "values"))
                                      : STR_IN(verb, without));
}

static bool is_selector(json_t *selector)
{
    json_t *labels = json_at(selector, "matchLabels"), *each;
    const json_t *expressions = json_at(selector, "matchExpressions");
    const char *key;
    size_t i;
    json_object_foreach (labels, key, each)
        if (!json_is_string(each))
            return false;
    json_array_foreach (expressions, i, each)
        if (!is_expression(each))
            return false;
    return json_is_object(selector) &&
           json_object_size(selector) ==
               (size_t)json_is_object(labels) + (size_t)json_is_array(expressions);
}

/* NULL if nothing is wrong with it. */
static const char *field_fault(const char *key, json_t *value)
{
    if (str_eq(key, "slack") || str_eq(key, "webhook"))
        return str_empty(json_string_value(value)) || str_contains(json_string_value(value), "://")
                   ? "must name a file that holds the URL"
                   : NULL;
    if (str_eq(key, "namespaces"))
        return is_texts(value) ? NULL : "must be a list of names";
    if (str_eq(key, "selector"))
        return is_selector(value) ? NULL
                                  : "must have matchLabels with text values, or matchExpressions";
    if (!str_eq(key, "categories"))
        return "unknown field";
    bool known = is_texts(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        known &= STR_IN(json_string_value(json_array_get(value, i)), categories);
    return known ? NULL : "must be a list of " CATEGORY_WORDS;
}

static bool check_route(const char *file, const Map *lines, size_t index, json_t *route, Err *err)
{
    const char *key;
    json_t *value;
    json_object_foreach (route, key, value)
        if (field_fault(key, value))
            return err_input(err, "%s:%d: routes[%zu].%s: %s", file,
                             yaml_line_of(lines, value) ?: yaml_line_of(lines, route), index, key,
                             field_fault(key, value));
    return !json_at(route, "slack") != !json_at(route, "webhook") ||
           err_input(err, "%s:%d: routes[%zu]: needs either slack or webhook", file,
                     yaml_line_of(lines, route), index);
}

json_t *routes_read(const char *file, const Buf *text, Err *err)
{
    AUTO_MAP Map lines = {0};
    AUTO_JSON json_t *document = yaml_read_with_lines(file, buf_text(text), text->len, &lines, err);
    if (!document)
        return NULL;
    json_t *routes = json_at(document, "routes"), *route;
    if (json_int(document, "version", 0) != ROUTES_VERSION || !json_is_array(routes) ||
        json_object_size(document) != 2 || json_array_size(routes) > MOST_ROUTES) {
        err_input(err, "%s:%d: needs `version: %d` and a list of up to %d routes, and nothing else",
                  file, MAX(yaml_line_of(&lines, document), 1), ROUTES_VERSION, MOST_ROUTES);
        return NULL;
    }
    size_t i;
    json_array_foreach (routes, i, route)
        if (!check_route(file, &lines, i, route, err))
            return NULL;
    return json_incref(routes);
}

bool route_takes(const json_t *route, const json_t *object, const char *category)
{
    const json_t *wanted = json_at(route, "categories"), *namespaces = json_at(route, "namespaces");
    const json_t *selector = json_at(route, "selector");
    return (wanted ? json_has_text(wanted, category)
                   : str_is_one_of(category, categories, USUAL_CATEGORIES)) &&
           (!namespaces || json_has_text(namespaces, json_str(object, "metadata.namespace"))) &&
           (!selector || selector_matches(selector, json_at(object, "metadata.labels")));
}
