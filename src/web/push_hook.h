/* The webhook by which GitHub or GitLab reports a push. */
#pragma once

#include "control/controller.h"
#include "io/server.h"

/* NAMESPACE/NAME of a GitRepository follows. */
#define PUSH_HOOK_PREFIX "/hooks/git/"

void push_hook_handle(Controller *controller, const ServerRequest *request, ServerReply *reply);
