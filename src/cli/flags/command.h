/* A command. Each is defined in its own file, beside its flags and its help. */
#pragma once

#include "cli/flags/options.h"
#include "cli/term/outcome.h"
#include "cli/term/output.h"
#include "ops/kube/subject.h"

/* NAME_WORDS: any number of arguments of any form, in Args.words. */
typedef enum { NAME_NONE, NAME_OPTIONAL, NAME_REQUIRED, NAME_WORDS } NameRule;

enum { MOST_FLAG_GROUPS = 16 };

/* A table of flags, and where the struct that it fills is in the command's Options. */
typedef struct {
    const Flag *flags;
    size_t offset;
} FlagGroup;

/* FLAGS is for a table that fills Args, or the Options themselves. */
// clang-format off
#define FLAGS(table) {table, 0}
#define FLAGS_AT(table, member) {table, OPTION(member)}
// clang-format on

typedef struct {
    const char *path;    /* "release mutations add" */
    const char *program; /* optional: a name of the binary under which it is the only command */
    const char *usage;   /* what follows the path */
    const char *summary, *description;
    const char *examples; /* lines of arguments; one that begins with '#' is a comment */
    NameRule name;
    /* What NAME may name, as "release|cluster": the first, or any as KIND/NAME. NULL is "release".
     */
    const char *kinds;
    FlagGroup flags[MOST_FLAG_GROUPS]; /* in the order of help; the rest are zero */
    size_t options_size;               /* 0 if Args holds all that it takes */
    bool compares;                     /* exit code 1 means "different", so failure is 2 */
    /* Runs in the first task, which an interrupt cancels. args is the start of its Options. */
    Outcome (*run)(const Args *args);
    /* In place of run, where there is nothing to do before connecting. Its answer is reported. */
    Gate (*ask)(const Connection *connection, const Subject *subject, const Args *args);
} Command;

/* These fill Args. */
extern const Flag namespace_flags[], output_flags[], timeout_flags[];
/* These fill one bool each. */
extern const Flag wait_flags[], rerender_flags[], dry_run_flags[], mass_prune_flags[];
/* This fills a Moment. */
extern const Flag at_flags[];

/* These send nothing. The caller closes the connection. */
bool args_connect(const Args *args, Connection *connection, Err *err);
/* The kinds of node cycling are in kube-system, unless a flag names another namespace. */
bool args_connect_to(const Args *args, const char *kinds, Connection *connection, Subject *out,
                     Err *err);
