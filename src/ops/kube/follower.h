/* The newest state of one object, by watch. */
#pragma once

#include "io/task.h"
#include "kube/informer.h"

/* Zero is stopped. It must not move while it runs. */
typedef struct {
    Informer *informer;
    json_t *object; /* NULL while there is none; replaced whenever the task waits */
    Signal changed;
} Follower;

/* Returns once object is known. Stop the follower in either case. */
bool follower_start(Follower *follower, Kube *kube, const Resource *resource, const char *namespace,
                    const char *name, Err *err);
void follower_stop(Follower *follower);
#define AUTO_FOLLOWER CLEANUP(follower_stop)
