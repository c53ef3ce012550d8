/* Which of the watched objects one person may list, as the API server says. */
#pragma once

#include "base/digest.h"
#include "io/task.h"
#include "kube/client.h"
#include "web/dashboard/journal.h"

/* Zero allows all, for when the watches have the person's own credentials. */
typedef struct {
    Kube *kube;   /* that acts as the person */
    Map verdicts; /* by scope: "KIND/NAMESPACE/", or "KIND//" for all namespaces */
    Digest view;  /* of those that are allowed */
    Millis asked_at;
    uint64_t edition;
    Mutex asking;
} Rights;

/* Asks about the scopes that are new, and every 20 seconds about all. edition changes with the keys
 * of scopes. After a failure, show nothing. */
bool rights_check(Rights *rights, const Map *scopes, uint64_t edition, Err *err);
/* For keys of the model. */
KeyFilter rights_filter(const Rights *rights);
void rights_free(Rights *rights);
