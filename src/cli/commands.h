/* The table of commands. */
#pragma once

#include "cli/flags/command.h"

/* Ends with NULL. */
extern const Command *const commands[];

/* The rest of the command's path if it lies under group ("" is the top), otherwise NULL. */
const char *command_under(const Command *command, const char *group);
