/* The health of a Pod, and what is wrong with it. */
#include "base/str.h"
#include "health/cause.h"
#include "health/rules.h"
#include "manifest/annotation.h"
#include "manifest/object.h"

#include <inttypes.h>

#define CANNOT_PULL "cannot pull image"
#define CANNOT_START "cannot start"
#define CRASH_LOOP "is in a crash loop"
#define STOPPED_BEFORE "is not ready after it stopped"

bool cause_is_lasting(const char *message)
{
    const char *words = message ? strstr(message, "container ") : NULL;
    return str_contains(words, CANNOT_PULL) || str_contains(words, CANNOT_START) ||
           str_contains(words, CRASH_LOOP) || str_contains(words, STOPPED_BEFORE);
}

/* Keeps the first trouble of the most telling kind. False if that is not this one. */
static bool PRINTF(4, 5)
    note(Trouble *worst, TroubleKind kind, const char *detail, const char *format, ...)
{
    if (kind <= worst->kind)
        return false;
    *worst = (Trouble){.kind = kind};
    va_list args;
    va_start(args, format);
    message_vformat(worst->text, format, args);
    va_end(args);
    if (!str_empty(detail))
        message_format(worst->text, "%s: %s", worst->text, detail);
    return true;
}

static const char *explanation(const json_t *state)
{
    return str_or(json_str(state, "message"), json_text(state, "reason"));
}

static void note_exit(Trouble *worst, const json_t *container, const json_t *ended,
                      const char *verb, bool previous)
{
    const char *name = json_text(container, "name"), *reason = json_text(ended, "reason");
    char code[MESSAGE_SIZE] = "";
    if (ended && (!*reason || str_eq(reason, "Error") || str_eq(reason, "Completed")))
        message_format(code, " with exit code %" PRId64, json_int(ended, "exitCode", 0));
    else if (ended)
        message_format(code, " with exit code %" PRId64 " (%s)", json_int(ended, "exitCode", 0),
                       reason);
    AUTO_FREE char *last_words = xstrdup(json_text(ended, "message"));
    if (note(worst, TROUBLE_EXIT, NULL, "container %s %s%s", name, verb, code)) {
        worst->own_words = strlen(worst->text);
        if (*str_trim(last_words))
            message_format(worst->text, "%s: %s", worst->text, last_words);
        worst->log_container = name;
        worst->log_previous = previous;
    }
}

static void note_waiting(Trouble *worst, const json_t *container, const json_t *waiting)
{
    const char *name = json_text(container, "name"), *reason = json_text(waiting, "reason");
    if (str_contains(reason, "Image") || str_eq(reason, "RegistryUnavailable") ||
        str_eq(reason, "SignatureValidationFailed"))
        note(worst, TROUBLE_IMAGE, explanation(waiting), "container %s " CANNOT_PULL " %s", name,
             json_text(container, "image"));
    else if (str_eq(reason, "CrashLoopBackOff"))
        note_exit(worst, container, json_at(container, "lastState.terminated"), CRASH_LOOP, true);
    else if (str_starts(reason, "Err") || str_ends(reason, "Error"))
        note(worst, TROUBLE_CONFIGURATION, explanation(waiting), "container %s " CANNOT_START,
             name);
    else
        note(worst, TROUBLE_STARTING, explanation(waiting), "container %s has not started", name);
}

static void note_container(Trouble *worst, const json_t *container, const char *role, bool restarts)
{
    const json_t *waiting = json_at(container, "state.waiting");
    const json_t *ended = json_at(container, "state.terminated");
    const json_t *ended_before = json_at(container, "lastState.terminated");
    const char *name = json_text(container, "name");
    if (json_bool(container, "ready", false))
        return;
    if (waiting) {
        note_waiting(worst, container, waiting);
    } else if (ended) {
        if (restarts || json_int(ended, "exitCode", 0) != 0)
            note_exit(worst, container, ended, "stopped", false);
    } else if (ended_before && (restarts || json_int(ended_before, "exitCode", 0) != 0)) {
        note_exit(worst, container, ended_before, STOPPED_BEFORE, true);
    } else if (note(worst, TROUBLE_NOT_READY, NULL, "%s %s is running but not ready", role, name)) {
        worst->log_container = name;
    }
}

static void note_containers(Trouble *worst, const json_t *containers, const char *role,
                            bool restarts)
{
    for (size_t i = 0; i < json_array_size(containers); i++)
        note_container(worst, json_array_get(containers, i), role, restarts);
}

void pod_find_trouble(const json_t *pod, Trouble *out)
{
    *out = (Trouble){.kind = TROUBLE_NONE};
    const json_t *status = json_object_get(pod, "status");
    const char *phase = json_text(status, "phase");
    if (str_eq(phase, "Succeeded"))
        return;
    /* The exit codes of an evicted Pod's containers only show that they were killed. */
    if (str_eq(phase, "Failed") && *explanation(status)) {
        note(out, TROUBLE_POD_FAILED, explanation(status), "failed");
        return;
    }
    bool restarts = str_eq(str_or(json_str(pod, "spec.restartPolicy"), "Always"), "Always");
    note_containers(out, json_at(status, "initContainerStatuses"), "init container", false);
    note_containers(out, json_at(status, "containerStatuses"), "container", restarts);
    if (str_eq(phase, "Failed"))
        note(out, TROUBLE_POD_FAILED, NULL, "failed");
    const json_t *scheduled = json_condition(pod, "PodScheduled");
    if (condition_is(scheduled, "False"))
        note(out, TROUBLE_UNSCHEDULABLE, explanation(scheduled), "cannot be scheduled");
    const json_t *ready = json_condition(pod, "Ready");
    if (str_eq(phase, "Running") && condition_is(ready, "False") && out->kind == TROUBLE_NONE)
        note(out, TROUBLE_NOT_READY, explanation(ready), "not ready");
}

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
