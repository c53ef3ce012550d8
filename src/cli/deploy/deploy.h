/* Sees a command's sync through: to health, or to a recorded failure and the rollback after it. */
#pragma once

#include "cli/deploy/runner.h"

/* policy is that of runner->sync, which a rollback replaces. After a rollback the answer is still
 * the Stop of what failed, and its message also says what is deployed now. */
Gate deploy(Runner *runner, const char *verb);
