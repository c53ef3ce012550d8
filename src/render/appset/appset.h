/* Argo CD's ApplicationSets, expanded to Applications. */
#pragma once

#include "render/common/cluster_view.h"

/* The most mappings of parameters that one generator may give. */
enum { APPSET_MAX_ITEMS = 10000 };

/* Zero is empty. */
typedef struct {
    json_t *gits; /* its git generators, by field */
    bool clusters;
    char *bad_field; /* after a failed check */
    const char *cause;
} AppSetNeeds;

/* No I/O. Whether the generators of a set's spec can be run, and what they read. */
bool appset_check(const json_t *spec, AppSetNeeds *out);
void appset_needs_free(AppSetNeeds *needs);

typedef struct {
    const json_t *spec; /* has passed appset_check */
    const char *namespace;
    const char *root;           /* the checkout that its git generators read */
    const ClusterView *cluster; /* without it, only this cluster is known */
} AppSet;

/* An array. With goTemplate it runs helm, and so needs a task. */
json_t *appset_expand(const AppSet *set, Err *err);
