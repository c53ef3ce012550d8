#include "sync/plan/decide.h"

ObjectState decide_state(const Digest *hash, const Entry *entry, const LiveObject *live)
{
    bool applied = entry && *entry->hash.hex && digest_eq(&entry->hash, hash);
    if (applied && entry->expires && (!live || live->deleting))
        return STATE_SYNCED;
    if (live && live->deleting)
        return STATE_TERMINATING;
    if (!applied)
        return STATE_PENDING;
    if (!live)
        return STATE_MISSING;
    return str_eq(live->uid, entry->uid) && digest_eq(&live->fields, &entry->fields)
               ? STATE_SYNCED
               : STATE_DRIFTED;
}

static const char *why_foreign(const Entry *entry, const LiveObject *live, const Digest *owner)
{
    bool labelled_ours = digest_eq(&live->owner, owner);
    if (*live->owner.hex && !labelled_ours)
        return "it belongs to another Release now";
    if (entry->uid && str_eq(entry->uid, live->uid))
        return NULL;
    /* A sync may have ended between recording a write and learning the UID. A label can be copied;
     * our field manager comes only from our write. */
    if (!*entry->hash.hex && labelled_ours && *live->fields.hex)
        return NULL;
    return entry->uid ? "someone else has made it again" : "convoy did not write it";
}

static const char *why_kept(const Entry *entry, const LiveObject *live, const SyncPolicy *policy)
{
    if (live->keep == KEEP_PROTECTED)
        return "it is annotated prune: never";
    if (live->keep == KEEP_QUIETLY || (live->keep == KEEP_ON_DELETE && policy->removing))
        return "it is annotated to be kept";
    if (object_id_is_namespace(entry->id) && !policy->prune_namespaces)
        return "Namespaces are deleted only with includeNamespaces (--include-namespaces)";
    if (object_id_is_crd(entry->id) && !policy->prune_crds)
        return "CRDs are deleted only with includeCRDs (--include-crds)";
    return NULL;
}

Fate decide_fate(const Entry *entry, const LiveObject *live, const Digest *owner,
                 const SyncPolicy *policy, const char **why)
{
    *why = NULL;
    if (!live)
        return FATE_GONE;
    if ((*why = why_foreign(entry, live, owner)))
        return FATE_FOREIGN;
    if ((*why = why_kept(entry, live, policy)))
        return FATE_KEEP;
    return live->deleting ? FATE_TERMINATING : FATE_DELETE;
}

static int rank_in_wave(const Entry *entry)
{
    const char *group = entry->id->group;
    bool built_in_workload = !*group || str_eq(group, "apps") || str_eq(group, "batch");
    return 2 * (int)entry->phase + (entry->phase == PHASE_WORKLOAD && !built_in_workload);
}

int deletion_order(const Entry *a, const Entry *b)
{
    bool a_holds = a->phase == PHASE_FOUNDATION, b_holds = b->phase == PHASE_FOUNDATION;
    if (a_holds != b_holds)
        return a_holds ? 1 : -1;
    /* A Namespace may hold the inventory, so it goes after everything else. */
    if (a_holds)
        return object_id_is_namespace(a->id) - object_id_is_namespace(b->id);
    if (a->wave != b->wave)
        return a->wave > b->wave ? -1 : 1;
    return rank_in_wave(b) - rank_in_wave(a);
}
