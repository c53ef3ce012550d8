#include "api/names.h"
#include "cli/flags/command.h"
#include "cli/setup/install_objects.h"
#include "health/cause.h"
#include "health/health.h"
#include "io/loop.h"
#include "kube/minimum.h"
#include "manifest/yaml/yaml.h"
#include "ops/kube/follower.h"

#define FIELD_MANAGER "convoy-install"

#define LOOK_AT_PODS_EVERY (2 * SECOND)

typedef struct {
    Args args;
    InstallOptions install;
    bool crds_only, dry_run, wait;
} Options;

static const Flag flags[] = {
    {"image", 0, FLAG_TEXT, OPTION(install.image), "IMAGE",
     .help = "The controller's image, as the nodes can pull it"},
    {"namespace", 'n', FLAG_TEXT, ARG(kube.namespace), "NAMESPACE",
     .help = "Where the controller runs, if not in " INSTALL_NAMESPACE},
    {"cluster-admin", 0, FLAG_BOOL, OPTION(install.cluster_admin),
     .help = "Let every Release do anything, and not only what its service account may"},
    {"crds-only", 0, FLAG_BOOL, OPTION(crds_only),
     .help = "Install the CRDs and the default rule set, and no controller"},
    {"dry-run", 0, FLAG_BOOL, OPTION(dry_run), .help = "Print the manifests, and ask no cluster"},
    {0},
};

/* Objects that need no order among them. */
typedef struct {
    Kube *kube;
    const json_t *objects;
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
    const Resource *resource = install_resource_of(object);
    AUTO_FREE char *path = resource_path(resource, json_str(object, "metadata.namespace"), name);
    AUTO_JSON json_t *before = NULL;
    if (!kube_get(batch->kube, path, ACCEPT_METADATA, &before, err) &&
        err->status != HTTP_NOT_FOUND)
        return false;
    if (json_at(before, "metadata.deletionTimestamp"))
        return err_set(err, "%s %s is being deleted; install again once it is gone", resource->kind,
                       name);
    path_add_query(&path, "fieldManager", FIELD_MANAGER);
    path_add_query(&path, "force", "true");
    AUTO_JSON json_t *after = apply_when_served(batch->kube, path, object, err);
    if (!after || (resource == &resource_crds && !is_true(after, "Established") &&
                   !wait_until_established(batch, name, err)))
        return err_wrap(err, "%s %s", resource->kind, name);
    bool same = object_version(before) == object_version(after);
    batch->results[index] = !before ? "created" : same ? "unchanged" : "updated";
    return true;
}

static Gate install_all(const Connection *connection, const json_t *objects)
{
    Err err;
    size_t count = json_array_size(objects);
    AUTO_FREE const char **results = xcalloc(count, sizeof *results);
    char awaited[MESSAGE_SIZE] = "";
    Batch batch = {connection->kube, objects, results, awaited};
    bool ok = task_each(count, count, install_one, &batch, &err);
    for (size_t i = 0; i < count; i++)
        if (results[i])
            output_line("%s %s %s", results[i], json_text(json_array_get(objects, i), "kind"),
                        json_text(json_array_get(objects, i), "metadata.name"));
    if (ok)
        return gate_go();
    return task_cancelled() ? connection_cut_short(connection, awaited) : gate_of_error(&err);
}

static bool may_replace(Kube *kube, const Options *options, const char *namespace, Err *err)
{
    AUTO_FREE char *binding_path = resource_path(&resource_cluster_bindings, NULL, INSTALL_NAME);
    AUTO_FREE char *own_path = resource_path(&resource_deployments, namespace, INSTALL_NAME);
    AUTO_JSON json_t *binding = NULL;
    AUTO_JSON json_t *deployment = NULL;
    return kube_get(kube, binding_path, NULL, &binding, err) &&
           kube_get(kube, own_path, NULL, &deployment, err) &&
           install_may_replace(binding, deployment, namespace,
                               args_given(&options->args, "cluster-admin"), err);
}

/* Pods that cannot be listed only make the answer shorter. */
static void describe_wait(Kube *kube, const char *namespace, const Verdict *verdict, char *out)
{
    Err err;
    Cause cause;
    Collection own = {&resource_pods, namespace, .labels = INSTALL_PODS};
    AUTO_JSON json_t *pods = kube_list_some(kube, &own, LARGEST_COUNT, &err);
    bool known = pods && cause_from_pods(pods, &cause);
    if (!task_cancelled())
        message_format(out, "Deployment %s/" INSTALL_NAME ": %s%s%s", namespace, verdict->message,
                       known ? "; " : "", known ? cause.text : "");
}

