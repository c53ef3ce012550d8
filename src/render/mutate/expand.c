#include "render/mutate/expand.h"

#include "io/loop.h"
#include "manifest/object.h"
#include "manifest/scope.h"
#include "render/mutate/mutation.h"
#include "render/mutate/templates.h"
#include "render/mutate/type.h"

enum { OBJECTS_AT_A_STRETCH = 500 };

typedef struct {
    const Render *render;
    const char *namespace;
    bool forced;
    json_t *done; /* the mutations so far */
} Expansion;

/* Without a cluster to ask, a custom kind counts as namespaced. So a template may be filled for an
 * object that it is not applied to in the end. */
static const char *namespace_of(const Expansion *expansion, const json_t *object)
{
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    if (kind_is_cluster_scoped(group, json_text(object, "kind")))
        return "";
    return str_or(expansion->forced ? NULL : json_str(object, "metadata.namespace"),
                  expansion->namespace);
}

/* Adds the context for each object that the mutation selects, as the earlier ones leave it. */
static bool add_selected(const Expansion *expansion, const json_t *mutation, StrList *keys,
                         json_t *data, Err *err)
{
    AUTO_FREE bool *matched = xcalloc(json_array_size(expansion->done), sizeof *matched);
    for (size_t i = 0; i < expansion->render->count; i++) {
        const RenderedObject *rendered = &expansion->render->objects[i];
        if ((i + 1) % OBJECTS_AT_A_STRETCH == 0 && !loop_let_others_run(err))
            return false;
        AUTO_JSON json_t *object = json_parse(rendered->json, strlen(rendered->json), err);
        if (!object)
            return false;
        AUTO_FREE char *namespace = xstrdup(namespace_of(expansion, object));
        if (object_hook(object) == HOOK_SKIP ||
            !target_matches(json_at(mutation, "target"),
                            &(Mutant){.object = object, .namespace = namespace}))
            continue;
        AUTO_FREE char *key = filled_key(object);
        strlist_add(keys, key);
        if (!mutations_apply(expansion->done, object, namespace, matched, err))
            return err_wrap(err, "%s: %s %s", rendered->place, json_text(object, "kind"),
                            json_text(object, "metadata.name"));
        json_t *context = json_copy(json_at(mutation, "context"));
        json_object_set(context, "object", object);
        json_array_append_new(data, context);
    }
    return true;
}

/* A template may decide to print nothing. */
static void drop_empty_texts(json_t *items)
{
    for (size_t i = json_array_size(items); i-- > 0;) {
        const json_t *item = json_array_get(items, i);
        AUTO_JSON json_t *document =
            json_is_string(item)
                ? yaml_read_one("", json_string_value(item), json_string_length(item), &(Err){0})
                : NULL;
        if (json_is_null(document))
            json_array_remove(items, i);
    }
}

static bool fill(const Expansion *expansion, json_t *mutation, size_t index, Err *err)
{
    const MutationType *type = mutation_type_of(mutation);
    const json_t *settings = json_object_get(mutation, type->field);
    AUTO_STRLIST StrList keys = {0};
    AUTO_JSON json_t *data = json_array();
    if (!templates_read_object(settings, mutation_template_choice(type))) {
        strlist_add(&keys, FILLED_FOR_ALL);
        json_array_append(data, json_at(mutation, "context"));
    } else if (!add_selected(expansion, mutation, &keys, data, err))
        return false;
    AUTO_FREE char *name = xasprintf("mutations[%zu].%s", index, type->field);
    AUTO_JSON json_t *results =
        templates_fill(settings, name, mutation_template_choice(type), data, err);
    if (!results)
        return false;
    json_t *filled = json_ensure(mutation, "filled");
    for (size_t i = 0; i < keys.count; i++) {
        json_t *result = json_array_get(results, i);
        drop_empty_texts(result);
        json_object_set(filled, keys.items[i], result);
        AUTO_JSON json_t *plain = mutation_with(mutation, result);
        if (json_array_size(result) && !type->check(plain, err))
            return err_input(err, "mutations[%zu], as filled in for %s: %s", index,
                             str_eq(keys.items[i], FILLED_FOR_ALL) ? "all objects" : keys.items[i],
                             err->text);
    }
    json_object_del(mutation, "context");
    return true;
}

static void learn_values(Redactor *secrets, json_t *value)
{
    /* These say where a value goes, and masking them would make messages unreadable. */
    static const char *const structure[] = {"apiVersion", "kind", "name", "namespace", "$patch"};
    const char *key;
    size_t i;
    json_t *member;
    if (json_is_string(value))
        redactor_add(secrets, json_string_value(value));
    json_object_foreach (value, key, member)
        if (!STR_IN(key, structure))
            learn_values(secrets, member);
    json_array_foreach (value, i, member)
        learn_values(secrets, member);
}

static bool learn_document(void *secrets, json_t *document, int line UNUSED, Err *err UNUSED)
{
    learn_values(secrets, document);
    json_decref(document);
    return true;
}

/* The quoted texts of an expression, but for the keys of its maps. */
static void learn_literals(Redactor *secrets, const char *text)
{
    while ((text = strpbrk(text, "\"'"))) {
        const char *end = text + 1;
        while (*end && *end != *text)
            end += *end == '\\' && end[1] ? 2 : 1;
        if (!*end)
            return;
        AUTO_FREE char *literal = xstrndup(text + 1, (size_t)(end - text - 1));
        if (end[1] != ':')
            redactor_add(secrets, literal);
        text = end + 1;
    }
}

/* What `from` gave is the last item. */
static void learn_last(Redactor *secrets, const MutationType *type, const json_t *items)
{
    const char *text = json_string_value(json_array_get(items, json_array_size(items) - 1));
    if (text && type->input == MUTATION_READS_CONTEXT)
        learn_literals(secrets, text);
    else if (text)
        yaml_read_all("", text, strlen(text), learn_document, secrets, &(Err){0});
}

static void learn_secrets(Redactor *secrets, const json_t *mutation)
{
    if (!str_eq(json_str(mutation, "from.kind"), "Secret"))
        return;
    const char *key;
    const json_t *items;
    json_object_foreach (json_at(mutation, "filled"), key, items)
        learn_last(secrets, mutation_type_of(mutation), items);
    if (!json_at(mutation, "filled"))
        learn_last(secrets, mutation_type_of(mutation), json_at(mutation, "inline"));
}

json_t *mutations_expand(const json_t *mutations, const Render *render, const char *namespace,
                         bool forced, Redactor *secrets, Err *err)
{
    if (!mutations_check(mutations, err))
        return NULL;
    AUTO_JSON json_t *done = json_array();
    Expansion expansion = {render, namespace, forced, done};
    for (size_t i = 0; i < json_array_size(mutations); i++) {
        AUTO_JSON json_t *mutation = json_copy(json_array_get(mutations, i));
        bool ok = !mutation_is_templated(mutation) || fill(&expansion, mutation, i, err);
        learn_secrets(secrets, mutation);
        if (!ok)
            return NULL;
        json_array_append(done, mutation);
    }
    return TAKE(done);
}
