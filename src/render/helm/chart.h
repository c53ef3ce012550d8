/* A chart that is ready for helm, which may render it several times. */
#pragma once

#include "render/content.h"
#include "source/seal.h"

/* What its text mentions, subcharts and values included. It may not come to use it. */
typedef struct {
    bool history; /* .Release.Revision, IsInstall or IsUpgrade */
    bool lookup;  /* in what looks like a call */
    bool cluster; /* the word lookup anywhere, or APIVersions: only then does helm need a server */
} ChartTraits;

typedef struct {
    char *dir; /* a temporary folder */
    Node source, copy;
    Seal seal;         /* of the copy of a fetched chart, which lies in the cache too */
    uint32_t revision; /* that the copy gives */
    Buf values;
    ChartTraits traits;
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
/* All layers as one document. */
bool helm_values_write(const json_t *layers, Buf *out, Err *err);
/* What helm is given for a name that may be too long. The caller frees it. */
char *helm_release_name(const char *name);
