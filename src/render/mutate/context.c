/* What mutations and hooks read besides an object: the Cluster, the Release, and `from`. */
#include "render/mutate/expand.h"

#include "render/mutate/templates.h"
#include "render/mutate/type.h"

/* These change with each request or apply, which must not look like a change of the render. */
static bool is_bookkeeping(const char *annotation)
{
    return str_starts(annotation, "convoy.kumodo.io/") ||
           str_eq(annotation, "kubectl.kubernetes.io/last-applied-configuration");
}

json_t *mutation_context(const json_t *release, const json_t *cluster)
{
    json_t *facts = json_object(), *labels = json_object(), *annotations = json_object(), *value;
    json_object_update(facts, json_at(cluster, "spec.metadata"));
    json_set_text(facts, "name", json_str(release, "spec.clusterRef.name"));
    json_object_update(labels, json_at(release, "metadata.labels"));
    const char *key;
    json_object_foreach (json_at(release, "metadata.annotations"), key, value)
        if (!is_bookkeeping(key))
            json_object_set(annotations, key, value);
    json_t *self = json_pack("{sssssoso}", "name", json_text(release, "metadata.name"), "namespace",
                             json_text(release, "metadata.namespace"), "labels", labels,
                             "annotations", annotations);
    return json_pack("{sosOso}", "cluster", facts, "release", self, "self", self);
}

static bool reads_context(const json_t *mutation)
{
    const MutationType *type = mutation_type_of(mutation);
    return type && (type->input == MUTATION_READS_CONTEXT || mutation_is_templated(mutation));
}

bool mutations_use_context(const json_t *mutations)
{
    for (size_t i = 0; i < json_array_size(mutations); i++)
        if (json_at(json_array_get(mutations, i), "from") ||
            reads_context(json_array_get(mutations, i)))
            return true;
    return false;
}

bool mutations_read_kind(const json_t *mutations, const char *kind)
{
    return json_find(mutations, "from.kind", kind) != NULL;
}

json_t *mutations_locate(const json_t *mutations, const json_t *context, Err *err)
{
    AUTO_JSON json_t *located = mutations ? json_deep_copy(mutations) : json_array();
    AUTO_JSON json_t *data = json_pack("[O]", context);
    size_t i;
    json_t *mutation;
    json_array_foreach (located, i, mutation) {
        json_t *from = json_at(mutation, "from");
        if (!from)
            continue;
        AUTO_JSON json_t *place =
            json_pack("{ssss}", "name", json_text(from, "name"), "path", json_text(from, "path"));
        AUTO_FREE char *name = xasprintf("mutations[%zu].from", i);
        AUTO_JSON json_t *filled = templates_fill(place, name, TEMPLATES_ALL, data, err);
        if (!filled)
            return NULL;
        json_object_update(from, json_array_get(filled, 0));
        if (!*json_text(from, "name") || !*json_text(from, "path")) {
            err_input(err, "%s: its name or its path is empty", name);
            return NULL;
        }
    }
    return TAKE(located);
}

bool mutation_supply(json_t *mutation, const json_t *context, const Buf *text, Err *err)
{
    if (text && !json_at(mutation, "inline"))
        json_object_set_new(mutation, "inline", json_array());
    if (text &&
        (strlen(buf_text(text)) != text->len ||
         json_array_append_new(json_at(mutation, "inline"), json_string(buf_text(text))) != 0))
        return err_input(err, "it is not UTF-8 text");
    if (reads_context(mutation))
        json_object_set(mutation, "context", (json_t *)context);
    return true;
}

bool hooks_use_context(const json_t *hooks)
{
    return templates_exist(hooks, TEMPLATES_OF_CONTEXT);
}

json_t *hooks_fill(const json_t *hooks, const char *name, const json_t *context, Err *err)
{
    AUTO_JSON json_t *data = json_pack("[O]", context);
    AUTO_JSON json_t *filled = templates_fill(hooks, name, TEMPLATES_OF_CONTEXT, data, err);
    return json_incref(json_array_get(filled, 0));
}
