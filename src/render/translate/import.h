/* The objects of Argo CD, Flux and Rancher Fleet, as convoy's. No I/O. */
#pragma once

#include "base/json.h"

/* What a folder of a Git repository holds, or NULL if that is not known: {files: [NAME], nested,
 * fleet}. nested says whether it has folders, and fleet is its fleet.yaml. The caller owns it. */
typedef json_t *ImportLookFn(void *context, const char *url, const char *path);

typedef struct {
    const char *namespace;                        /* of objects that name none */
    const char *cluster_namespace, *cluster_name; /* optional: the Cluster that is "this one" */
    bool correct_drift; /* an app that did not correct drift may stay automatic, though convoy does
                         */
    ImportLookFn *look; /* optional */
    void *context;
} ImportRules;

typedef struct Import Import;

/* Borrows rules. */
Import *import_new(const ImportRules *rules);
void import_free(Import *import);

/* Borrows object until import_free. With for_reference it is only there to be looked up by others.
 * Two that differ under one name are ERR_INPUT. Kinds of other programs are passed over. */
bool import_add(Import *import, const json_t *object, const char *place, bool for_reference,
                Err *err);

#define EFFECT_NOTE "note"       /* it is converted, and differs in a way that harms nothing */
#define EFFECT_MANUAL "manual"   /* it is converted, but does not sync by itself */
#define EFFECT_SKIPPED "skipped" /* it is not converted */

/* Once. Gives {objects: [...], notes: [{object, field, effect, message}], converted, manual,
 * skipped}; the last three count apps. Every field that was not carried over has a note, and no
 * note quotes a value. */
json_t *import_run(Import *import) NEVER_NULL;
