/* A watched copy of one collection, by name, that also knows of this process's own writes. */
#pragma once

#include "kube/watch.h"

typedef struct Mirror Mirror;

/* Neither may wait. */
typedef struct {
    /* What to hold of an object, which it may change. Optional: by default all of it. */
    json_t *(*keep)(json_t *object);
    /* before is NULL for a new one and after for one that is gone. Both are NULL when the mirror
     * has become able, or unable, to follow. */
    void (*changed)(void *context, const json_t *before, const json_t *after);
    void *context;
    /* Optional, in place of keep: see object_cut_down. They must outlive the mirror. */
    const char *const *fields;
} MirrorHandlers;

Mirror *mirror_start(Kube *kube, const Collection *collection, const MirrorHandlers *handlers);
/* From a task. NULL is fine. */
void mirror_stop(Mirror *mirror);

/* Waits for the first listing. False while the collection cannot be read. */
bool mirror_ready(Mirror *mirror, Err *err);
/* Whether it has been listed and is being followed. */
bool mirror_is_current(const Mirror *mirror);

/* By name, or by "namespace/name" if the collection spans namespaces. A value is replaced and never
 * changed, so a reference to one may be held over a wait. */
json_t *mirror_objects(const Mirror *mirror);
json_t *mirror_get(const Mirror *mirror, const char *name);
/* Takes in the reply to a write, unless the watch has told of it already. object is not changed. */
void mirror_put(Mirror *mirror, const json_t *object);

/* A new object with its name, namespace and uid, and what is at the paths, which end in NULL. */
json_t *object_cut_down(const json_t *object, const char *const *paths);
