#include "cli/kube/subject.h"

#include "api/names.h"
#include "kube/status.h"
#include "nodes/spec.h"

#include <strings.h>

static bool is_word(const char *text, size_t len, const char *word)
{
    return strlen(word) == len && strncasecmp(text, word, len) == 0;
}

static const struct {
    const Resource *resource;
    const char *word;       /* in a command's list of kinds */
    const char *short_name; /* as kubectl has it */
} known[] = {
    {&resource_releases, "release", "release"}, {&resource_clusters, "cluster", "cluster"},
    {&resource_fleets, "fleet", "fleet"},       {&resource_node_groups, "nodegroup", "ng"},
    {&resource_cycle_requests, "cnr", "cnr"},
};

static bool subject_of_options(const Options *options, const char *kinds, Subject *out, Err *err)
{
    const char *typed = str_or(options->kind_and_name, "release");
    size_t len = strcspn(typed, "/");
    for (size_t i = 0; i < COUNT(known); i++) {
        const Resource *resource = known[i].resource;
        /* kubectl's "-o name" puts the group after the kind. */
        AUTO_FREE char *qualified = xasprintf("%s.%s", resource->kind, resource->group);
        if (str_contains(kinds, known[i].word) &&
            (is_word(typed, len, resource->kind) || is_word(typed, len, resource->plural) ||
             is_word(typed, len, known[i].short_name) || is_word(typed, len, qualified))) {
            *out = (Subject){.resource = resource, .name = options->name};
            return true;
        }
    }
    return err_input(err, "the kind \"%.*s\" is not one of %s", (int)len, typed, kinds);
}

bool subject_open(const Options *options, const char *kinds, Connection *connection, Subject *out,
                  Err *err)
{
    if (!subject_of_options(options, kinds, out, err) ||
        !connection_open(connection, options, LIVE_SNAPSHOT, err))
        return false;
    if (out->resource == &resource_node_groups || out->resource == &resource_cycle_requests)
        connection->namespace = str_or(options->kube.namespace, CYCLE_DEFAULT_NAMESPACE);
    out->namespace = out->resource->namespaced ? connection->namespace : "";
    return true;
}

char *subject_title(const char *namespace, const char *name)
{
    return xasprintf("%s%s%s", namespace, *namespace ? "/" : "", name);
}

static void explain_unserved(const Resource *resource, Err *err)
{
    err_set(err, "this cluster has no %s CRD; 'convoy install --crds-only' adds it",
            resource->kind);
}

json_t *subject_list(Kube *kube, const Collection *collection, Err *err)
{
    json_t *items = kube_list_some(kube, collection, SIZE_MAX, err);
    if (!items && status_is_unserved(err))
        explain_unserved(collection->resource, err);
    return items;
}

static void explain(const Subject *subject, Err *err)
{
    int status = err->status;
    const char *kind = subject->resource->kind;
    AUTO_FREE char *title = subject_title(subject->namespace, subject->name);
    if (status_is_unserved(err))
        explain_unserved(subject->resource, err);
    else if (err->status == HTTP_NOT_FOUND)
        err_set(err, "there is no %s %s%s%s", kind, subject->name,
                *subject->namespace ? " in namespace " : "", subject->namespace);
    else if (err->status)
        err_wrap(err, "%s %s", kind, title);
    err->status = status;
}

static json_t *call(Kube *kube, const Subject *subject, KubeRequest request, Err *err)
{
    AUTO_FREE char *path = resource_path(subject->resource, subject->namespace, subject->name);
    if (request.body) {
        path_add_query(&path, "fieldManager", "convoy-cli");
        /* An older CRD would drop a field that it lacks, and report success. */
        path_add_query(&path, "fieldValidation", "Strict");
    }
    request.path = path;
    json_t *object = kube_call(kube, &request, err);
    if (!object)
        explain(subject, err);
    return object;
}

json_t *subject_get(Kube *kube, const Subject *subject, Err *err)
{
    return call(kube, subject, (KubeRequest){0}, err);
}

json_t *subject_patch(Kube *kube, const Subject *subject, const json_t *patch, Err *err)
{
    const char *type = json_is_array(patch) ? CONTENT_JSON_PATCH : CONTENT_MERGE_PATCH;
    KubeRequest request = {"PATCH", .body = patch, .content_type = type};
    return call(kube, subject, request, err);
}
