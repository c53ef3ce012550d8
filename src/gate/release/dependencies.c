/* The gates of spec.dependsOn. */
#include "gate/release/decide.h"

#include "base/str.h"

static Gate answer(const ReleaseFacts *facts, const DependencyFacts *dependency)
{
    char by[MESSAGE_SIZE] = "spec.dependsOn";
    if (dependency->through)
        message_format(by, "Release %s, which it depends on,", dependency->through);
    const char *key = dependency->key, *detail = dependency->detail;
    switch (dependency->state) {
    case DEPENDENCY_READY:
        break;
    case DEPENDENCY_CYCLE:
        return gate_stop(REASON_DEPENDENCY_CYCLE, "these Releases wait for each other: %s", detail);
    case DEPENDENCY_MISSING:
        return gate_wait(REASON_WAITING_FOR_DEPENDENCY, NEVER,
                         "%s names Release %s, which does not exist", by, key);
    case DEPENDENCY_HIDDEN:
        return gate_wait(REASON_WAITING_FOR_DEPENDENCY, NEVER,
                         "%s names Release %s, which does not exist, or does not list namespace %s "
                         "in spec.allowedNamespaces",
                         by, key, facts->namespace);
    case DEPENDENCY_UNSELECTED:
        return gate_wait(REASON_WAITING_FOR_DEPENDENCY, NEVER,
                         "%s selects %s, which no Release on its Cluster matches", by, detail);
    case DEPENDENCY_NOT_READY:
        return gate_wait(REASON_WAITING_FOR_DEPENDENCY, NEVER,
                         "waits for Release %s%s%s%s to be Ready: %s", key,
                         dependency->through ? ", a dependency of " : "",
                         str_or(dependency->through, ""), dependency->through ? "," : "", detail);
    }
    return gate_go();
}

bool dependencies_gate(const ReleaseFacts *facts, Millis now UNUSED, Decision *out)
{
    const DependencyFacts *dependency = facts->dependency;
    if (!dependency || dependency->state == DEPENDENCY_READY)
        return false;
    const char *awaited =
        dependency->state == DEPENDENCY_NOT_READY ? dependency->key : dependency->through;
    *out = (Decision){answer(facts, dependency), {awaited ? "Release" : NULL, awaited}};
    return true;
}

bool dependents_gate(const ReleaseFacts *facts, Millis now, Decision *out)
{
    Millis until = facts->deleted_at + DELETED_TOGETHER;
    if (!facts->dependent || (!facts->dependent_deleting && now >= until))
        return false;
    if (facts->dependent_deleting)
        *out = (Decision){gate_wait(REASON_WAITING_FOR_DEPENDENCY, NEVER,
                                    "deletion waits for Release %s, which depends on it, to be "
                                    "deleted",
                                    facts->dependent),
                          {"Release", facts->dependent}};
    else
        out->gate = gate_wait(REASON_DELETING, until,
                              "deletion waits a moment, in case what depends on it goes too");
    return true;
}
