/* Makes a Fleet's Releases what its plan wants. */
#include "control/fleet.h"

#include "control/api.h"
#include "control/cluster.h"
#include "control/publish.h"
#include "io/loop.h"
#include "sync/engine.h"

#define RETRY_AFTER (10 * SECOND)
enum { WRITES_AT_ONCE = 16 };

typedef struct {
    Fleet *fleet;
    const json_t *object;
    Member **members;
} Writes;

static bool write_member(void *context, size_t index, Err *err)
{
    const Writes *writes = context;
    const Controller *controller = writes->fleet->tracked.controller;
    Member *member = writes->members[index];
    const Release *existing = map_get(&controller->releases->objects, member->key);
    if (existing && fleet_of(existing) != writes->fleet)
        return err_input(err, "Release %s exists, and is not this Fleet's", member->key);
    const Lineup *lineup = map_get(&writes->fleet->plan.lineup_of, member->key);
    AUTO_JSON json_t *release =
        fleet_release_object(controller, writes->object, lineup, member, err);
    if (!release)
        return false;
    /* By server-side apply, so that a pin or a pause on one Release stays. */
    AUTO_FREE char *path =
        resource_path(&resource_releases, json_text(writes->object, "metadata.namespace"),
                      json_text(release, "metadata.name"));
    path_add_query(&path, "fieldManager", "convoy-fleet");
    path_add_query(&path, "force", "true");
    AUTO_FREE char *body = body_text(release);
    KubeRequest request = {
        .method = "PATCH", .path = path, .body_text = body, .content_type = CONTENT_APPLY};
    request.accept = ACCEPT_METADATA;
    return kube_do(controller->kube, &request, err) || err_wrap(err, "Release %s", member->key);
}

static bool needs_write(const Fleet *fleet, const Member *member)
{
    const Controller *controller = fleet->tracked.controller;
    const Release *release = map_get(&controller->releases->objects, member->key);
    const Cluster *cluster = cluster_find(controller, member->cluster_key);
    if (member->error || !cluster || cluster->deleting)
        return false;
    return !release || fleet_of(release) != fleet ||
           (!release->deleting && !digest_eq(&release->fleet_spec, &member->spec));
}

static Gate write_members(Fleet *fleet, const json_t *object, bool *wrote)
{
    AUTO_FREE Member **members = NULL;
    size_t count = 0;
    const char *invalid = NULL;
    for (size_t i = 0; i < fleet->plan.lineup_count; i++) {
        for (size_t k = 0; k < fleet->plan.lineups[i].member_count; k++) {
            Member *member = &fleet->plan.lineups[i].members[k];
            invalid = invalid ? invalid : member->error;
            if (needs_write(fleet, member))
                *ARRAY_PUSH(members, count) = member;
        }
    }
    *wrote = count > 0;
    Err err;
    if (task_each(count, WRITES_AT_ONCE, write_member, &(Writes){fleet, object, members}, &err))
        return invalid ? gate_stop(REASON_INVALID, "%s", invalid) : gate_go();
    bool refused = err.kind == ERR_INPUT || err.status / 100 == 4;
    Gate gate = gate_stop(refused ? REASON_INVALID : REASON_CLUSTER_ERROR, "%s", err.text);
    gate.look_again = clock_now() + RETRY_AFTER;
    return gate;
}

static Gate delete_unwanted(Fleet *fleet, const json_t *object)
{
    Controller *controller = fleet->tracked.controller;
    AUTO_FREE Tracked **unwanted = NULL;
    size_t count = 0, owned = 0;
    MAP_EACH (&controller->releases->objects, slot) {
        Release *release = slot->value;
        if (fleet_of(release) != fleet || release->deleting)
            continue;
        owned++;
        if (!map_get(&fleet->plan.members, slot->key))
            *ARRAY_PUSH(unwanted, count) = &release->tracked;
    }
    fleet->held_removal = (Digest){""};
    /* A plan that is out of date already may lack what the next one has. */
    if (count == 0 || fleet->changes != fleet->changes_seen)
        return gate_go();
    tracked_sort(unwanted, count);
    Digest removal = {""};
    for (size_t i = 0; i < count; i++)
        digest_add_text(&removal, unwanted[i]->uid);
    bool mass = count == owned || (count > MASS_PRUNE_LEAST && count * 2 > owned);
    if (mass && !str_eq(json_annotation(object, ANNOTATION_REMOVAL_ALLOWED), removal.hex)) {
        fleet->held_removal = removal;
        return gate_stop(REASON_MASS_PRUNE,
                         "the selectors no longer match %zu of its %zu Releases, such as %s, so "
                         "none is deleted. If that "
                         "is meant, run `convoy fleet prune %s --allow-mass-prune`",
                         count, owned, unwanted[0]->key, json_text(object, "metadata.name"));
    }
    Err err;
    if (tracked_delete_all(unwanted, count, &err))
        return gate_go();
    Gate gate = gate_stop(REASON_PRUNE_FAILED, "%s", err.text);
    gate.look_again = clock_now() + RETRY_AFTER;
    return gate;
}

Gate fleet_converge(Fleet *fleet, const json_t *object)
{
    bool wrote;
    Gate writing = write_members(fleet, object, &wrote);
    /* A renamed template's new Releases have to be seen first, to take the objects over. */
    fleet->members_differ |= wrote && writing.answer == GATE_GO;
    if (fleet->members_differ)
        tracked_wake(&fleet->tracked);
    return writing.answer == GATE_GO && !wrote ? delete_unwanted(fleet, object) : writing;
}
