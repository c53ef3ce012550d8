/* One request and its reply, between libmicrohttpd's types and those of io/server.h. */
#pragma once

#include "io/server.h"

typedef struct Exchange {
    struct MHD_Connection *connection;
    char *path;
    const char *method; /* NULL until the headers are in */
    Buf body;
    int status;                    /* once it is decided */
    struct MHD_Response *response; /* from then until it is sent */
} Exchange;

/* target is that of the request line. */
Exchange *exchange_new(struct MHD_Connection *connection, const char *target) NEVER_NULL;
/* NULL is fine. */
void exchange_free(Exchange *exchange);

/* These two may decide on a refusal. */
void exchange_take_headers(Exchange *exchange, const char *method, const ServerOptions *options);
void exchange_take_body(Exchange *exchange, const char *bytes, size_t len, size_t limit);
void exchange_refuse(Exchange *exchange, int status);
/* Lets the handler decide. */
void exchange_handle(Exchange *exchange, const ServerOptions *options);
/* False if the connection has to be dropped instead. */
bool exchange_send(Exchange *exchange, bool keep_alive);
