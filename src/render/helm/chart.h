/* A chart that is ready for helm, which may render it several times. */
#pragma once

#include "render/helm/dependencies.h"
#include "render/helm/values.h"
#include "source/files/seal.h"

typedef struct HelmInput {
    const char *root;
    const char *path;   /* a chart's folder or archive */
    const char *commit; /* or digest, of the source; or NULL */
    bool packaged;      /* root was a chart's archive */
    const char *release_name, *namespace;
    HelmValues values;
    const char *kube_version;    /* "v1.34.3" */
    const StrList *api_versions; /* "apps/v1" and "apps/v1/Deployment" */
    bool upgrade;                /* for .Release.IsUpgrade */
    uint32_t revision;           /* for .Release.Revision; 0 counts as 1 */
    const char *api_server;      /* the URL that `lookup` asks; NULL for none */
    const json_t *settings;      /* spec.content.helm, for what has no field here; or NULL */
    Ignore *ignore;              /* or NULL */
    bool skip_schema;
    const Dependencies *dependencies; /* with a root; NULL for only those in charts/ */
    const char *scratch;              /* where to make a temporary folder; NULL for TMPDIR */
    /* If set, an equal run of helm may stand for this one, unless that has asked its api_server for
     * an object. */
    bool (*has_looked_up)(void *context);
    void *context;
} HelmInput;

/* What its text mentions, subcharts and values included. It may not come to use it. */
typedef struct {
    bool history; /* .Release.Revision, IsInstall or IsUpgrade */
    bool lookup;  /* in what looks like a call */
    bool cluster; /* the word lookup anywhere, or APIVersions: only then does helm need a server */
    bool random;  /* a function that gives another result each time */
} ChartTraits;

typedef struct {
    char *dir; /* a temporary folder */
    Node source, copy;
    Seal seal;         /* of the copy of a fetched chart, which lies in the cache too */
    uint32_t revision; /* that the copy gives */
    ChartTraits traits;
    Digest files;      /* of the copy, as it was opened */
    size_t bytes;      /* of those files */
    StrList crd_files; /* within the copy */
    size_t depth;      /* the most folders that a file is in */
} HelmChart;

/* Copies and checks it. Close *out in either case. */
bool helm_chart_open(const HelmInput *input, HelmChart *out, Err *err);
void helm_chart_close(HelmChart *chart);
#define AUTO_CHART CLEANUP(helm_chart_close)

/* All that is in crds/ folders, also of subcharts that are turned off. Bad files are left out. */
void helm_chart_crds(const HelmChart *chart, Render *out);
/* Makes .Release.Revision that number, for which helm has no flag. */
bool helm_chart_set_revision(HelmChart *chart, uint32_t revision, Err *err);
/* Whether the copy is as it was made. */
bool helm_chart_is_whole(const HelmChart *chart, Err *err);

/* helm.c. Includes crds/ (marked shared_crd) and hooks. */
bool helm_chart_render(HelmChart *chart, const HelmInput *input, Render *out, Err *err);
/* Opens the chart, and renders it without a cluster. */
bool helm_render_once(const HelmInput *input, Render *out, Err *err);
/* A digest of the files of the chart and its dependencies, its values and its settings.
 * While it stays the same, the stored render is used, so that a chart's random passwords stay as
 * they are. */
bool helm_input_digest(const HelmInput *input, Digest *out, Err *err);
/* What helm is given for a name that may be too long. The caller frees it. */
char *helm_release_name(const char *name);
