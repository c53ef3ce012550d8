/* What an Argo CD AppProject allows an app. No I/O.
 * project is its spec, and app a block of spec.content.argocd. Errors are ERR_INPUT. */
#pragma once

#include "render/common/cluster_view.h"

#define ARGOCD_LOCAL_NAME "in-cluster"
#define ARGOCD_LOCAL_SERVER "https://kubernetes.default.svc"

/* Its repositories and its destination. Also fails for a limit that convoy cannot enforce. */
bool project_permits_app(const json_t *project, const json_t *app, Err *err);
/* An object that names no namespace goes to the app's. */
bool project_permits_object(const json_t *project, const json_t *app, const json_t *object,
                            KindScope scope, Err *err);
/* The sync windows that are for the app, as a Release's schedule; NULL if there are none. */
json_t *project_schedule(const json_t *project, const json_t *app);

/* A repository's URL in the form in which Argo CD compares them. The caller frees it. */
char *argocd_normal_url(const char *url) NEVER_NULL;
