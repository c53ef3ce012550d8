/* A command. Each is defined in its own file, beside its flags and its help. */
#pragma once

#include "cli/flags/options.h"
#include "cli/term/outcome.h"

/* NAME_WORDS: any number of arguments of any form, in Options.words. */
typedef enum { NAME_NONE, NAME_OPTIONAL, NAME_REQUIRED, NAME_WORDS } NameRule;

enum { MOST_FLAG_TABLES = 16 };

typedef struct {
    const char *path;    /* "release mutations add" */
    const char *program; /* optional: a name of the binary under which it is the only command */
    const char *usage;   /* what follows the path */
    const char *summary, *description;
    const char *examples; /* lines of arguments; one that begins with '#' is a comment */
    NameRule name;
    bool takes_kind;                     /* NAME may be KIND/NAME */
    const Flag *flags[MOST_FLAG_TABLES]; /* in the order of help; the rest are NULL */
    bool compares;                       /* exit code 1 means "different", so failure is 2 */
    /* Runs in the first task, which an interrupt cancels. */
    Outcome (*run)(const Options *options);
} Command;

/* Flags that several commands share. */
extern const Flag namespace_flags[], output_flags[], timeout_flags[], wait_flags[],
    rerender_flags[], dry_run_flags[], deletion_flags[], hook_flags[], mass_prune_flags[];
