/* What a renderer is given, and what it provides. Each is a row of render/content.c, and has a
 * block in the schema of a Release's spec.content. */
#pragma once

#include "manifest/render.h"
#include "source/fetch.h"

typedef struct Renderer Renderer;
struct ClusterView;
struct Decryption;
struct HelmInput;
struct Variables;

typedef struct {
    SourceCache *cache;
    /* The Helm registry for a dependency's `repository`, from remote_copy; or NULL. */
    Remote *(*remote_for)(void *context, const char *repository, Err *err);
    void *context;
} DependencyResolver;

/* What a chart's .Capabilities has of a cluster. */
typedef struct {
    char *kube_version;
    StrList api_versions;
} Capabilities;

/* content_of_spec sets the first five. The rest are optional, and borrowed. */
typedef struct Content {
    const Renderer *renderer;
    json_t *spec;  /* the renderer's own block of spec.content */
    StrList paths; /* its paths, or else its one path */
    const char *namespace;
    bool namespace_is_default; /* nobody named it, so a fleet.yaml may */

    /* A fetched source: paths are relative to it, neither they nor links may leave it, and file
     * positions are shown relative to it. Without one, paths are the user's own. */
    const char *root;
    const Checkout *checkout; /* whose folder root is */
    const char *scratch;      /* where to make temporary folders, in place of TMPDIR */
    const char *name;         /* of the Release */
    const json_t *release;    /* its object */
    const char *commit;       /* the id of the source's revision; its use is a trail_doubt */
    const json_t *values;     /* layers, as in manifest/values.h */
    const struct Decryption *decryption;
    const struct Variables *variables;
    const json_t *project; /* what the block's projectRef holds */
    const struct ClusterView *cluster;
    json_t **schedule; /* gets the windows that the content declares */
    const DependencyResolver *resolver;

    /* Renders a chart as the Release's cluster and history would have it. */
    bool (*render_in_cluster)(void *context, const struct HelmInput *input, Err *err);
    bool (*ask_cluster)(void *context, Capabilities *out, Err *err);
    void *context;
} Content;

struct Renderer {
    const char *type;              /* spec.content.type, and the name of its block */
    const char *namespace_key;     /* in that block */
    bool reads_cluster;            /* so its result can change while its files do not */
    const char *reads_cluster_key; /* or only if this is true in its block */
    /* Runs in a task. It finds files through source/files/tree.h, also those that a program reads
     * for it, which records them. Bad content is ERR_INPUT. A failure leaves a partial render. */
    bool (*render)(const Content *content, Render *out, Err *err);
    /* Optional. Whether a path of the user's looks like content of this type. */
    bool (*recognizes)(const char *path);
};
