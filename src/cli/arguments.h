/* From argv to a command and its options. */
#pragma once

#include "cli/commands.h"

/* Zero is empty. */
typedef struct {
    const char *alias;      /* set beforehand, if the program's name stands for the command */
    Buf path;               /* the words of the command, as far as they were understood */
    const Command *command; /* NULL if path names only a group of commands */
    bool help;
    Args *args; /* the start of the command's Options; NULL unless it is to run */
} Invocation;

/* words excludes the program's name. Errors are ERR_INPUT. Free *out in either case. */
bool arguments_parse(const char *const *words, size_t count, Invocation *out, Err *err);
void invocation_free(Invocation *invocation);

/* Zero is before the first flag. */
typedef struct {
    const Flag *flag;
    FlagGroup group;
    size_t groups_begun;
} FlagCursor;

/* Walks the command's own flags, then those of all commands. command may be NULL. */
bool flag_next(const Command *command, FlagCursor *at);
/* typed is "--name" or "-n". */
const Flag *find_flag(const Command *command, const char *typed);
