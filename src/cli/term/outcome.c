#include "cli/term/outcome.h"

#include "base/log.h"
#include "cli/term/output.h"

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
    return outcome_of_answer(gate_of_error(err));
}

Outcome connection_report(const Connection *connection, const Err *err)
{
    return outcome_of_answer(connection_failure(connection, err));
}

Outcome outcome_of_answer(Gate answer)
{
    if (answer.answer == GATE_GO && *answer.message)
        output_line("%s", answer.message);
    return outcome_of_gate(&answer);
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
