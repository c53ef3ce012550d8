/* What the files of the Cluster API provider share. */
#pragma once

#include "api/resource.h"
#include "io/task.h"
#include "nodes/provider/capi_objects.h"
#include "nodes/provider/provider.h"

typedef struct {
    Cloud cloud;
    Kube *kube;     /* of the management cluster */
    Kube *own_kube; /* the same, unless that is borrowed */
    const char *namespace;
    Mutex changing;
} Capi;

extern const Resource capi_deployments, capi_sets, capi_machines;

/* These give errors of the kinds that cloud.h promises. */
/* *out is NULL if it does not exist. */
bool capi_get(Capi *capi, const Resource *resource, const char *name, json_t **out, Err *err);
/* labels is optional. */
json_t *capi_list(Capi *capi, const Resource *resource, const char *labels, Err *err);
/* Takes the patch. */
bool capi_patch(Capi *capi, const Resource *resource, const char *name, json_t *patch, Err *err);
/* A NULL value removes it. */
bool capi_annotate(Capi *capi, const json_t *machine, const char *key, const char *value, Err *err);
/* out->deployment is NULL if it does not exist. */
bool capi_read(Capi *capi, const char *name, CapiGroup *out, Err *err);

/* Runs a change alone, and again after a conflict. */
bool capi_change(Capi *capi, CloudTry *attempt, void *context, Err *err);
/* capi_read of one that has to exist, after completing a removal that was interrupted. */
bool capi_read_settled(Capi *capi, const char *name, CapiGroup *out, Err *err);
bool capi_retire(Cloud *cloud, const StrList *ids, Err *err);
