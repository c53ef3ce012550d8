/* A cache of one collection, kept current by a watch. It also takes in this process's own writes,
 * never goes back to an older state (unless etcd was restored), and notices what was deleted while
 * the watch was down. */
#pragma once

#include "base/map.h"
#include "kube/watch.h"

typedef struct Informer Informer;

/* The start of what an informer holds for each object. Only the informer writes it. */
typedef struct {
    uint64_t version;
    unsigned listing;
} InformerItem;

/* For an owner that keeps a struct of its own for each object, which is far smaller than a tree. */
typedef struct {
    Map *items; /* the owner's, which frees what is left in it; NULL for bare items */
    void *context;
    /* Gives the item for this new state: old (NULL for a new object), or one that replaces it. */
    InformerItem *(*update)(void *context, const char *key, InformerItem *old, json_t *object);
    /* old has left the map, and is NULL if it was never seen. last is NULL if the end was missed.
     */
    void (*remove)(void *context, const char *key, InformerItem *old, json_t *last);
    /* Optional. By default the key is the name, or "namespace/name" across namespaces. */
    char *(*key)(void *context, const json_t *object);
} InformerStore;

/* All are optional, and none may wait. An informer keeps a tree of each object unless it has only a
 * store. */
typedef struct {
    void *context;
    /* A tree has changed, or a listing has ended or failed. */
    void (*wake)(void *context);
    /* A tree has changed. before is NULL for a new object, and after for one that is gone. */
    void (*changed)(void *context, const json_t *before, const json_t *after);
    /* The result of informer_failure has changed. */
    void (*failure_changed)(void *context);
    /* What a tree holds: the paths for object_cut_down, which must outlive the informer, or the
     * result of keep, which may change its argument. By default all but managedFields. */
    const char *const *fields;
    json_t *(*keep)(json_t *object);
    InformerStore store;
    bool lists_only; /* until informer_follow */
} InformerOptions;

Informer *informer_start(Kube *kube, const Collection *collection, const InformerOptions *options);
void informer_follow(Informer *informer);
/* NULL is fine. */
void informer_stop(Informer *informer);

/* Waits for the first listing. False while the collection cannot be read. */
bool informer_ready(Informer *informer, Err *err);
/* Why it may be out of date, or NULL. */
const Err *informer_failure(const Informer *informer);
/* Takes in the reply to a write, unless the watch is past it. Only a store may change object. */
void informer_put(Informer *informer, const json_t *object);

/* The trees, by key. A tree is replaced and never changed, so a reference to one may be held over a
 * wait. A NULL informer has none. */
json_t *informer_objects(const Informer *informer);
json_t *informer_get(const Informer *informer, const char *key);
/* A new array, in the order of the keys, once informer_ready is true; otherwise NULL. */
json_t *informer_list(Informer *informer, Err *err);
/* The body must not wait. */
#define INFORMER_EACH(informer, object)                                                            \
    for (json_t * (object),                                                                        \
         *object##_at = json_object_iter(informer_objects(informer)),                              \
         *object##_guard NO_WAIT_GUARD = NO_WAIT_BEGIN("a loop over an informer");                 \
         ((object) = json_object_iter_value(object##_at));                                         \
         object##_at = json_object_iter_next(informer_objects(informer), object##_at))

/* A new object with its name, namespace and uid, and what is at the paths, which end in NULL. */
json_t *object_cut_down(const json_t *object, const char *const *paths);
/* An array of those, as a large cluster's whole objects would fill the memory. */
json_t *kube_list_cut_down(Kube *kube, const Collection *collection, const char *const *paths,
                           Err *err);
