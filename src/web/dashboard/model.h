/* What the dashboard knows of a cluster, kept current by one watch for each kind.
 *
 * Pages get each object's row under "KIND/NAMESPACE/NAME". Under "Watch/KIND" they learn how each
 * kind fares: {kind, state: loading | watched | missing | forbidden | failed, namespace?,
 * message?}, where namespace is there if the watcher's rights allow no other. "Pulse/" is as
 * pulse_take gives it. */
#pragma once

#include "api/resource.h"
#include "web/dashboard/rights.h"

typedef struct DashboardModel DashboardModel;

/* Borrows all. namespace is NULL for all, and does not apply to node cycles. */
DashboardModel *dashboard_model_start(Kube *kube, const char *namespace,
                                      const char *controller_namespace);
void dashboard_model_stop(DashboardModel *model);

/* The model as one person may see it. */
typedef struct {
    DashboardModel *model;
    Rights *rights;
} Sight;

/* Comes before any of the following. */
bool sight_check(Sight sight, Err *err);
/* The facts of one object as a new tree, or NULL. */
json_t *sight_get(Sight sight, const Resource *resource, const char *namespace, const char *name);
/* In the order of their keys, and one at a time, as trees are large. namespace is NULL for all. */
void sight_each(Sight sight, const Resource *resource, const char *namespace,
                void (*visit)(void *context, json_t *facts), void *context);
json_t *sight_list(Sight sight, const Resource *resource) NEVER_NULL;

typedef struct {
    uint64_t position;
    const char *view; /* as in the last reply; with another, the page starts afresh */
    bool at_once;
} PageState;

/* Waits a while for news, and writes {view, position, whole, changes}. It checks the rights itself.
 */
bool sight_await(Sight sight, const PageState *page, Buf *out, Err *err);
