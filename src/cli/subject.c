#include "cli/subject.h"

#include "control/api.h"
#include "kube/status.h"

#include <strings.h>

static bool is_word(const char *text, size_t len, const char *word)
{
    return strlen(word) == len && strncasecmp(text, word, len) == 0;
}

static bool subject_of_options(const Options *options, const char *kinds, Subject *out, Err *err)
{
    const Resource *const resources[] = {&resource_releases, &resource_clusters, &resource_fleets};
    const char *typed = str_or(options->kind_and_name, "release");
    size_t len = strcspn(typed, "/");
    for (size_t i = 0; i < COUNT(resources); i++) {
        const Resource *resource = resources[i];
        if (strcasestr(kinds, resource->kind) &&
            (is_word(typed, len, resource->kind) || is_word(typed, len, resource->plural))) {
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
    out->namespace = connection->namespace;
    return true;
}

static json_t *call(Kube *kube, const Subject *subject, KubeRequest request, Err *err)
{
    const char *kind = subject->resource->kind;
    AUTO_FREE char *path = resource_path(subject->resource, subject->namespace, subject->name);
    if (request.body) {
        path_add_query(&path, "fieldManager", "convoy-cli");
        /* An older CRD would drop a field that it lacks, and report success. */
        path_add_query(&path, "fieldValidation", "Strict");
    }
    request.path = path;
    json_t *object = kube_call(kube, &request, err);
    if (object)
        return object;
    if (status_is_unserved(err))
        err_set(err, "this cluster has no %s CRD; 'convoy install --crds-only' adds it", kind);
    else if (err->status == HTTP_NOT_FOUND)
        err_set(err, "there is no %s %s in namespace %s", kind, subject->name, subject->namespace);
    else if (err->status)
        err_wrap(err, "%s %s/%s", kind, subject->namespace, subject->name);
    return NULL;
}

json_t *subject_get(Kube *kube, const Subject *subject, Err *err)
{
    return call(kube, subject, (KubeRequest){0}, err);
}

json_t *subject_patch(Kube *kube, const Subject *subject, const json_t *merge_patch, Err *err)
{
    KubeRequest request = {"PATCH", .body = merge_patch, .content_type = CONTENT_MERGE_PATCH};
    return call(kube, subject, request, err);
}
