/* What the dashboard knows of a cluster: an excerpt of each object, kept current by watches.
 *
 * Its journal has the excerpts under "KIND/NAMESPACE/NAME". Under "Watch/KIND" it says how each
 * kind fares: {kind, state: loading | watched | missing | forbidden | failed, namespace?,
 * message?}, where namespace is there if the user's rights allow no other. */
#pragma once

#include "api/resource.h"
#include "kube/client.h"

typedef struct DashboardModel DashboardModel;

/* Borrows kube and namespace, which is NULL for all and does not apply to node cycles. */
DashboardModel *dashboard_model_start(Kube *kube, const char *namespace);
void dashboard_model_stop(DashboardModel *model);

/* NULL if it is not one of the watched kinds. */
const Resource *dashboard_model_resource(const char *kind);
/* New trees: one excerpt or NULL, and an array of all in the order of their keys. */
json_t *dashboard_model_get(const DashboardModel *model, const Resource *resource,
                            const char *namespace, const char *name);
json_t *dashboard_model_list(const DashboardModel *model, const Resource *resource);
/* Waits a while for news after that position, and writes it as journal_write_since does. */
void dashboard_model_await(DashboardModel *model, uint64_t since, Buf *out);
