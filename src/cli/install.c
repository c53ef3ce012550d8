#include "cli/command.h"
#include "cli/connection.h"
#include "cli/embedded.h"
#include "cli/follower.h"
#include "cli/output.h"
#include "control/api.h"
#include "io/loop.h"
#include "manifest/yaml.h"

#define FIELD_MANAGER "convoy-install"

static const Flag flags[] = {
    {"crds-only", 0, FLAG_BOOL, OPTION(crds_only),
     .help = "Install the CRDs and the default rule set, and no controller"},
    {0},
};

/* Cluster-scoped objects of one kind. */
typedef struct {
    Kube *kube;
    const Resource *resource;
    json_t *objects;
    const char **results; /* "created" and so on; NULL until known */
    char *awaited;        /* MESSAGE_SIZE bytes */
} Batch;

static bool is_true(const json_t *object, const char *condition)
{
    return str_eq(json_str(json_condition(object, condition), "status"), "True");
}

static bool wait_until_established(const Batch *batch, const char *name, Err *err)
{
    AUTO_FOLLOWER Follower crd = {0};
    if (!follower_start(&crd, batch->kube, &resource_crds, NULL, name, err))
        return false;
    while (!is_true(crd.object, "Established")) {
        const json_t *names = json_condition(crd.object, "NamesAccepted");
        if (str_eq(json_str(names, "status"), "False"))
            return err_set(err, "%s", json_text(names, "message"));
        message_format(batch->awaited, "CustomResourceDefinition %s is not established", name);
        if (!signal_wait(&crd.changed, NEVER))
            return err_cancelled(err);
    }
    return true;
}

/* One of several API servers may learn of a new CRD a moment after it is established. */
static json_t *apply_when_served(Kube *kube, const char *path, const json_t *object, Err *err)
{
    enum { MOST_TRIES = 8 };
    KubeRequest request = {"PATCH", path, object, .content_type = CONTENT_APPLY};
    for (unsigned tries = 1;; tries++) {
        json_t *applied = kube_call(kube, &request, err);
        if (applied || err->status != HTTP_NOT_FOUND || tries == MOST_TRIES ||
            !task_sleep(backoff_delay(tries, 50, 2 * SECOND)))
            return applied;
    }
}

static bool install_one(void *context, size_t index, Err *err)
{
    const Batch *batch = context;
    const json_t *object = json_array_get(batch->objects, index);
    const char *name = json_text(object, "metadata.name");
    AUTO_FREE char *path = resource_path(batch->resource, NULL, name);
    AUTO_JSON json_t *before = NULL;
    if (!kube_get(batch->kube, path, ACCEPT_METADATA, &before, err) &&
        err->status != HTTP_NOT_FOUND)
        return false;
    if (json_at(before, "metadata.deletionTimestamp"))
        return err_set(err, "%s %s is being deleted; install again once it is gone",
                       batch->resource->kind, name);
    path_add_query(&path, "fieldManager", FIELD_MANAGER);
    path_add_query(&path, "force", "true");
    AUTO_JSON json_t *after = apply_when_served(batch->kube, path, object, err);
    if (!after || (batch->resource == &resource_crds && !is_true(after, "Established") &&
                   !wait_until_established(batch, name, err)))
        return err_wrap(err, "%s %s", batch->resource->kind, name);
    bool same = object_version(before) == object_version(after);
    batch->results[index] = !before ? "created" : same ? "unchanged" : "updated";
    return true;
}

static bool collect(void *objects, json_t *object, int line, Err *err)
{
    (void)line, (void)err;
    json_array_append_new(objects, object);
    return true;
}

static Gate install_all(const Connection *connection, const Resource *resource, const char *yaml)
{
    Err err;
    AUTO_JSON json_t *objects = json_array();
    if (!yaml_read_all(resource->plural, yaml, strlen(yaml), collect, objects, &err))
        return gate_of_error(&err);
    size_t count = json_array_size(objects);
    AUTO_FREE const char **results = xcalloc(count, sizeof *results);
    char awaited[MESSAGE_SIZE] = "";
    Batch batch = {connection->kube, resource, objects, results, awaited};
    bool ok = task_each(count, count, install_one, &batch, &err);
    for (size_t i = 0; i < count; i++)
        if (results[i])
            output_line("%s %s %s", results[i], resource->kind,
                        json_text(json_array_get(objects, i), "metadata.name"));
    if (ok)
        return gate_go();
    return task_cancelled() ? connection_cut_short(connection, awaited) : gate_of_error(&err);
}

static Outcome run(const Options *options)
{
    if (!options->crds_only)
        return outcome_of_misuse(
            "installing the controller into a cluster is not available yet; use "
            "'convoy install --crds-only', then run 'convoy controller' yourself");
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    if (!connection_open(&connection, options, LIVE_SNAPSHOT, &err))
        return outcome_of_error(&err);
    Gate gate = install_all(&connection, &resource_crds, embedded_crds);
    if (gate.answer == GATE_GO)
        gate = install_all(&connection, &resource_global_rule_sets, embedded_defaults);
    return outcome_of_gate(&gate);
}

const Command install_command = {
    .path = "install",
    .usage = "--crds-only [flags]",
    .summary = "Install convoy's CRDs and default health rules",
    .description = "Install or update convoy's CustomResourceDefinitions, wait until they are "
                   "served, and create the rule set convoy-defaults. It is safe to repeat. "
                   "Installing the controller itself is not available yet.",
    .examples = "# Prepare a cluster for 'convoy controller'\n"
                "install --crds-only",
    .flags = {flags, timeout_flags},
    .run = run,
};
