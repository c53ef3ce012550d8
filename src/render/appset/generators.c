/* Lists, matrices and merges, and what all generators share. */
#include "render/appset/run.h"

#include "kube/selector.h"
#include "manifest/yaml/yaml.h"

enum { MOST_WORK = 20 * APPSET_MAX_ITEMS };

const json_t *appset_generator(const json_t *entry, const char **name)
{
    const json_t *block;
    json_object_foreach ((json_t *)entry, *name, block)
        if (!str_eq(*name, "selector"))
            return block;
    return NULL;
}

static bool add_list(Run *run, const json_t *list, json_t *items, Err *err)
{
    const char *text = json_text(list, "elementsYaml");
    AUTO_JSON json_t *more = yaml_read_one_as_helm("elementsYaml", text, strlen(text), err);
    if (!more)
        return false;
    if (!json_is_array(more) && !json_is_null(more))
        return err_input(err, "elementsYaml: must be a list");
    AUTO_JSON json_t *elements = json_array();
    json_array_extend(elements, json_at(list, "elements"));
    json_array_extend(elements, more);
    size_t i;
    const json_t *each;
    json_array_foreach (elements, i, each) {
        if (!json_is_object(each))
            return err_input(err, "elements[%zu]: must be a mapping", i);
        json_array_append_new(items, run->go ? json_deep_copy(each) : appset_flatten(each));
    }
    return true;
}

/* A new item, in which over wins. */
static json_t *overlaid(const json_t *under, const json_t *over)
{
    json_t *item = json_deep_copy(under);
    AUTO_JSON json_t *copy = json_deep_copy(over);
    json_object_update_recursive(item, copy);
    return item;
}

static bool check_agreement(const json_t *one, const json_t *other, Err *err)
{
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)one, key, value)
        if (json_object_get(other, key) && !json_equal(json_object_get(other, key), value))
            return err_input(err, "its two generators give different values for %s", key);
    return true;
}

static json_t *part_items(Run *run, const json_t *block, size_t index, const json_t *outer,
                          Err *err)
{
    json_t *items =
        appset_items(run, json_array_get(json_at(block, "generators"), index), outer, err);
    if (!items)
        err_wrap(err, "generators[%zu]", index);
    return items;
}

static bool add_matrix(Run *run, const json_t *matrix, const json_t *outer, json_t *items, Err *err)
{
    AUTO_JSON json_t *firsts = part_items(run, matrix, 0, outer, err);
    size_t i, k;
    const json_t *first, *second;
    json_array_foreach (firsts, i, first) {
        AUTO_JSON json_t *known = overlaid(first, outer);
        AUTO_JSON json_t *seconds = part_items(run, matrix, 1, known, err);
        if (!seconds)
            return false;
        json_array_foreach (seconds, k, second) {
            if (!run->go && !check_agreement(first, second, err))
                return false;
            json_array_append_new(items, overlaid(second, first));
        }
    }
    return firsts != NULL;
}

/* The items of one part of a merge, by the values of its mergeKeys. */
static json_t *keyed_items(Run *run, const json_t *merge, size_t index, const json_t *outer,
                           Err *err)
{
    AUTO_JSON json_t *items = part_items(run, merge, index, outer, err);
    AUTO_JSON json_t *keyed = items ? json_object() : NULL;
    size_t i, k;
    json_t *item, *name;
    json_array_foreach (items, i, item) {
        AUTO_BUF Buf key = {0};
        json_array_foreach (json_at(merge, "mergeKeys"), k, name) {
            json_write(json_object_get(item, json_string_value(name)) ?: json_null(), &key);
            buf_adds(&key, ",");
        }
        if (json_object_get(keyed, buf_text(&key))) {
            err_input(err, "generators[%zu]: two items have the same values for mergeKeys", index);
            return NULL;
        }
        json_object_set(keyed, buf_text(&key), item);
    }
    return TAKE(keyed);
}

static bool add_merge(Run *run, const json_t *merge, const json_t *outer, json_t *items, Err *err)
{
    AUTO_JSON json_t *base = keyed_items(run, merge, 0, outer, err);
    const char *key;
    json_t *item;
    for (size_t i = 1; base && i < json_array_size(json_at(merge, "generators")); i++) {
        AUTO_JSON json_t *later = keyed_items(run, merge, i, outer, err);
        if (!later)
            return false;
        json_object_foreach (later, key, item)
            json_object_update_recursive(json_object_get(base, key), item);
    }
    json_object_foreach (base, key, item)
        json_array_append(items, item);
    return base != NULL;
}

static bool add_values(Run *run, const json_t *values, const json_t *outer, json_t *items, Err *err)
{
    AUTO_JSON json_t *known = json_array();
    size_t i;
    json_t *item;
    json_array_foreach (items, i, item)
        json_array_append_new(known, overlaid(item, outer));
    AUTO_JSON json_t *filled = appset_fill(run, values, known, "values", err);
    json_array_foreach (filled, i, item) {
        AUTO_JSON json_t *nested = json_pack("{sO}", "values", item);
        json_object_update_new(json_array_get(items, i),
                               run->go ? json_incref(nested) : appset_flatten(nested));
    }
    return filled != NULL;
}

/* A list, git or clusters. */
static bool add_simple(Run *run, const char *name, const json_t *block, const json_t *outer,
                       json_t *items, Err *err)
{
    AUTO_JSON json_t *own = json_copy((json_t *)block);
    json_object_del(own, "values");
    json_object_del(own, "template");
    if (json_object_size(outer)) {
        AUTO_JSON json_t *one = json_pack("[O]", outer);
        AUTO_JSON json_t *filled = appset_fill(run, own, one, name, err);
        if (!filled)
            return false;
        json_decref(own);
        own = json_incref(json_array_get(filled, 0));
    }
    if (!(str_eq(name, "git")        ? appset_git
          : str_eq(name, "clusters") ? appset_clusters
                                     : add_list)(run, own, items, err) ||
        (json_object_size(json_at(block, "values")) &&
         !add_values(run, json_at(block, "values"), outer, items, err)))
        return false;
    if (json_bool(block, "flatList", false)) {
        json_t *all = json_pack("{so}", "clusters", json_copy(items));
        json_array_clear(items);
        json_array_append_new(items, all);
    }
    return true;
}

json_t *appset_items(Run *run, const json_t *entry, const json_t *outer, Err *err)
{
    const char *name;
    const json_t *block = appset_generator(entry, &name), *selector = json_at(entry, "selector");
    AUTO_JSON json_t *items = json_array();
    bool ok = str_eq(name, "matrix")  ? add_matrix(run, block, outer, items, err)
              : str_eq(name, "merge") ? add_merge(run, block, outer, items, err)
                                      : add_simple(run, name, block, outer, items, err);
    run->work += json_array_size(items) + 1;
    if (ok && (json_array_size(items) > APPSET_MAX_ITEMS || run->work > MOST_WORK))
        ok = err_input(err, "it gives more than %d items", APPSET_MAX_ITEMS);
    if (!ok) {
        err_wrap(err, "%s", name);
        return NULL;
    }
    json_t *selected = json_array(), *item;
    size_t i;
    json_array_foreach (items, i, item) {
        AUTO_JSON json_t *flat = json_is_object(selector) ? appset_flatten(item) : NULL;
        if (!flat || selector_matches(selector, flat))
            json_array_append(selected, item);
    }
    return selected;
}
