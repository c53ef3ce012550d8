/* The controller's HTTP routes. */
#pragma once

#include "control/controller.h"

/* A ControllerOptions.serve, whose context is the address to listen on. */
bool web_serve(Controller *controller, const void *address, Err *err);
