/* One request and its reply, between evhttp's types and those of io/server.h. */
#pragma once

#include "io/server.h"

struct evhttp_request;

/* Calls the handler, and puts what it says into the exchange. Gives the status to send. */
int exchange_handle(struct evhttp_request *exchange, const ServerOptions *options);
