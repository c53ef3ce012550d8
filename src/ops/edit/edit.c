#include "ops/edit/edit.h"

#include "api/names.h"
#include "base/log.h"
#include "io/loop.h"

/* Takes over patch. Gives done if the server took it. */
static Gate store(const Connection *connection, const Subject *subject, json_t *patch, Gate done)
{
    Err err;
    AUTO_JSON json_t *patched = subject->resource == &resource_releases
                                    ? release_patch(connection, subject->name, patch, &err)
                                    : subject_patch(connection->kube, subject, patch, &err);
    json_decref(patch);
    return patched ? done : connection_failure(connection, &err);
}

Gate edit_set_paused(const Connection *connection, const Subject *subject, bool paused,
                     const char *reason)
{
    Err err;
    AUTO_JSON json_t *object = subject_get(connection->kube, subject, &err);
    if (!object)
        return connection_failure(connection, &err);
    bool was_paused = json_bool(object, "spec.paused", false);
    const char *kind = subject->resource->kind;
    const char *earlier = json_annotation(object, ANNOTATION_PAUSE_REASON);
    if (paused && was_paused && !reason)
        return gate_done("%s %s is already paused%s%s", kind, subject->name, earlier ? ": " : "",
                         str_or(earlier, ""));
    if (!paused && !was_paused && !earlier)
        return gate_done("%s %s is not paused", kind, subject->name);
    AUTO_FREE char *why = str_printable_copy(str_or(reason, NULL));
    /* A null removes its field, so that after a resume nothing of the pause is left. */
    json_t *patch =
        json_pack("{s{s{ss?}}s{so}}", "metadata", "annotations", ANNOTATION_PAUSE_REASON, why,
                  "spec", "paused", paused ? json_true() : json_null());
    return store(connection, subject, patch,
                 gate_done("%s %s is %s%s%s", kind, subject->name, paused ? "paused" : "resumed",
                           why ? ": " : "", str_or(why, "")));
}

Gate edit_pin(const Connection *connection, const Subject *release, const char *to,
              const char *reason)
{
    Err err;
    AUTO_JSON json_t *object = subject_get(connection->kube, release, &err);
    Inventory *inventory = inventory_open(connection->target, release->namespace, release->name);
    AUTO_FREE char *ref = object ? history_resolve(inventory, to, &err) : NULL;
    AUTO_JSON json_t *history = ref ? history_list(inventory) : NULL;
    inventory_close(inventory);
    if (!ref)
        return connection_failure(connection, &err);
    const json_t *entry = json_find(history, "renderRef", ref);
    AUTO_FREE char *user = connection_user(connection, &err);
    if (!user && !task_cancelled())
        log_warn("the pin will not say who made it: %s", err.text);
    AUTO_FREE char *why = str_printable_copy(reason);
    /* The nulls clear what an earlier pin said. */
    json_t *patch = json_pack("{s{ssss?ss?ss}}", "pin", "renderRef", ref, "reason", why, "pinnedBy",
                              user, "pinnedAt", time_text(clock_now()).text);
    Gate gate = store(connection, release, patch,
                      gate_done("%s is pinned to render %s (revision %s)", release->name, ref,
                                json_text(entry, "revision")));
    if (gate.answer == GATE_GO && str_eq(json_str(entry, "outcome"), "Failed"))
        log_warn("the last sync of that render failed: %s", json_text(entry, "message"));
    return gate;
}

Gate edit_unpin(const Connection *connection, const Subject *release)
{
    Err err;
    AUTO_JSON json_t *object = subject_get(connection->kube, release, &err);
    if (!object)
        return connection_failure(connection, &err);
    if (!json_at(object, "pin"))
        return gate_done("%s is not pinned", release->name);
    return store(connection, release, json_pack("{sn}", "pin"),
                 gate_done("%s is unpinned, and follows its source again", release->name));
}

Gate edit_prune_fleet(const Connection *connection, const Subject *fleet, bool allow)
{
    Err err;
    AUTO_JSON json_t *object = subject_get(connection->kube, fleet, &err);
    if (!object)
        return connection_failure(connection, &err);
    const char *held = json_str(object, "status.heldRemoval");
    if (!held)
        return gate_done("Fleet %s holds no deletion back", fleet->name);
    if (!allow)
        return gate_stop(REASON_MASS_PRUNE, "%s",
                         json_text(json_condition(object, "Ready"), "message"));
    /* The value names these very Releases, so it allows no later removal. */
    json_t *patch =
        json_pack("{s{s{ss}}}", "metadata", "annotations", ANNOTATION_REMOVAL_ALLOWED, held);
    return store(connection, fleet, patch,
                 gate_done("Fleet %s may delete the Releases that its selectors no longer match",
                           fleet->name));
}
