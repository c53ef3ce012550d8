/* How a command ended, and the last words that go with it. */
#pragma once

#include "ops/kube/connection.h"

/* The exit codes. */
typedef enum {
    OUTCOME_DONE,
    OUTCOME_FAILED,
    OUTCOME_BAD_INPUT,
    OUTCOME_GUARDED,
    OUTCOME_WINDOW_CLOSED,
    OUTCOME_DIFFERENT, /* 1 too, which is why a command that compares fails with 2 */
} Outcome;

/* These say on standard error what went wrong. */
Outcome outcome_of_error(const Err *err);
Outcome outcome_of_gate(const Gate *gate);
Outcome outcome_of_misuse(const char *format, ...) PRINTF(1, 2);
Outcome connection_report(const Connection *connection, const Err *err);
/* Also prints the message of a Go, on standard output. */
Outcome outcome_of_answer(Gate answer);
