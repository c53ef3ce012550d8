/* The credentials for the next request, kept fresh: token and certificate files are read again
 * when they are replaced, and an exec plugin is run again when its answer expires. */
#pragma once

#include "kube/config.h"

typedef struct Credentials Credentials;

/* Borrowed until the task next waits. Absent parts are NULL. */
typedef struct {
    const char *authorization; /* the whole header line */
    const char *cert_pem, *key_pem;
    unsigned serial; /* changes whenever the others do */
} Identity;

/* Borrows config. */
Credentials *credentials_new(const KubeConfig *config);
void credentials_free(Credentials *credentials);

/* Cheap when nothing has changed. Many tasks may ask at once; a plugin then runs once. */
bool credentials_get(Credentials *credentials, Identity *out, Err *err);
/* The server answered 401 to that identity. True if asking again may give another. */
bool credentials_refused(Credentials *credentials, unsigned serial);
