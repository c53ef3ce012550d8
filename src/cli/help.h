/* What --help prints. program is "convoy" or "kubectl convoy". */
#pragma once

#include "base/text.h"
#include "cli/commands.h"

void help_for_command(Text *out, const char *program, const Command *command, size_t columns);
/* The same for a command that was called by a name of its own, such as "kubectl cycle". */
void help_for_program(Text *out, const char *program, const Command *command, size_t columns);
/* The commands under a group; "" is the top. */
void help_for_group(Text *out, const char *program, const char *group, size_t columns);

/* The two columns of a flag that has help. The caller frees them. */
char *help_flag_term(const Flag *flag) NEVER_NULL;
char *help_flag_meaning(const Flag *flag) NEVER_NULL;
