/* The Cincinnati protocol, in Fedora CoreOS's dialect and in OpenShift's. */
#pragma once

#include "io/server.h"

/* A ServerHandler, whose context is a GraphSite. */
void graph_route(void *site, const ServerRequest *request, ServerReply *reply);
