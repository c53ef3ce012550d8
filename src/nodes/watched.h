/* A mirror for a reader that wants a sorted list of some fields, and only to be woken. */
#pragma once

#include "kube/list.h"

typedef struct Watched Watched;

/* fields are paths, end in NULL and must outlive it; name, namespace and uid are always kept. wake
 * is called when one of them changes, or whether the collection can be read. It may be NULL. */
Watched *watched_start(Kube *kube, const Collection *collection, const char *const *fields,
                       void (*wake)(void *context), void *context);
/* NULL is fine. */
void watched_stop(Watched *watched);

/* A new array, in order of namespace and name, whose items never change. Waits for the first
 * listing. NULL while the collection cannot be read. */
json_t *watched_items(Watched *watched, Err *err);
/* Takes in the reply to a write, ahead of the watch. */
void watched_update(Watched *watched, const json_t *object);
