/* The detector "k8s". */
#include "nodes/observer/survey_decide.h"

#include "base/map.h"

#define LABEL_REVISION "controller-revision-hash"

bool survey_watches_daemon_set(const json_t *daemon_set)
{
    /* Until its controller has seen an edit, the highest revision is not the wanted one. */
    return str_eq(json_str(daemon_set, "spec.updateStrategy.type"), "OnDelete") &&
           !json_is_being_deleted(daemon_set) &&
           json_int(daemon_set, "status.observedGeneration", 0) >=
               json_int(daemon_set, "metadata.generation", 0);
}

static const char *owner_uid(const json_t *object)
{
    return json_text(json_find(json_at(object, "metadata.ownerReferences"), "kind", "DaemonSet"),
                     "uid");
}

void survey_find_stale_daemons(const json_t *daemon_sets, const json_t *revisions,
                               const json_t *pods, json_t *stale_daemons)
{
    AUTO_MAP Map watched = {0}, newest = {0};
    size_t i;
    json_t *each;
    json_array_foreach (daemon_sets, i, each)
        if (survey_watches_daemon_set(each))
            map_put(&watched, json_text(each, "metadata.uid"), each);
    json_array_foreach (revisions, i, each)
        if (json_int(each, "revision", 0) >
            json_int(map_get(&newest, owner_uid(each)), "revision", 0))
            map_put(&newest, owner_uid(each), each);
    json_array_foreach (pods, i, each) {
        const json_t *owner = map_get(&watched, owner_uid(each));
        const char *wanted = json_label(map_get(&newest, owner_uid(each)), LABEL_REVISION);
        const char *own = json_label(each, LABEL_REVISION);
        if (!owner || !wanted || !own || str_eq(own, wanted) ||
            !str_eq(json_str(each, "status.phase"), "Running") || json_is_being_deleted(each))
            continue;
        AUTO_FREE char *why = xasprintf("DaemonSet %s/%s is at revision %s, and its Pod has %s",
                                        json_text(owner, "metadata.namespace"),
                                        json_text(owner, "metadata.name"), wanted, own);
        /* The least, so that the answer does not depend on the order of the Pods. */
        const char *node = json_text(each, "spec.nodeName");
        const char *known = json_string_value(json_object_get(stale_daemons, node));
        if (!known || strcmp(why, known) < 0)
            json_set_text(stale_daemons, node, why);
    }
}
