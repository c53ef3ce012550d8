#include "cli/term/outcome.h"

#include "base/log.h"
#include "base/str.h"

Gate gate_of_error(const Err *err)
{
    if (err->kind == ERR_CANCELLED)
        return gate_stop(REASON_INTERRUPTED, "interrupted");
    return gate_stop(err->kind == ERR_INPUT ? REASON_INVALID : REASON_CLUSTER_ERROR, "%s",
                     err->text);
}

Gate gate_not_deployed(const char *name, const char *namespace)
{
    return gate_stop(REASON_NOT_FOUND,
                     "nothing is deployed as %s in namespace %s; 'convoy status -A' lists what is",
                     name, namespace);
}

Outcome outcome_of_misuse(const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(message, format, args);
    va_end(args);
    log_error("%s", message);
    return OUTCOME_BAD_INPUT;
}

Outcome outcome_of_error(const Err *err)
{
    Gate gate = gate_of_error(err);
    return outcome_of_gate(&gate);
}

bool gate_is_closed_window(const Gate *gate)
{
    return reason_find(gate->reason)->exit_code == OUTCOME_WINDOW_CLOSED;
}

Outcome outcome_of_gate(const Gate *gate)
{
    if (gate->answer == GATE_GO)
        return OUTCOME_DONE;
    if (reason_has(gate->reason, UNLABELLED))
        log_error("%s", gate->message);
    else
        log_error("%s: %s", gate->reason, gate->message);
    return (Outcome)reason_find(gate->reason)->exit_code ?: OUTCOME_FAILED;
}
