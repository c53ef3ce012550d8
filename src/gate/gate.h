/* The answer of every gate. It feeds conditions, events and the terminal alike. */
#pragma once

#include "api/reason.h"
#include "base/err.h"
#include "base/time.h"

typedef enum { GATE_GO, GATE_WAIT, GATE_STOP } GateAnswer;

typedef struct {
    GateAnswer answer;
    const char *reason; /* one of the REASON_ constants */
    Millis look_again;  /* wall time at which the answer changes by itself, or NEVER */
    char message[MESSAGE_SIZE];
} Gate;

Gate gate_go(void);
Gate gate_wait(const char *reason, Millis look_again, const char *format, ...) PRINTF(3, 4);
Gate gate_stop(const char *reason, const char *format, ...) PRINTF(2, 3);

typedef enum { WAIT_FOR_APPLIED, WAIT_FOR_HEALTHY, WAIT_FOR_HEALTHY_WITH_TIMEOUT } WaveStrategy;

#define WAVE_DEFAULT_TIMEOUT (30 * SECOND)

/* Where something stands in an order, and what it asks of that which comes before. */
typedef struct {
    int32_t number;
    WaveStrategy strategy;
    Millis timeout; /* for WAIT_FOR_HEALTHY_WITH_TIMEOUT */
} WaveRule;

bool wave_strategy_parse(const char *text, WaveStrategy *out, Err *err);
