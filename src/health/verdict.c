#include "api/reason.h"
#include "base/str.h"
#include "health/rules.h"

#include <inttypes.h>

const char *health_name(Health health)
{
    static const char *const names[] = {
        [HEALTH_HEALTHY] = REASON_HEALTHY,         [HEALTH_SUSPENDED] = REASON_SUSPENDED,
        [HEALTH_PROGRESSING] = REASON_PROGRESSING, [HEALTH_UNKNOWN] = REASON_UNKNOWN,
        [HEALTH_DEGRADED] = REASON_DEGRADED,
    };
    return names[health];
}

Verdict verdict(Health health, const char *format, ...)
{
    Verdict out = {.health = health};
    va_list args;
    va_start(args, format);
    message_vformat(out.message, format, args);
    va_end(args);
    return out;
}

Verdict verdict_healthy(void)
{
    return (Verdict){.health = HEALTH_HEALTHY};
}

Verdict verdict_not_observed(const json_t *object)
{
    return verdict(HEALTH_PROGRESSING, "its controller has not seen generation %" PRId64 " yet",
                   json_int(object, "metadata.generation", 1));
}

Verdict verdict_final(Verdict settled)
{
    settled.final = true;
    return settled;
}

Verdict verdict_from_condition(Health health, const char *summary, const json_t *condition)
{
    const char *detail = str_or(json_str(condition, "message"), json_text(condition, "reason"));
    return verdict(health, "%s%s%s", summary, *detail ? ": " : "", detail);
}

bool condition_is(const json_t *condition, const char *status)
{
    return str_eq(json_str(condition, "status"), status);
}

bool generation_is_behind(const json_t *holder, const json_t *object)
{
    int64_t observed = json_int(holder, "observedGeneration", INT64_MAX);
    const char *as_text = json_str(holder, "observedGeneration"); /* as Argo Rollouts writes it */
    if (as_text && !str_to_int(as_text, &observed))
        return false;
    return observed < json_int(object, "metadata.generation", 0);
}

Verdict verdict_being_deleted(const json_t *object)
{
    const char *finalizer =
        json_string_value(json_array_get(json_at(object, "metadata.finalizers"), 0));
    if (finalizer)
        return verdict(HEALTH_PROGRESSING, "being deleted; held by finalizer %s", finalizer);
    return verdict(HEALTH_PROGRESSING, "being deleted");
}
