/* How a command ended, and the last words that go with it. */
#pragma once

#include "gate/gate.h"

typedef enum {
    OUTCOME_DONE,
    OUTCOME_DIFFERENT,
    OUTCOME_FAILED,
    OUTCOME_BAD_INPUT,
    OUTCOME_GUARDED,
    OUTCOME_WINDOW_CLOSED,
} Outcome;

/* Reasons that only commands give. They are public, like those of gates. */
#define REASON_TIMED_OUT "TimedOut"
#define REASON_INTERRUPTED "Interrupted"
#define REASON_NOT_FOUND "NotFound"
#define REASON_WAITING_FOR_CONTROLLER "WaitingForController"

/* These say on standard error what went wrong. */
Outcome outcome_of_error(const Err *err);
Outcome outcome_of_gate(const Gate *gate);
Outcome outcome_of_misuse(const char *format, ...) PRINTF(1, 2);

bool gate_is_closed_window(const Gate *gate);

/* The Stop that an error amounts to. */
Gate gate_of_error(const Err *err);
Gate gate_not_deployed(const char *name, const char *namespace);
