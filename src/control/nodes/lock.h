/* The ConfigMap cyclops-lock. Cyclops holds it for the life of the Pod that owns it; convoy also
 * renews it, so that a killed holder is replaced. It needs only get, create and update. */
#pragma once

#include "kube/client.h"

typedef struct CyclingLock CyclingLock;

CyclingLock *cycling_lock_new(Kube *kube, const char *namespace);
void cycling_lock_free(CyclingLock *lock);

/* One try to take or renew it. Otherwise *err says who has it, or what went wrong. */
bool cycling_lock_take(CyclingLock *lock, Err *err);
/* For how much longer nobody else can have it. */
Millis cycling_lock_remaining(const CyclingLock *lock);
/* Works in a cancelled task too. */
void cycling_lock_release(CyclingLock *lock);
