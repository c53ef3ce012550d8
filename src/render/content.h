/* Renderers: a folder's content to objects. All run in a task. A failure leaves a partial render,
 * which the caller must throw away. Bad content is ERR_INPUT. */
#pragma once

#include "base/str.h"
#include "manifest/render.h"
#include "render/helm/dependencies.h"

/* root is a fetched source: paths are relative to it, neither they nor links may leave it, and
 * places are shown relative to it. With a NULL root, paths are the user's own. */

/* Files, or folders read recursively for .yaml, .yml and .json. Without a root, "-" is stdin. */
bool content_manifests(const char *root, const StrList *paths, Render *out, Err *err);

bool content_kustomize(const char *root, const char *path, Render *out, Err *err);

/* arguments (or NULL) are top-level arguments, as "NAME=TEXT". The result may be an object, a List,
 * or arrays and mappings of them at any depth. */
bool content_jsonnet(const char *root, const char *path, const StrList *arguments, Render *out,
                     Err *err);

typedef struct {
    const char *root;
    const char *path; /* a chart's folder or archive */
    bool packaged;    /* root was a chart's archive */
    const char *release_name, *namespace;
    const json_t *values;        /* an array of mappings, of which the later wins; or NULL */
    const char *kube_version;    /* "v1.34.3" */
    const StrList *api_versions; /* "apps/v1" and "apps/v1/Deployment" */
    bool upgrade;                /* for .Release.IsUpgrade */
    uint32_t revision;           /* for .Release.Revision; 0 counts as 1 */
    const char *api_server;      /* the URL that `lookup` asks; NULL for none */
    bool skip_schema;
    const Dependencies *dependencies; /* with a root; NULL for only those in charts/ */
    const char *scratch;              /* where to make a temporary folder; NULL for TMPDIR */
} HelmInput;

/* A digest of the files of the chart and its dependencies, values, release name and namespace.
 * While it stays the same, the stored render is used, so that a chart's random passwords stay as
 * they are. */
bool content_helm_inputs(const HelmInput *input, Digest *out, Err *err);
/* One render; see helm_chart.h. */
bool content_helm(const HelmInput *input, Render *out, Err *err);
