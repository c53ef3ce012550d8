/* Follows a collection (informer.h caches one): lists it, then watches it, resuming where it left
 * off and listing again only when the server has forgotten that position, or was down. */
#pragma once

#include "kube/list.h"

typedef struct Watch Watch;

/* They run in the watch's own task, and must not wait or stop the watch. */
typedef struct {
    void *context;
    /* object is borrowed. */
    void (*on_object)(void *context, json_t *object, bool deleted);
    /* A listing is complete: what was not reported during this watch_listing is gone. Optional. */
    void (*on_listed)(void *context);
    /* The result of watch_failure has changed. Optional. */
    void (*on_failure_change)(void *context);
} WatchHandlers;

/* Copies collection and handlers. */
Watch *watch_start(Kube *kube, const Collection *collection, const WatchHandlers *handlers);
/* Lists until that has worked once, and does not go on to watch. */
Watch *watch_once(Kube *kube, const Collection *collection, const WatchHandlers *handlers);
/* Has one from watch_once go on to watch, from where its listing ended. */
void watch_follow(Watch *watch);
void watch_stop(Watch *watch);

/* Waits for the first listing. False while the collection cannot be read; the watch goes on trying.
 */
bool watch_ready(Watch *watch, Err *err);
/* Why what was reported may be out of date, or NULL. */
const Err *watch_failure(const Watch *watch);
/* Counts the listings begun. */
unsigned watch_listing(const Watch *watch);
/* Every change up to this resource version has been reported. */
uint64_t watch_position(const Watch *watch);
/* For handlers: whether they are hearing of a listing that replaces a state known at that version,
 * even with an older one, as after a restore of etcd. Not if that was written after its snapshot.
 */
bool watch_overrules(const Watch *watch, uint64_t known);

/* An object's resourceVersion as a number, which orders the states of one resource; 0 if none. */
uint64_t object_version(const json_t *object);
