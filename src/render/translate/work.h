/* What the converters of import.h share. Private to this folder.
 *
 * A converter takes each field that it understands out of a copy of the object. What is left in the
 * end is reported, so a field that it has never heard of cannot be lost. */
#pragma once

#include "base/map.h"
#include "base/str.h"
#include "render/translate/import.h"

#define CORE_API "core.convoy.kumodo.io/v1alpha1"
#define SOURCE_API "source.convoy.kumodo.io/v1alpha1"
#define FLUX_SOURCE_GROUP "source.toolkit.fluxcd.io"

enum { LONGEST_RELEASE_NAME = 53 }; /* for helm */

/* A field that changes nothing that is deployed. A list's items add nothing to the path. */
typedef struct {
    const char *path, *why;
} Harmless;

typedef struct Origin Origin;

/* A row of kinds.c. */
typedef struct {
    const char *group;
    const char *kind;                /* NULL for all that are left */
    void (*convert)(Origin *origin); /* optional */
    const char *becomes;             /* convoy's kind; a Release for an app, also one of several */
    const char *suffix;              /* of an app's Release, which keeps kinds apart */
    const char *unused;              /* said of it if it is not converted */
    /* What the renders below this one are to know of it, for import_find; or NULL. */
    json_t *(*reference)(const json_t *object);
} ImportKind;

/* One object of another tool. */
struct Origin {
    Import *import;
    const ImportKind *row;
    const json_t *object;
    const Origin *generator; /* or NULL */
    const char *group, *kind, *namespace, *name;
    char *title, *place;
    bool for_reference, visited;
    json_t *spec;  /* what has not been taken yet */
    json_t *taken; /* keeps the rest alive */
    json_t *notes;
    json_t *made; /* convoy's objects, in order */
    bool manual, skipped, suspended;
};

struct Import {
    const ImportRules *rules;
    Origin **origins;
    size_t count;
    Map by_name;
    json_t *names;   /* "KIND/NAMESPACE/NAME" of what was made, to its object */
    json_t *cluster; /* the local one, if it is made here */
    Err *failure;
    json_t *references; /* for the renders below */
};

/* kinds.c. NULL for a kind of another program. */
const ImportKind *import_kind_of(const json_t *object);
/* The Release for an app of the old kind, in its namespace. The caller frees it. */
char *import_release_name(const char *kind, const char *name) NEVER_NULL;

/* import.c. Finds what is in this render, and the references from those above it. */
Origin *import_find(const Import *import, const char *group, const char *kind,
                    const char *namespace, const char *name);
/* Converts it now, unless that has been done. */
void import_visit(Origin *origin);
/* Takes over an object of an old kind, which is converted after its generator. */
void import_generate(Origin *generator, json_t *object);

/* inherit.c: what the objects of an origin get from the old object and from the parent. */
void import_inherit(Origin *origin);
/* What the Releases in parent's render have as nestedApps.ancestors. parent may be NULL. */
json_t *import_ancestors(const json_t *parent) NEVER_NULL;
/* The value of ANNOTATION_TRANSLATED_FROM. The caller frees it. */
char *import_lineage(const Origin *origin) NEVER_NULL;

/* leave_out.c. Takes what nestedApps.leaveOut names out of the spec. */
void import_leave_out(Origin *origin);

/* defer.c. NULL unless the origin, or its generator, was deferred to these files. */
const ImportFiles *import_files(const Origin *origin);
/* Gives a Release on source that converts the origin again when it renders, with import_files.
 * Takes over details. references (optional) are further objects for import_find. */
json_t *import_defer(Origin *origin, const json_t *source, json_t *details,
                     const json_t *references) NEVER_NULL;

/* fields.c. node lies within origin->spec. A value of another type is left in place, and the
 * result is NULL or false; so is an empty string. */
json_t *take_value(Origin *origin, json_t *node, const char *path, json_type type);
const char *take_text(Origin *origin, json_t *node, const char *path);
bool take_switch(Origin *origin, json_t *node, const char *path);
/* Only a duration above zero. */
const char *take_duration(Origin *origin, json_t *node, const char *path);
/* Only what can be the name of a namespace. */
const char *take_namespace(Origin *origin, json_t *node, const char *path);
/* Only what can be the name of an object. */
const char *take_name(Origin *origin, json_t *node, const char *path);
/* Takes it if it is that text. */
bool take_if(Origin *origin, json_t *node, const char *path, const char *text);
void take_item(Origin *origin, json_t *array, size_t index);

/* effect is one of EFFECT_. It returns false. */
bool import_note(Origin *origin, const char *effect, const char *field, const char *format, ...)
    PRINTF(4, 5);
/* Bad input holds the app. Any other error fails the whole import, which is then tried again. It
 * returns false. */
bool import_fail(Origin *origin, const char *field, const Err *err);
/* Notes what is left of the spec. harmless ends with a zero row. */
void import_note_rest(Origin *origin, const Harmless *harmless);

/* parts.c */
/* Text made into a name of at most 63 characters. The caller frees it. */
char *import_slug(const char *text) NEVER_NULL;
/* Adds an object in the origin's namespace, and takes over spec. If one that differs has the name,
 * the origin is skipped. Without a spec it is yet to be filled in, and equals none. */
json_t *import_make(Origin *origin, const char *api, const char *kind, const char *name,
                    json_t *spec) NEVER_NULL;
/* The same for what the old tool has no object for. The apps of one render share equal ones, and
 * the name gets a suffix that keeps it apart from those of other renders. */
json_t *import_make_shared(Origin *origin, const char *api, const char *kind, const char *name,
                           json_t *spec) NEVER_NULL;
/* A Release or a ReleaseTemplate with health rules, which creates no namespace. */
json_t *import_release(Origin *origin, const char *kind, const char *name) NEVER_NULL;
void import_use_local_cluster(Origin *origin, json_t *release);
/* Only sets spec.clusterRef. */
void import_set_local_cluster(const Import *import, json_t *release);
void import_use_remote_cluster(Origin *origin, json_t *release, const char *name,
                               const char *secret, const char *key);
/* Sets spec.source, and takes over details. source is a GitRepository or a registry. */
void import_use_source(json_t *release, const json_t *source, json_t *details);
/* The same for one that may be in another render. kind is convoy's, and details may be NULL. */
void import_use_source_named(json_t *release, const char *kind, const char *namespace,
                             const char *name, json_t *details);
/* Sets spec.content.type, and gives the settings of that type. */
json_t *import_content(json_t *release, const char *type) NEVER_NULL;
/* The same for a folder, as "helm", "kustomize" or "manifests". */
json_t *import_folder(json_t *release, const char *type, const char *path, const char *namespace);
void import_set(json_t *object, const char *path, const char *key, json_t *value);
/* The URL at field, without what may be a secret; NULL, and the origin skipped, if there is none.
 * The caller frees it. */
char *import_take_url(Origin *origin, json_t *node, const char *key, const char *field);
/* The ref for a text that may be a commit, a full ref's name, a range or a version; otherwise
 * {fallback: text}. */
json_t *import_git_ref(const char *text, const char *fallback) NEVER_NULL;
/* For an app that let changes by others be. */
void import_report_drift(Origin *origin, json_t *release);

/* The converters. */
void import_application(Origin *origin);
void import_application_set(Origin *origin);
void import_app_project(Origin *origin);
void import_kustomization(Origin *origin);
void import_helm_release(Origin *origin);
void import_git_repo(Origin *origin);
void import_fleet_bundle(Origin *origin);
void import_fleet_cluster(Origin *origin);
void import_flux_instance(Origin *origin);
