/* How a command ended, and the last words that go with it. */
#pragma once

#include "gate/gate.h"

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

bool gate_is_closed_window(const Gate *gate);

/* The Stop that an error amounts to. */
Gate gate_of_error(const Err *err);
Gate gate_not_deployed(const char *name, const char *namespace);
