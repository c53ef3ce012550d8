#include "gate/gate.h"

#include "base/str.h"

static const char *const strategy_names[] = {
    [WAIT_FOR_APPLIED] = "waitForApplied",
    [WAIT_FOR_HEALTHY] = "waitForHealthy",
    [WAIT_FOR_HEALTHY_WITH_TIMEOUT] = "waitForHealthyWithTimeout",
};

Gate gate_go(void)
{
    return (Gate){.answer = GATE_GO, .reason = "", .look_again = NEVER};
}

Gate gate_wait(const char *reason, Millis look_again, const char *format, ...)
{
    Gate gate = {.answer = GATE_WAIT, .reason = reason, .look_again = look_again};
    va_list args;
    va_start(args, format);
    message_vformat(gate.message, format, args);
    va_end(args);
    return gate;
}

Gate gate_stop(const char *reason, const char *format, ...)
{
    Gate gate = {.answer = GATE_STOP, .reason = reason, .look_again = NEVER};
    va_list args;
    va_start(args, format);
    message_vformat(gate.message, format, args);
    va_end(args);
    return gate;
}

bool wave_strategy_parse(const char *text, WaveStrategy *out, Err *err)
{
    for (size_t i = 0; i < COUNT(strategy_names); i++) {
        if (str_eq(text, strategy_names[i])) {
            *out = (WaveStrategy)i;
            return true;
        }
    }
    return err_input(err, "\"%s\" is not %s, %s or %s", text, strategy_names[0], strategy_names[1],
                     strategy_names[2]);
}
