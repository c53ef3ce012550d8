/* From content to a Bundle. */
#pragma once

#include "render/helm/dependencies.h"
#include "sync/store/bundle.h"
#include "sync/store/inventory.h"

typedef enum { CONTENT_MANIFESTS, CONTENT_KUSTOMIZE, CONTENT_HELM, CONTENT_JSONNET } ContentType;

typedef struct {
    ContentType type;
    const char *root;         /* a fetched source, or NULL for the user's own paths */
    const Checkout *checkout; /* whose folder root is, or NULL */
    const StrList *paths;     /* all but manifests take exactly one */
    const char *namespace;
    bool namespace_is_default; /* nobody named it, so a fleet.yaml may */
    const char *revision;      /* NULL: derived from the render */
    const json_t *mutations;
    const char *helm_release;
    const json_t *helm_values; /* an array of mappings, of which the later wins */
    bool rerender;             /* run helm even if its inputs are those of the stored render */
    bool unasked; /* nobody asked for this sync, so a lookup revives no render that was rolled back
                   */
    bool helm_skip_schema;
    const DependencyResolver *helm_resolver; /* NULL: dependencies are vendored */
    const StrList *jsonnet_arguments;        /* "NAME=TEXT" */
    const char *scratch;                     /* where to make temporary folders; NULL for TMPDIR */
} Content;

/* Renders content of any type but Helm, none of which needs a cluster. */
bool content_render_offline(const Content *content, Render *out, Err *err);

/* Renders. Only Helm content needs the cluster, for its version, APIs, lookups and history. */
bool bundle_produce(Inventory *inventory, const Content *content, Bundle *out, Err *err);
