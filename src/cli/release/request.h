/* Asking the controller for something by an annotation on a Release, and following the answer. */
#pragma once

#include "cli/kube/connection.h"

typedef struct {
    const char *noun, *verb; /* "sync", "Syncing" */
    const char *annotation;  /* gets the token */
    const char *echo;        /* the path at which the controller repeats the token */
    const char *held;        /* optional: where it does so while the request cannot start */
    /* Asked once it has. The message of a Go is the command's last line. */
    Gate (*judge)(const json_t *release, const void *context);
} RequestKind;

char *request_token(void);
/* Sets the kind's annotation together with those of `with`. Follows the
 * Release if options->wait. */
Outcome request_send(Connection *connection, const Options *options, const RequestKind *kind,
                     const char *token, json_t *with, const void *context);
