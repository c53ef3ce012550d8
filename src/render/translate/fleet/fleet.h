/* Rancher Fleet. A GitRepo is deferred to its repository, where it generates a Bundle for each
 * folder. A Bundle becomes a Release for each of its clusters. Private to this folder. */
#pragma once

#include "render/translate/work.h"
#include "source/files/tree.h"

#define FLEET_GROUP "fleet.cattle.io"
#define FLEET_LOCAL "fleet-local" /* the namespace whose one cluster is this one */

/* scan.c. Adds the folders that a GitRepo's path gives bundles for, as keys of found. */
bool fleet_scan(const char *root, const char *pattern, json_t *found, Err *err);
/* Without ".", and slashes at its ends. NULL if it has "..". The caller frees it. */
char *fleet_clean_path(const char *path);

/* clusters.c. Sets repo.clusters to those of the origin's namespace, in order of name and as
 * render/rancher/settings.h has them, and repo.groups to the names of its ClusterGroups. */
bool fleet_find_clusters(const Origin *origin, json_t *repo, Err *err);
/* Whether the groups that a list of targets uses are among those names. Errors begin with "[N]". */
bool fleet_targets_check(const json_t *targets, const json_t *group_names, Err *err);

/* policy.c. Sets all that the options say of how a Release syncs. Errors begin with their field. */
bool fleet_set_policy(Origin *origin, const json_t *options, json_t *release, Err *err);

/* rollout.c. Orders a bundle's Releases, which are those of the clusters at the same positions. */
bool fleet_set_rollout(const json_t *strategy, const json_t *clusters, json_t *releases, Err *err);

/* logins.c. Takes the GitRepo's fields for its repository's login and certificates into spec. */
void fleet_take_git_access(Origin *origin, const char *url, json_t *spec);
/* Makes the registry that gives the login in repo.helm to a chart at address. */
bool fleet_add_chart_login(Origin *origin, const json_t *repo, const char *address, bool is_index,
                           Err *err);
