/* The objects of Argo CD, Flux and Rancher Fleet, as convoy's. */
#pragma once

#include "base/json.h"
#include "base/str.h"

/* On what is made: the object that it came from, after those that generated that one. */
#define ANNOTATION_TRANSLATED_FROM "convoy.kumodo.io/translated-from"
#define TRANSLATED_FROM_SEPARATOR ", "
/* Its value on what several apps share. */
#define TRANSLATED_FROM_SEVERAL "shared"

struct Content;

/* The checkout that an app was deferred to. */
typedef struct {
    const char *root;
    const char *commit; /* optional */
} ImportFiles;

typedef struct {
    const char *namespace; /* of objects that name none */
    bool forces_namespace; /* and of those that do */
    /* The Cluster that is "this one". Without it, one is made. */
    const char *cluster_namespace, *cluster_name;
    const json_t *options; /* a Release's spec.nestedApps, which those that are made inherit */
    const json_t *parent;  /* optional: the Release whose render this is */
    const struct Content *content; /* with a parent: what is being rendered */
    const ImportFiles *files;      /* optional; without it there is no I/O */
} ImportRules;

typedef struct Import Import;

/* Sets leaveOut in the options of ImportRules, from texts such as "KIND:spec.FIELD[=VALUE]". */
bool import_set_leave_out(json_t *options, const StrList *texts, Err *err);

/* Borrows rules. */
Import *import_new(const ImportRules *rules);
void import_free(Import *import);

/* Whether the object is another tool's, and so is translated or left out. */
bool import_replaces(const json_t *object);
/* Whether it is an app, and not a source or something else that apps use. */
bool import_is_app(const json_t *object);

/* With for_reference it is only there to be looked up by others. Without a parent, two that differ
 * under one name are ERR_INPUT. Kinds of other programs are passed over. */
bool import_add(Import *import, const json_t *object, const char *place, bool for_reference,
                Err *err);

#define EFFECT_NOTE "note"       /* it is converted, and differs in a way that harms nothing */
#define EFFECT_MANUAL "manual"   /* it is converted, but does not sync by itself */
#define EFFECT_SKIPPED "skipped" /* it is not converted */

/* Once. Gives {objects, notes: [{object, field, effect, message}], apps, converted, manual,
 * skipped}; the last three count apps. Every field that was not carried over has a note, and no
 * note quotes a value. With a parent, what would be manual is skipped.
 *
 * apps has the sources too: {object, from, place, isApp, becomes: {kind, namespace, name}}, and for
 * one that is manual or skipped {field, message}. `from` is as in ANNOTATION_TRANSLATED_FROM. */
json_t *import_run(Import *import) NEVER_NULL;
/* Whether something that may pass, such as an outage, has made that result worthless. */
bool import_has_failed(const Import *import, Err *err);
