/* The Release, Cluster or Fleet that a command names as KIND/NAME. */
#pragma once

#include "cli/connection.h"

typedef struct {
    const Resource *resource;
    const char *namespace, *name;
} Subject;

/* kinds lists those that the command takes, as in "release|cluster". A bare NAME is a Release.
 * Opens the connection, which the caller closes, and takes the namespace from it. */
bool subject_open(const Options *options, const char *kinds, Connection *connection, Subject *out,
                  Err *err);

/* Both give the object, or NULL with an error that says whether it or its CRD is missing. */
json_t *subject_get(Kube *kube, const Subject *subject, Err *err);
json_t *subject_patch(Kube *kube, const Subject *subject, const json_t *merge_patch, Err *err);
