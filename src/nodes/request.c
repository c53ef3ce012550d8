#include "nodes/request.h"

#include "io/loop.h"
#include "kube/selector.h"
#include "nodes/spec.h"

/* Drawn for each create, to tell its own object from another of the same name. */
#define ANNOTATION_CREATE_ID "convoy.kumodo.io/create-id"

enum { NAME_END_LENGTH = 5, CREATE_ID_LENGTH = 16, MOST_NAMES_TRIED = 5 };

static json_t *array_of(const StrList *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, json_string(list->items[i]));
    return array;
}

static json_t *make_spec(const json_t *group, const StrList *nodes)
{
    static const char *const copied[] = {
        "cycleSettings",        "validationOptions",       "healthChecks",
        "preTerminationChecks", "skipInitialHealthChecks", "skipPreTerminationChecks"};
    AUTO_STRLIST StrList groups = {0};
    cycle_cloud_groups(group, &groups);
    json_t *spec = json_pack("{ss so so*}", "nodeGroupName", "", "nodeGroupsList",
                             array_of(&groups), "selector", json_deep_copy(cycle_selector(group)));
    if (nodes && nodes->count)
        json_object_set_new(spec, "nodeNames", array_of(nodes));
    for (size_t i = 0; i < COUNT(copied); i++) {
        const json_t *value = json_object_get(json_at(group, "spec"), copied[i]);
        if (value)
            json_object_set_new(spec, copied[i], json_deep_copy(value));
    }
    return spec;
}

json_t *cycle_request_from_group(const json_t *group, const RequestOrigin *origin)
{
    const char *prefix = str_or(origin->prefix, "");
    AUTO_FREE char *name =
        xasprintf("%s%s%s%s", prefix, *prefix ? "-" : "", json_text(group, "metadata.name"),
                  origin->generate_name ? "-" : "");
    json_t *request =
        json_pack("{ss ss so}", "apiVersion", CYCLE_API_VERSION, "kind",
                  resource_cycle_requests.kind, "spec", make_spec(group, origin->nodes));
    json_t *metadata = json_ensure(request, "metadata");
    json_set_text(metadata, origin->generate_name ? "generateName" : "name", name);
    json_set_text(metadata, "namespace", origin->namespace);
    if (*prefix)
        json_set_text(json_ensure(metadata, "labels"), LABEL_CYCLE_NAME, prefix);
    json_t *annotations = json_ensure(metadata, "annotations");
    json_set_text(annotations, ANNOTATION_CYCLE_REASON, origin->reason);
    json_set_text(annotations, ANNOTATION_CLIENT_VERSION, CYCLE_CLIENT_VERSION);
    return request;
}

json_t *cycle_request_nodes(const json_t *request, const json_t *nodes)
{
    const json_t *named = json_at(request, "spec.nodeNames");
    json_t *chosen = json_array(), *node;
    size_t i;
    json_array_foreach (nodes, i, node)
        if (selector_matches(cycle_selector(request), json_at(node, "metadata.labels")) &&
            (!named || json_has_text(named, json_str(node, "metadata.name"))))
            json_array_append(chosen, node);
    return chosen;
}

char *cycle_request_example_name(const json_t *request)
{
    const char *name = json_str(request, "metadata.name");
    return name ? xasprintf("%s", name)
                : xasprintf("%sxxxxx", json_text(request, "metadata.generateName"));
}

static void set_random(json_t *object, const char *key, const char *start, size_t length)
{
    char drawn[CREATE_ID_LENGTH + 1] = "";
    random_hex(drawn, length);
    json_object_set_new(object, key, json_sprintf("%s%s", start, drawn));
}

static json_t *create_named(Kube *kube, const json_t *request, bool dry_run, bool *taken, Err *err)
{
    const char *namespace = json_text(request, "metadata.namespace");
    AUTO_FREE char *path = resource_path(&resource_cycle_requests, namespace, NULL);
    path_add_query(&path, "dryRun", dry_run ? "All" : NULL);
    bool repeated = false;
    json_t *created =
        kube_call(kube, &(KubeRequest){"POST", path, request, .repeated = &repeated}, err);
    *taken = !created && err->status == HTTP_CONFLICT;
    /* A conflict may be with our own: libcurl repeats a request on a stale connection unasked. */
    if (created || dry_run || (!repeated && !*taken && err->status >= 400 && err->status < 500))
        return created;

    AUTO_FREE char *own_path =
        resource_path(&resource_cycle_requests, namespace, json_text(request, "metadata.name"));
    AUTO_JSON json_t *found = NULL;
    Err unread;
    if (!kube_get(kube, own_path, NULL, &found, &unread)) {
        *taken = false;
        err_wrap(err, "%s may exist", json_text(request, "metadata.name"));
    }
    bool ours = str_eq(json_annotation(found, ANNOTATION_CREATE_ID),
                       json_annotation(request, ANNOTATION_CREATE_ID));
    return ours ? TAKE(found) : NULL;
}

json_t *cycle_request_create(Kube *kube, const json_t *request, bool dry_run, Err *err)
{
    AUTO_JSON json_t *named = json_deep_copy(request);
    set_random(json_ensure(named, "metadata.annotations"), ANNOTATION_CREATE_ID, "",
               CREATE_ID_LENGTH);
    /* The name is drawn here, as the server would draw another for a request that is sent again. */
    const char *start = json_str(request, "metadata.generateName");
    for (unsigned tries = 1;; tries++) {
        if (start)
            set_random(json_at(named, "metadata"), "name", start, NAME_END_LENGTH);
        bool taken;
        json_t *created = create_named(kube, named, dry_run, &taken, err);
        if (created || !taken || !start || tries == MOST_NAMES_TRIED)
            return created;
    }
}
