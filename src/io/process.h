/* Child programs: an argv and never a shell, a clean environment, a deadline and an output cap. */
#pragma once

#include "base/buf.h"
#include "base/err.h"
#include "base/time.h"

/* With a program that answers questions until it is told to end. Zero is ready for use. */
typedef struct {
    void (*hear)(void *context, const char *bytes, size_t len); /* must not wait */
    void *context;
    Buf unsent;
    struct event *room; /* while the program runs; clear it to keep what is said for the next one */
} Conversation;

/* Adds to the program's standard input, also before it has started. */
void conversation_say(Conversation *talk, const char *text);

typedef struct {
    const char *const *argv; /* ends in NULL; argv[0] is looked up in PATH */
    const char *const *env;  /* "NAME=value", ending in NULL; added to PATH, locale, proxy and CA */
    bool inherit_env;        /* start from our whole environment, as credential plugins expect */
    bool interactive;        /* share our standard input and error, and our terminal */
    bool shares_stderr;      /* only that */
    const char *dir;
    const char *input; /* for standard input, which keeps secrets out of argv */
    size_t input_len;
    Conversation *talk; /* in place of input and output; it runs until its task is cancelled */
    Millis timeout;     /* default 2 minutes */
    size_t limit;       /* of standard output; default 256 MiB */
    size_t memory;      /* that it may allocate; default no limit */
    const char *party;  /* on whose account it runs, for callers that share out slots */
} Command;

/* Runs it from a task and appends its standard output to out, which may be NULL. Unless it exits
 * with 0, the error is "PROGRAM: its standard error, shortened", and *exit_code (optional) is its
 * code, or -1 if it did not end by itself. On timeout or cancellation, or if this process is
 * killed, its process group is killed. */
bool process_run(const Command *command, Buf *out, int *exit_code, Err *err);
