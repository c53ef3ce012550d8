/* While it is made, an item is {name, item, only}. `only` lists the selectors and the names
 * that its Cluster has to match. */
#include "control/fleet/generate/generate.h"

#include "base/str.h"
#include "control/fleet/generate/find.h"
#include "kube/selector.h"
#include "manifest/template.h"

/* A matrix also makes the items of its earlier generators, and a selector drops some. */
enum { MOST_MADE = 2 * MOST_ITEMS };

typedef struct {
    const GeneratorHost *host;
    const json_t *clusters;
    const json_t *cluster; /* NULL while a generator that reads none is run for all */
    Buf path;              /* of the generator in hand */
    size_t made, placed;
    bool too_many;
    Err *fault;
} Generation;

static void note_fault(Generation *generation, const char *field, const Err *err)
{
    if (*generation->fault->text)
        return;
    *generation->fault = *err;
    err_wrap(generation->fault, "%s%s%s", buf_text(&generation->path), *field ? "." : "", field);
}

static bool has_room(Generation *generation, size_t count, size_t limit)
{
    Err err;
    if (count <= limit)
        return true;
    generation->too_many = true;
    err_input(&err, "there are more than %d items", MOST_ITEMS);
    note_fault(generation, "", &err);
    return false;
}

static json_t *filled(Generation *generation, const json_t *generator, const char *field,
                      const json_t *item)
{
    Err err;
    json_t *value = template_fill_item(json_at(generator, field), generation->cluster, item, &err);
    if (!value)
        note_fault(generation, field, &err);
    return value;
}

/* The generator's own items as {name, item}, or NULL after a fault. */
static json_t *own_items(Generation *generation, const json_t *generator, const char *field,
                         const json_t *earlier)
{
    if (!field)
        return json_pack("[{s:{}}]", "item");
    AUTO_JSON json_t *spec = filled(generation, generator, field, earlier);
    if (!spec)
        return NULL;
    if (!str_eq(field, "list")) {
        Err err;
        const GeneratorHost *host = generation->host;
        json_t *found = host->find(host->context, spec, str_eq(field, "files"), &err);
        if (!found)
            note_fault(generation, field, &err);
        return found;
    }
    json_t *items = json_array(), *element;
    size_t i;
    json_array_foreach (json_at(spec, "elements"), i, element) {
        AUTO_FREE char *text = template_item_text(element, "name");
        AUTO_FREE char *name = generator_normalize(str_or(text, ""));
        json_array_append_new(items, json_pack("{s:s,s:O}", "name", name, "item", element));
    }
    return items;
}

static json_t *combined(const json_t *earlier, const json_t *own, Err *err)
{
    AUTO_JSON json_t *item = json_copy(json_at(earlier, "item"));
    const char *key;
    json_t *value;
    json_object_foreach (json_at(own, "item"), key, value) {
        const json_t *there = json_object_get(item, key);
        if (!there)
            json_object_set(item, key, value);
        else if (!json_equal(there, value) && !str_eq(key, "name")) {
            err_input(err, "an earlier generator of the matrix also gives \"%s\"%s", key,
                      str_eq(key, "path") ? "; give one of them a pathParamPrefix" : "");
            return NULL;
        }
    }
    const char *first = json_text(earlier, "name"), *second = json_text(own, "name");
    return json_pack("{s:s++,s:O,s:o}", "name", first, *first && *second ? "-" : "", second, "item",
                     item, "only", json_copy(json_at(earlier, "only")));
}

static void add_label(json_t *labels, const json_t *item, const char *key)
{
    AUTO_FREE char *text = template_item_text(item, key);
    if (text)
        json_object_set_new(labels, key, json_string(text));
}

static bool is_selected(const json_t *selector, const json_t *item)
{
    AUTO_JSON json_t *labels = json_object();
    const char *key;
    size_t i;
    const json_t *part;
    json_object_foreach (json_at(selector, "matchLabels"), key, part)
        add_label(labels, item, key);
    json_array_foreach (json_at(selector, "matchExpressions"), i, part)
        add_label(labels, item, json_text(part, "key"));
    return !selector || selector_matches(selector, labels);
}

/* Applies the fields that any generator may have. False if the item is left out. */
static bool finish(Generation *generation, const json_t *generator, json_t *made)
{
    json_t *item = json_at(made, "item");
    if (json_at(generator, "values")) {
        json_t *values = filled(generation, generator, "values", item);
        if (!values)
            return false;
        json_object_update_missing(values, json_at(item, "values"));
        json_object_set_new(item, "values", values);
    }
    if (!is_selected(json_at(generator, "selector"), item))
        return false;
    if (json_at(generator, "clusterSelector"))
        json_array_append(json_at(made, "only"), json_at(generator, "clusterSelector"));
    if (!json_at(generator, "cluster"))
        return true;
    json_t *name = filled(generation, generator, "cluster", item);
    const char *text = str_or(json_string_value(name), "");
    json_array_append_new(json_at(made, "only"), name);
    if (!name || json_object_get(generation->clusters, text))
        return name != NULL;
    Err err;
    err_input(&err, "the Fleet selects no Cluster \"%s\"", text);
    note_fault(generation, "cluster", &err);
    return false;
}

static json_t *expand(Generation *generation, const json_t *generator, json_t *earlier);

