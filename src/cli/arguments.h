/* From argv to a command and its options. */
#pragma once

#include "cli/commands.h"

/* Zero is empty. */
typedef struct {
    const char *alias;      /* set beforehand, if the program's name stands for the command */
    Buf path;               /* the words of the command, as far as they were understood */
    const Command *command; /* NULL if path names only a group of commands */
    Options options;
} Invocation;

/* words excludes the program's name. Errors are ERR_INPUT. Free *out in either case. */
bool arguments_parse(const char *const *words, size_t count, Invocation *out, Err *err);
void invocation_free(Invocation *invocation);

/* The command's own tables, then those of all commands; NULL after the last. command may be NULL.
 */
const Flag *flag_table(const Command *command, size_t index);
/* typed is "--name" or "-n". */
const Flag *find_flag(const Command *command, const char *typed);
