/* What --help prints. program is "convoy" or "kubectl convoy". */
#pragma once

#include "base/text.h"
#include "cli/commands.h"

/* by_own_name: program stands for this command alone, as "kubectl cycle" does. */
void help_for_command(Text *out, const char *program, bool by_own_name, const Command *command,
                      size_t columns);
/* The commands under a group; "" is the top. */
void help_for_group(Text *out, const char *program, const char *group, size_t columns);

/* The two columns of a flag that has help. The caller frees them. */
char *help_flag_term(const Flag *flag) NEVER_NULL;
char *help_flag_meaning(const Flag *flag) NEVER_NULL;
