/* What an OpenShiftGraph holds, and the steps that build it. Private to the openshift files. */
#pragma once

#include "base/regex.h"
#include "graph/model/document.h"
#include "graph/openshift/openshift.h"

#define OPENSHIFT_KEY(name) "io.openshift.upgrades.graph." name

typedef struct {
    const char *file; /* valid during the build only */
    int line;
} Origin;

typedef struct Image {
    char *version;             /* with its +arch */
    char *arches, *channels;   /* comma-separated, or NULL */
    char *members;             /* JSON text of payload and metadata; NULL if it is never served */
    size_t first_in, in_count; /* the edges into it */
    /* During the build: */
    json_t *node;
    Origin origin;      /* of the last file that gave it metadata */
    struct Image *twin; /* the next architecture of this version */
    bool removed;
} Image;

typedef struct {
    uint32_t from, to;
    uint32_t risks; /* 0 for a plain edge; otherwise 1 + a position in risk_sets */
    bool blocked, added;
} ImageEdge;

/* Edges with equal risks share a set, and sets share their beginnings. */
typedef struct {
    uint32_t rest;    /* as ImageEdge.risks */
    const char *risk; /* JSON text, owned by risks */
} RiskSet;

struct OpenShiftGraph {
    Image *images;
    size_t image_count;
    ImageEdge *edges; /* in order of to, then from */
    size_t edge_count;
    StrList risks;
    RiskSet *risk_sets;
    size_t risk_set_count;
    StrList channels, arches;
    OpenShiftWarning *warnings;
    size_t warning_count;
};

typedef struct {
    OpenShiftGraph *graph;
    Map by_version; /* Image */
    Map by_base;    /* the first Image of a version without +arch */
    Map channels;   /* the Origin of each name, owned */
    Map risks;      /* the text in graph->risks, by itself */
    Map risk_sets;  /* ImageEdge.risks, by rest and risk */
    Err *err;
} Builder;

bool openshift_fail(const Builder *builder, Origin origin, const char *format, ...) PRINTF(3, 4);
void openshift_warn(const Builder *builder, const char *check, Origin origin, const char *format,
                    ...) PRINTF(4, 5);
/* Of object's member key. */
Origin openshift_origin(const GraphDocument *document, const json_t *object, const char *key);

/* Visits the image of that version; without +arch, those of every architecture. */
#define EACH_IMAGE(builder, version, image)                                                        \
    for (Image * (image) = map_get(                                                                \
             strchr(version, '+') ? &(builder)->by_version : &(builder)->by_base, version);        \
         image; (image) = strchr(version, '+') ? NULL : (image)->twin)

/* Patterns are written for Rust's regex crate. This refuses what that does not take, or reads
 * otherwise than PCRE2. */
Regex *openshift_pattern_compile(const char *pattern, Err *err);
bool openshift_is_semver(const char *version);
/* NULL if it has none. */
const char *image_metadata(const Image *image, const char *key);
/* Appends the trimmed words of a comma-separated list, which may be NULL. */
void comma_list_split(const char *list, StrList *out);
bool comma_list_has(const char *list, const char *word);
/* Whether a client can get it, once the images are sealed. */
bool edge_is_served(const OpenShiftGraph *graph, const ImageEdge *edge);

/* In the order of the build. */
bool openshift_read_raw(Builder *builder, const OpenShiftFile *file);
bool openshift_add_edges(Builder *builder, const char *raw_name);
bool openshift_apply_block(Builder *builder, const OpenShiftFile *file);
bool openshift_remove_edges(Builder *builder);
void openshift_lint(const Builder *builder);
