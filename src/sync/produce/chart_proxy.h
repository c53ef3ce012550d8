/* The cluster as helm sees it while it renders: a server on loopback that answers discovery from
 * what convoy knows, and makes each `lookup` as the Release's account. helm gets no credentials,
 * and nothing but a read of one object or list ever reaches the cluster. */
#pragma once

#include "manifest/render.h"
#include "sync/object/target.h"
#include "sync/store/lookups.h"

enum { CHART_MAX_LOOKUPS = 10000 };

typedef struct ChartProxy ChartProxy;

/* Borrows both. */
ChartProxy *chart_proxy_start(Target *target, const Digest *owner, Err *err);
/* From now on, a Secret that is looked up has stand-ins for its values. */
void chart_proxy_hide_secrets(ChartProxy *proxy);
/* Takes NULL, and clears *slot. */
void chart_proxy_stop(ChartProxy **slot);

/* Opens its server if that is not open, and gives the URL. The path cannot be guessed, which keeps
 * the machine's other users out. */
const char *chart_proxy_listen(ChartProxy *proxy, Err *err);
const char *chart_proxy_kube_version(const ChartProxy *proxy);
/* "apps/v1" and "apps/v1/Deployment", as Helm's .Capabilities has them. */
void chart_proxy_api_versions(const ChartProxy *proxy, StrList *out);
/* From now on it also claims to serve the kinds of the crds/ objects in render, and no longer
 * those of the last call. True if that changes what it serves. */
bool chart_proxy_expect(ChartProxy *proxy, const Render *render);

/* Begins a run of helm. An object that was read in an earlier run gives the same answer. */
void chart_proxy_begin_run(ChartProxy *proxy);
/* Why a lookup of this run failed, or NULL. */
const Err *chart_proxy_failure(const ChartProxy *proxy);
/* The notes of this run's lookups; NULL if it made none. */
json_t *chart_proxy_notes(const ChartProxy *proxy);
/* Teaches out the values of the Secrets that were read: those that stand in render, or all of them
 * if that is NULL. */
void chart_proxy_secrets(const ChartProxy *proxy, const Render *render, Redactor *out);
