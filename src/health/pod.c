#include "base/str.h"
#include "health/rules.h"
#include "health/trouble.h"
#include "manifest/annotation.h"
#include "manifest/object.h"

/* A Pod that is meant to end is healthy when it has, not when it is ready. */
static bool runs_to_completion(const json_t *pod)
{
    if (str_eq(str_or(json_str(pod, "spec.restartPolicy"), "Always"), "Always"))
        return false;
    return object_hook(pod) != HOOK_NONE || !object_has_mark(pod, MARK_IGNORE_RESTART_POLICY);
}

Verdict assess_pod(const json_t *pod)
{
    const char *phase = json_text(pod, "status.phase");
    if (str_eq(phase, "Succeeded"))
        return verdict_final(verdict(HEALTH_HEALTHY, "completed"));
    if (str_eq(phase, "Unknown"))
        return verdict(HEALTH_UNKNOWN, "its node does not report on it");
    Trouble trouble;
    pod_find_trouble(pod, &trouble);
    /* They may hold a Secret that only the cause, which reads the Pod's Secrets, can mask. */
    if (trouble.own_words)
        trouble.text[trouble.own_words] = '\0';
    if (str_eq(phase, "Failed"))
        return verdict_final(verdict(HEALTH_DEGRADED, "%s", trouble.text));
    bool running = str_eq(phase, "Running");
    if (runs_to_completion(pod))
        return verdict(HEALTH_PROGRESSING, "%s",
                       str_or(trouble.text, running ? "still running" : "has not started yet"));
    if (running && condition_is(json_condition(pod, "Ready"), "True"))
        return verdict_healthy();
    return verdict(trouble.kind >= TROUBLE_EXIT ? HEALTH_DEGRADED : HEALTH_PROGRESSING, "%s",
                   str_or(trouble.text, running ? "not ready" : "has not started yet"));
}
