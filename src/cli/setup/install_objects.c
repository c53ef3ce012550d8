#include "cli/setup/install_objects.h"

#include "api/embedded.h"
#include "api/names.h"
#include "manifest/yaml/yaml.h"

#define RBAC "rbac.authorization.k8s.io", "v1"
#define MULTI_TENANT "--multi-tenant"

const Resource resource_deployments = {"apps", "v1", "Deployment", "deployments", true};
const Resource resource_cluster_bindings = {RBAC, "ClusterRoleBinding", "clusterrolebindings",
                                            false};

/* In the order of installing: a role before its binding, and rights before the Pods. */
static const Resource *const kinds[] = {
    &resource_crds,
    &resource_global_rule_sets,
    &resource_namespaces,
    &(const Resource){"", "v1", "ServiceAccount", "serviceaccounts", true},
    &(const Resource){RBAC, "ClusterRole", "clusterroles", false},
    &resource_cluster_bindings,
    &(const Resource){RBAC, "Role", "roles", true},
    &(const Resource){RBAC, "RoleBinding", "rolebindings", true},
    &(const Resource){"", "v1", "Service", "services", true},
    &(const Resource){"policy", "v1", "PodDisruptionBudget", "poddisruptionbudgets", true},
    &resource_deployments,
};

static size_t rank_of(const json_t *object)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (str_eq(kinds[i]->kind, json_str(object, "kind")))
            return i;
    abort(); /* a file of deploy/ has gained a kind */
}

const Resource *install_resource_of(const json_t *object)
{
    return kinds[rank_of(object)];
}

static json_t *controller_of(const json_t *deployment)
{
    return json_find(json_at(deployment, "spec.template.spec.containers"), "name", "controller");
}

static void remove_argument(json_t *container, const char *prefix)
{
    json_t *args = json_at(container, "args");
    for (size_t i = json_array_size(args); i-- > 0;)
        if (str_starts(json_string_value(json_array_get(args, i)), prefix))
            json_array_remove(args, i);
}

static void move_to(json_t *object, const char *namespace)
{
    const Resource *resource = install_resource_of(object);
    if (resource->namespaced || resource == &resource_namespaces)
        json_set_text(json_at(object, "metadata"), resource->namespaced ? "namespace" : "name",
                      namespace);
    json_t *subject = json_find(json_at(object, "subjects"), "kind", "ServiceAccount");
    if (subject)
        json_set_text(subject, "namespace", namespace);
}

/* As the chart does for rbac.mode=cluster-admin. */
static void grant_everything(json_t *object)
{
    remove_argument(controller_of(object), MULTI_TENANT);
    remove_argument(controller_of(object), "--default-service-account");
    if (str_eq(json_str(object, "kind"), "ClusterRole") &&
        str_eq(json_str(object, "metadata.name"), INSTALL_NAME "-deploy"))
        json_object_set_new(
            object, "rules",
            json_pack("[{s[s]s[s]s[s]}]", "apiGroups", "*", "resources", "*", "verbs", "*"));
}

typedef struct {
    const InstallOptions *options;
    const char *namespace;
    json_t *steps;
} Fitting;

static bool fit(void *context, json_t *object, int line UNUSED, Err *err UNUSED)
{
    const Fitting *fitting = context;
    move_to(object, fitting->namespace);
    if (controller_of(object))
        json_set_text(controller_of(object), "image", fitting->options->image);
    if (fitting->options->cluster_admin)
        grant_everything(object);
    json_array_append_new(json_array_get(fitting->steps, rank_of(object)), object);
    return true;
}

json_t *install_steps(const InstallOptions *options, const char *namespace, Err *err)
{
    AUTO_JSON json_t *steps = json_array();
    for (size_t i = 0; i < COUNT(kinds); i++)
        json_array_append_new(steps, json_array());
    const char *files[] = {embedded_crds, embedded_defaults,
                           options->image ? embedded_controller : ""};
    for (size_t i = 0; i < COUNT(files); i++)
        if (!yaml_read_all("deploy", files[i], strlen(files[i]), fit,
                           &(Fitting){options, namespace, steps}, err))
            return NULL;
    for (size_t i = COUNT(kinds); i-- > 0;)
        if (json_array_size(json_array_get(steps, i)) == 0)
            json_array_remove(steps, i);
    return TAKE(steps);
}

bool install_may_replace(const json_t *binding, const json_t *deployment, const char *namespace,
                         bool rights_given, Err *err)
{
    const char *helm = json_annotation(deployment ?: binding, "meta.helm.sh/release-name");
    if (helm)
        return err_input(err,
                         "convoy was installed by Helm, as release %s; use 'convoy install "
                         "--crds-only', then 'helm upgrade'",
                         helm);
    const char *home =
        json_str(json_find(json_at(binding, "subjects"), "kind", "ServiceAccount"), "namespace");
    if (home && !str_eq(home, namespace))
        return err_input(err,
                         "convoy is installed in namespace %s, and a cluster takes only one; give "
                         "--namespace %s, or uninstall that first",
                         home, home);
    if (deployment && !rights_given &&
        !json_has_text(json_at(controller_of(deployment), "args"), MULTI_TENANT))
        return err_input(err, "Releases have the controller's rights now; give --cluster-admin to "
                              "keep that, or --cluster-admin=false to end it");
    return true;
}
