/* The object that a person asks about. */
#pragma once

#include "kube/list.h"
#include "ops/kube/connection.h"

typedef struct {
    const Resource *resource;
    const char *namespace, *name; /* namespace is "" for a kind that has none */
} Subject;

/* Both give the object, or NULL with an error that says whether it or its CRD is missing. Its
 * status is HTTP_NOT_FOUND in either case. */
json_t *subject_get(Kube *kube, const Subject *subject, Err *err);
/* An array is a JSON patch, and a mapping a merge patch. */
json_t *subject_patch(Kube *kube, const Subject *subject, const json_t *patch, Err *err);
/* All items as an array, with the same care for a missing CRD. */
json_t *subject_list(Kube *kube, const Collection *collection, Err *err);

/* "NAMESPACE/NAME", or the name alone. The caller frees it. */
char *subject_title(const char *namespace, const char *name);
