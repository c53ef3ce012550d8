/* What 'convoy install' puts into a cluster: the files of deploy/, fitted to its flags. No I/O. */
#pragma once

#include "api/resource.h"
#include "base/json.h"
#include "cli/flags/options.h"

/* As deploy/controller.yaml has them. */
#define INSTALL_NAME "convoy"
#define INSTALL_NAMESPACE "convoy-system"
#define INSTALL_ACCOUNT "convoy-deployer"
#define INSTALL_PODS "app.kubernetes.io/name=convoy,app.kubernetes.io/component=controller"

extern const Resource resource_deployments, resource_cluster_bindings;

typedef struct {
    const char *image;
    bool cluster_admin;
} InstallOptions;

/* An array of arrays of objects, each of which needs those before it. Without an image there is no
 * controller among them. */
json_t *install_steps(const InstallOptions *options, const char *namespace, Err *err);
const Resource *install_resource_of(const json_t *object) NEVER_NULL;

/* Refuses to take another installation's place, or to narrow this one's rights unasked. binding and
 * deployment are the live objects called INSTALL_NAME, or NULL. */
bool install_may_replace(const json_t *binding, const json_t *deployment, const char *namespace,
                         bool rights_given, Err *err);
