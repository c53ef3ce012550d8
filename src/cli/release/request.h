/* What the commands share that send the controller a request. */
#pragma once

#include "cli/flags/command.h"
#include "cli/flags/window.h"
#include "ops/request/request.h"

Request request_of(Connection *connection, const RunOptions *options);
/* Shows how it goes on, if it is followed, and frees it. */
Outcome request_report(Request *request, Gate sent);
