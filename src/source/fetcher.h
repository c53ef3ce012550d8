/* What each type of remote provides to the cache. */
#pragma once

#include "base/map.h"
#include "io/http.h"
#include "source/address.h"
#include "source/fetch.h"
#include "source/seal.h"

typedef struct {
    const Remote *remote;
    Address address;
    HttpClient *http;
    Map *holds;    /* for download, which notes here who has asked to be left alone */
    char *scratch; /* an empty private folder, which is removed afterwards */
    char *roots;   /* the remote's authority and the system's, as PEM; NULL if it has none */
} FetchJob;

typedef struct {
    size_t bytes; /* about how much disk it took */
    bool is_packaged_chart;
    FileTotal files; /* what the folder must hold */
} Fetched;

typedef struct {
    Listing *(*list)(const FetchJob *job, const Listing *previous, Err *err);
    /* Fills the empty folder dir. */
    bool (*fetch)(const FetchJob *job, const Revision *revision, const char *dir, Fetched *out,
                  Err *err);
} Fetcher;

extern const Fetcher git_fetcher, chart_fetcher, oci_fetcher;

/* The fetch of a chart for which a Helm repository's index gives oci://HOST/NAME:TAG. */
bool oci_fetch_indexed_chart(const FetchJob *job, const Revision *revision, const char *dir,
                             Fetched *out, Err *err);

/* Even an empty file takes room. */
#define DISK_BYTES_PER_FILE (4 * KIB)
