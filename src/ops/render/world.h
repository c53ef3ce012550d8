/* What stands in for the cluster: the objects that were given or have been rendered. Private to
 * this folder. */
#pragma once

#include "manifest/redact.h"
#include "ops/render/render.h"
#include "source/fetch.h"
#include "sync/store/bundle.h"

/* An entry is {object, by?, uncertain?}. `by` is the key of the app that rendered it. An uncertain
 * one may hold stand-ins. */
typedef struct {
    const RenderOptions *options;
    json_t *entries;   /* of this pass, by world_key */
    json_t *earlier;   /* of the last pass, for what is rendered later than its user */
    json_t *revisions; /* by checkout: the one that it was first taken for */
    SourceCache *cache;
    Redactor secrets; /* the values that went from Secrets into renders */
} World;

/* One try at a Release or a Fleet. */
typedef struct {
    World *world;
    const json_t *object;
    json_t *asked;   /* the keys that it looked up, each with the entries that it found */
    json_t *missing; /* texts */
    bool is_held;    /* itself, or by its source */
} Visit;

/* world.c. The caller frees the key. */
char *world_key(const char *kind, const char *namespace, const char *name) NEVER_NULL;
/* Keeps those that a render may depend on, and gives the key. What is rendered takes the place of
 * what was given, as it would in a cluster. */
char *world_add(World *world, const json_t *object, const char *namespace, const char *by,
                bool uncertain);
/* The entries for a key, or for all that begin with it if it ends in a slash. */
json_t *world_answer(const World *world, const char *key) NEVER_NULL;
/* Borrowed from the visit. namespace is the visited object's if it is NULL. */
const json_t *visit_find(Visit *visit, const char *kind, const char *namespace, const char *name);
/* In order of name. A NULL namespace is all. */
json_t *visit_list(Visit *visit, const char *kind, const char *namespace) NEVER_NULL;
/* Notes what cannot be had here, and makes that the error. It returns false. */
bool visit_lacks(Visit *visit, Err *err, const char *format, ...) PRINTF(3, 4);

/* sources.c. source is as a Release's spec.source. */
typedef struct {
    const json_t *object; /* the GitRepository or registry */
    char *root;
    Checkout *checkout; /* if it was fetched */
    Revision revision;  /* likewise */
} SourceFiles;

bool source_files_open(Visit *visit, const json_t *source, SourceFiles *out, Err *err);
void source_files_close(SourceFiles *files);
#define AUTO_SOURCE_FILES CLEANUP(source_files_close)
/* A DependencyResolver.remote_for, and an OfflineFn for a Visit. */
Remote *anonymous_registry(void *context, const char *repository, Err *err);
void visit_refuse_fetch(void *visit, const char *url, Err *err);

/* release.c and fleet.c. Each adds `objects` and the like to the app. */
bool visit_release(Visit *visit, json_t *app, Err *err);
bool visit_fleet(Visit *visit, json_t *app, Err *err);

/* mutate.c. The objects that would be deployed. */
json_t *visit_mutate(Visit *visit, const Bundle *bundle, Err *err);
