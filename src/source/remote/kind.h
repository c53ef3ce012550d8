/* What a kind of source provides. Each is a row of source/kinds.c, and has a CRD in deploy/crds. */
#pragma once

#include "api/resource.h"
#include "base/map.h"
#include "io/http.h"
#include "source/files/mount.h"
#include "source/files/seal.h"
#include "source/remote/address.h"
#include "source/remote/listing.h"

typedef struct {
    const Remote *remote;
    Address address;
    HttpClient *http;
    Map *holds;       /* for download, which notes here who has asked to be left alone */
    char *scratch;    /* an empty private folder, which is removed afterwards */
    const char *home; /* the cache's folder, for what is to stay */
    Mount *previous;  /* of the last revision that was fetched from this remote, or NULL */
    char *roots;      /* the remote's authority and the system's, as PEM; NULL if it has none */
} FetchJob;

typedef struct {
    size_t bytes; /* about how much disk it took */
    bool is_packaged_chart;
    FileTotal files; /* what the folder must hold */
    Mount *mount;    /* in place of that folder, or NULL */
    json_t *commit;  /* for checkout_commit; it belongs to the mount */
} Fetched;

struct SourceKind {
    Resource resource;
    const char *type;          /* as a Release's spec.source.type names it */
    const char *selector_path; /* where a Release chooses a revision */
    const char *version_key;   /* the member of a selector that names one version */
    size_t workers;            /* how many of its objects the controller lists at once */
    bool serves_charts;        /* a chart's dependencies may come from it */
    bool only_charts;
    /* Optional. It also serves the URLs of this scheme that a kind with only_charts has. */
    const char *scheme;

    /* Checks remote->url. No I/O. Errors are ERR_INPUT, and do not quote the URL. */
    bool (*locate)(const Remote *remote, Address *out, Err *err);
    Listing *(*list)(const FetchJob *job, const Listing *previous, Err *err);
    /* Only where the server has no index, so that list looks up just Remote.wanted. */
    bool (*covers)(const Listing *listing, const json_t *selector);
    /* No I/O. */
    bool (*resolve)(const Listing *listing, const json_t *selector, Revision *out, Err *err);
    /* Fills the empty folder dir, or gives a mount. */
    bool (*fetch)(const FetchJob *job, const Revision *revision, const char *dir, Fetched *out,
                  Err *err);
};

#define SOURCE_RESOURCE(kind, plural)                                                              \
    {                                                                                              \
        "source.convoy.kumodo.io", "v1alpha1", kind, plural, true                                  \
    }
