/* The FleetLock protocol over HTTP, with /metrics, /healthz and /readyz beside it. */
#pragma once

#include "io/server.h"
#include "nodes/fleetlock/fleetlock.h"

/* It borrows lock, until http_server_stop. */
HttpServer *fleetlock_listen(FleetLock *lock, const char *address, Err *err);

/* A request's body as {id, group}, or NULL. */
json_t *fleetlock_read_params(const char *body, size_t len, Err *err);