static Gate wait_until_ready(const Connection *connection, const char *namespace)
{
    Err err;
    AUTO_FOLLOWER Follower own = {0};
    if (!follower_start(&own, connection->kube, &resource_deployments, namespace, INSTALL_NAME,
                        &err))
        return connection_failure(connection, &err);
    char awaited[MESSAGE_SIZE] = "";
    while (!task_cancelled()) {
        if (!own.object)
            return gate_stop(REASON_NOT_FOUND, "Deployment %s/" INSTALL_NAME " has been deleted",
                             namespace);
        Verdict verdict = health_assess("apps", "Deployment", own.object);
        if (verdict.health == HEALTH_HEALTHY) {
            output_line("the controller is ready in namespace %s", namespace);
            return gate_go();
        }
        uint64_t judged = object_version(own.object);
        AUTO_FREE char *said = xstrdup(awaited);
        describe_wait(connection->kube, namespace, &verdict, awaited);
        if (verdict.final)
            return gate_stop(REASON_UNHEALTHY, "%s", awaited);
        if (!str_eq(said, awaited))
            output_line("waiting for %s", awaited);
        if (object_version(own.object) == judged)
            signal_wait(&own.changed, LOOK_AT_PODS_EVERY);
    }
    return connection_cut_short(connection, awaited);
}

static Outcome install(const Options *options, const char *namespace, const json_t *steps)
{
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    if (!args_connect(&options->args, &connection, &err) ||
        !kube_check_minimum(connection.kube, &err))
        return outcome_of_error(&err);
    if (!options->crds_only && !may_replace(connection.kube, options, namespace, &err))
        return connection_report(&connection, &err);
    Gate gate = gate_go();
    for (size_t i = 0; gate.answer == GATE_GO && i < json_array_size(steps); i++)
        gate = install_all(&connection, json_array_get(steps, i));
    if (gate.answer != GATE_GO || options->crds_only)
        return outcome_of_gate(&gate);
    if (options->wait)
        gate = wait_until_ready(&connection, namespace);
    if (gate.answer == GATE_GO && !options->install.cluster_admin)
        output_line("To let the Releases of namespace NAME deploy into it:\n"
                    "  kubectl create rolebinding convoy -n NAME --clusterrole admin "
                    "--serviceaccount NAME:" INSTALL_ACCOUNT);
    return outcome_of_gate(&gate);
}

static void print_manifests(const json_t *steps)
{
    AUTO_BUF Buf yaml = {0};
    size_t i, j;
    const json_t *step, *object;
    json_array_foreach (steps, i, step)
        json_array_foreach (step, j, object) {
            buf_adds(&yaml, "---\n");
            yaml_write(object, &yaml);
        }
    output_raw(buf_text(&yaml));
}

static bool is_image_name(const char *text)
{
    return !text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                              "0123456789._-/:@[]")] &&
           !str_ends(text, ":") && !str_contains(text, "://");
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    const InstallOptions *given = &options->install;
    if (options->crds_only && (given->image || given->cluster_admin))
        return outcome_of_misuse("--crds-only installs no controller, so it takes neither --image "
                                 "nor --cluster-admin");
    if (!options->crds_only && str_empty(given->image))
        return outcome_of_misuse("give the controller's --image ('make image' builds one), or "
                                 "--crds-only to run 'convoy controller' yourself");
    if (given->image && !is_image_name(given->image))
        return outcome_of_misuse("--image: \"%s\" is not of the form HOST/PATH:TAG", given->image);
    Err err;
    const char *namespace = str_or(args->kube.namespace, INSTALL_NAMESPACE);
    AUTO_JSON json_t *steps = install_steps(given, namespace, &err);
    if (!steps)
        return outcome_of_error(&err);
    if (!options->dry_run)
        return install(options, namespace, steps);
    print_manifests(steps);
    return OUTCOME_DONE;
}

const Command install_command = {
    .path = "install",
    .usage = "(--image IMAGE | --crds-only) [flags]",
    .summary = "Install or upgrade convoy in a cluster",
    .description = "Install or update convoy's CustomResourceDefinitions, the rule set "
                   "convoy-defaults, and two replicas of the controller with their rights. Then "
                   "wait until they are ready. It is safe to repeat, and deletes nothing.",
    .examples = "# Install, or upgrade\n"
                "install --image registry.example.com/convoy:" CONVOY_VERSION "\n"
                "# Prepare a cluster for 'convoy controller'\n"
                "install --crds-only",
    .flags = {FLAGS(flags), FLAGS_AT(wait_flags, wait), FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