static json_t *expand_matrix(Generation *generation, const json_t *generators, json_t *earlier)
{
    json_t *items = json_pack("[O]", earlier);
    size_t depth = generation->path.len;
    for (size_t i = 0; i < json_array_size(generators); i++) {
        buf_addf(&generation->path, ".matrix.generators[%zu]", i);
        AUTO_JSON json_t *before = items;
        items = json_array();
        AUTO_FREE char *text = json_to_text(json_array_get(generators, i));
        size_t made = generation->made;
        for (size_t k = 0; k < json_array_size(before); k++) {
            /* If each gives as many as the first, the product is known now. */
            if (k == 1 && !str_contains(text, ".Item"))
                has_room(generation, (generation->made - made) * json_array_size(before),
                         MOST_MADE);
            AUTO_JSON json_t *more =
                expand(generation, json_array_get(generators, i), json_array_get(before, k));
            json_array_extend(items, more);
        }
        buf_resize(&generation->path, depth);
    }
    return items;
}

static json_t *expand_plain(Generation *generation, const json_t *generator, const char *field,
                            const json_t *earlier)
{
    AUTO_JSON json_t *own = own_items(generation, generator, field, json_at(earlier, "item"));
    json_t *items = json_array();
    for (size_t i = 0; i < json_array_size(own); i++) {
        if (!has_room(generation, ++generation->made, MOST_MADE))
            break;
        Err err;
        const char *fault = json_str(json_array_get(own, i), "fault");
        if (fault)
            err_input(&err, "%s", fault);
        json_t *item = fault ? NULL : combined(earlier, json_array_get(own, i), &err);
        if (item)
            json_array_append_new(items, item);
        else
            note_fault(generation, str_or(field, ""), &err);
    }
    return items;
}

static json_t *expand(Generation *generation, const json_t *generator, json_t *earlier)
{
    static const char *const kinds[] = {"list", "directories", "files", "matrix"};
    const json_t *selector = json_at(generator, "clusterSelector");
    /* Before anything is filled in, as another Cluster may lack what the generator reads. */
    if (generation->too_many ||
        (selector && generation->cluster &&
         !selector_matches(selector, json_at(generation->cluster, "metadata.labels"))))
        return NULL;
    const char *field = NULL;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (field && json_at(generator, kinds[i])) {
            Err err;
            err_input(&err, "it has both %s and %s; combine them in a matrix", field, kinds[i]);
            note_fault(generation, "", &err);
            return NULL;
        }
        field = json_at(generator, kinds[i]) ? kinds[i] : field;
    }
    AUTO_JSON json_t *items =
        str_eq(field, "matrix")
            ? expand_matrix(generation, json_at(generator, "matrix.generators"), earlier)
            : expand_plain(generation, generator, field, earlier);
    json_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(items); i++)
        if (finish(generation, generator, json_array_get(items, i)))
            json_array_append(kept, json_array_get(items, i));
    return kept;
}

static void place_on(Generation *generation, json_t *made, const json_t *cluster, json_t *out)
{
    const char *name = json_text(cluster, "metadata.name");
    size_t i;
    const json_t *demand;
    json_array_foreach (json_at(made, "only"), i, demand)
        if (json_is_string(demand) ? !str_eq(json_string_value(demand), name)
                                   : !selector_matches(demand, json_at(cluster, "metadata.labels")))
            return;
    if (has_room(generation, ++generation->placed, MOST_ITEMS))
        json_array_append(json_object_get(out, name), made);
}

static void run_generator(Generation *generation, const json_t *generator, size_t index,
                          json_t *out)
{
    AUTO_JSON json_t *empty = json_pack("{s:{},s:[]}", "item", "only");
    AUTO_JSON json_t *items = expand(generation, generator, empty);
    for (size_t i = 0; i < json_array_size(items) && !generation->too_many; i++) {
        json_t *made = json_array_get(items, i);
        json_object_set_new(made, "generator", json_integer((json_int_t)index));
        const char *name;
        const json_t *cluster;
        if (generation->cluster)
            place_on(generation, made, generation->cluster, out);
        else
            json_object_foreach ((json_t *)generation->clusters, name, cluster)
                place_on(generation, made, cluster, out);
    }
}

json_t *generate_items(const json_t *generators, const json_t *clusters, const GeneratorHost *host,
                       Err *fault)
{
    *fault = (Err){0};
    json_t *out = json_object(), *part;
    AUTO_JSON json_t *by_name = json_object();
    size_t i;
    json_array_foreach (clusters, i, part) {
        json_object_set(by_name, json_text(part, "metadata.name"), part);
        json_object_set_new(out, json_text(part, "metadata.name"), json_array());
    }
    Generation generation = {host, by_name, .fault = fault};
    json_array_foreach (generators, i, part) {
        buf_resize(&generation.path, 0);
        buf_addf(&generation.path, "spec.generators[%zu]", i);
        AUTO_FREE char *text = json_to_text(part);
        bool for_each = str_contains(text, ".Cluster");
        for (size_t k = 0; k < (for_each ? json_array_size(clusters) : 1); k++) {
            generation.cluster = for_each ? json_array_get(clusters, k) : NULL;
            run_generator(&generation, part, i, out);
        }
    }
    buf_free(&generation.path);
    /* An arbitrary part of a mistake is not worth deploying. */
    const char *name;
    if (generation.too_many)
        json_object_foreach (out, name, part)
            json_array_clear(part);
    return out;
}
