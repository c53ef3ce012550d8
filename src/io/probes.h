/* What Prometheus and the kubelet ask of a process: /metrics, /healthz and /readyz. */
#pragma once

#include "io/server.h"

typedef struct {
    /* Why the process is not ready, or NULL if it is. It must not wait. Optional. */
    const char *(*why_not_ready)(void *context);
    void *context;
} Probes;

/* For a server that has other routes too. False, with reply untouched, for any other path. */
bool probes_answer(const Probes *probes, const ServerRequest *request, ServerReply *reply);

/* A server for these alone, which logs "metrics and probes on HOST:PORT". It borrows probes, until
 * http_server_stop. */
HttpServer *probes_start(const char *address, Probes *probes, Err *err);
