/* Makes a Fleet's Releases what its plan wants. */
#include "control/fleet/fleet.h"

#include "api/names.h"
#include "control/cluster/cluster.h"
#include "control/runtime/publish.h"
#include "io/loop.h"
#include "kube/apply_body.h"
#include "manifest/render.h"

#include <inttypes.h>

#define RETRY_AFTER (10 * SECOND)
enum { WRITES_AT_ONCE = 16 };

typedef struct {
    Fleet *fleet;
    const json_t *object;
    Member **members;
    size_t first_failed; /* the same at each try, so that the status does not change */
    Err failure;
} Writes;

static Release *existing_release(const Fleet *fleet, const Member *member)
{
    return map_get(&fleet->managed.controller->releases->objects, member->key);
}

static void accept_spec(Release *release)
{
    release->fleet_generation = release->spec.generation;
    summary_announce(release);
    if (release->runs.next)
        managed_wake(&release->managed);
}

/* By server-side apply, so that a pin or a pause on one Release stays. */
json_t *fleet_apply_release(Kube *kube, const json_t *fleet, json_t *release, bool dry_run,
                            Err *err)
{
    AUTO_FREE char *path = resource_path(&resource_releases, json_text(fleet, "metadata.namespace"),
                                         json_text(release, "metadata.name"));
    path_add_query(&path, "fieldManager", "convoy-fleet");
    path_add_query(&path, "force", "true");
    if (dry_run)
        path_add_query(&path, "dryRun", "All");
    AUTO_FREE char *body = apply_body(release);
    KubeRequest request = {.method = "PATCH",
                           .path = path,
                           .body_text = body,
                           .content_type = CONTENT_APPLY,
                           .accept = dry_run ? NULL : ACCEPT_METADATA};
    return kube_call(kube, &request, err);
}

static bool write_member(Fleet *fleet, const json_t *object, Member *member, Err *err)
{
    Release *existing = existing_release(fleet, member);
    /* That of an earlier Fleet of this name is on its way out, and is waited for. */
    if (existing && fleet_of(existing) != fleet)
        return str_eq(existing->spec.fleet_key, fleet->managed.key) ||
               err_input(err, "Release %s exists, and is not this Fleet's", member->key);
    AUTO_JSON json_t *release =
        fleet_release_object(fleet->managed.controller, object, member, err);
    if (!release)
        return false;
    /* Otherwise this could give an owner back to one that has just been orphaned. */
    if (fleet->managed.deleting) {
        if (!existing)
            return true;
        AUTO_FREE char *version = xasprintf("%" PRIu64, existing->managed.item.version);
        json_set_text(json_at(release, "metadata"), "resourceVersion", version);
    }
    member->written_at = clock_now();
    AUTO_JSON json_t *reply =
        fleet_apply_release(fleet->managed.controller->kube, object, release, false, err);
    if (!reply) {
        member->written_at = 0;
        return err_wrap(err, "Release %s", member->key);
    }
    /* The server may store it in another form than it was sent, which is no edit. */
    existing = existing_release(fleet, member);
    if (existing && existing->managed.item.version >= object_version(reply) &&
        existing->spec.generation == json_int(reply, "metadata.generation", 0)) {
        accept_spec(existing);
        member->written_at = 0;
        fleet->members_differ = true;
    }
    return true;
}

/* One that is refused does not keep the others from being written. */
static bool try_member(void *context, size_t index, Err *err)
{
    Writes *writes = context;
    if (!write_member(writes->fleet, writes->object, writes->members[index], err) &&
        index < writes->first_failed) {
        writes->first_failed = index;
        writes->failure = *err;
    }
    return !task_cancelled();
}

/* What live has besides is a default, or was added by a person. */
static bool is_part_of(json_t *wanted, const json_t *live)
{
    const char *key;
    size_t i;
    json_t *part;
    json_object_foreach (wanted, key, part)
        if (!is_part_of(part, json_object_get(live, key)))
            return false;
    json_array_foreach (wanted, i, part)
        if (!is_part_of(part, json_array_get(live, i)))
            return false;
    if (json_is_array(wanted))
        return json_array_size(wanted) == json_array_size(live);
    return json_is_object(wanted) || (json_is_null(wanted) && !live) || json_equal(wanted, live);
}

static bool needs_write(const Fleet *fleet, const json_t *object, const Member *member)
{
    Release *release = existing_release(fleet, member);
    const Cluster *cluster = cluster_find(fleet->managed.controller, member->cluster_key);
    if (member->error || !cluster)
        return false;
    if (!release || fleet_of(release) != fleet)
        return !cluster->managed.deleting && !fleet->managed.deleting;
    if (release->managed.deleting || member_matches(member, release))
        return false;
    if (member->foreign)
        return !digest_eq(&release->spec.fleet_spec, &member->spec);
    Err err;
    AUTO_JSON json_t *wanted =
        fleet_release_object(fleet->managed.controller, object, member, &err);
    AUTO_JSON json_t *live = managed_object(&release->managed);
    /* That covers the annotation with the digest, and so what a template no longer sets. */
    if (!wanted || !is_part_of(wanted, live))
        return true;
    accept_spec(release);
    return false;
}

/* The leader may have deleted them for a commit that this replica has yet to hear of. */
static Gate confirm_creations(Fleet *fleet, Member *const *members, size_t count)
{
    Digest creations = {""};
    for (size_t i = 0; i < count && fleet->managed.foreign; i++)
        if (!existing_release(fleet, members[i]))
            digest_add_text(&creations, members[i]->key);
    if (!*creations.hex || !fleet->generated.items)
        return gate_go();
    return fleet->changes == fleet->changes_seen
               ? fleet_confirm_items(fleet, &creations)
               : gate_wait(REASON_WAITING_FOR_SOURCE, clock_now(), "its generators are run again");
}

/* Go with no time to look again, once all are seen to be as they should be. */
static Gate write_members(Fleet *fleet, const json_t *object)
{
    AUTO_FREE Member **members = NULL;
    size_t count = 0;
    const char *invalid = NULL;
    Millis now = clock_now(), look_again = NEVER;
    for (size_t i = 0; i < fleet->plan.lineup_count; i++) {
        for (size_t k = 0; k < fleet->plan.lineups[i].member_count; k++) {
            Member *member = &fleet->plan.lineups[i].members[k];
            invalid = invalid ? invalid : member->error;
            if (!needs_write(fleet, object, member))
                continue;
            look_again = now + RETRY_AFTER;
            if (!member->foreign && now >= member->written_at + RETRY_AFTER)
                *ARRAY_PUSH(members, count) = member;
        }
    }
    Gate confirmed = confirm_creations(fleet, members, count);
    if (confirmed.answer != GATE_GO)
        return confirmed;
    Writes writes = {fleet, object, members, .first_failed = SIZE_MAX};
    Err err;
    task_each(count, WRITES_AT_ONCE, try_member, &writes, &err);
    Gate gate = fleet->generated.fault ? *fleet->generated.fault
                : invalid              ? gate_stop(REASON_INVALID, "%s", invalid)
                                       : gate_go();
    if (writes.first_failed != SIZE_MAX) {
        bool refused = writes.failure.kind == ERR_INPUT ||
                       (writes.failure.status / 100 == 4 && writes.failure.status != HTTP_CONFLICT);
        gate =
            gate_stop(refused ? REASON_INVALID : REASON_CLUSTER_ERROR, "%s", writes.failure.text);
    }
    gate.look_again = look_again;
    return gate;
}

Gate fleet_find_unwanted(const Fleet *fleet, const json_t *object, Managed ***unwanted,
                         size_t *count, Digest *removal)
{
    size_t owned = *count = 0;
    MAP_EACH (&fleet->managed.controller->releases->objects, slot) {
        Release *release = slot->value;
        if (fleet_of(release) != fleet || release->managed.deleting)
            continue;
        owned++;
        if (!map_get(&fleet->plan.members, slot->key))
            *ARRAY_PUSH(*unwanted, *count) = &release->managed;
    }
    managed_sort(*unwanted, *count);
    *removal = (Digest){""};
    for (size_t i = 0; i < *count; i++)
        digest_add_text(removal, (*unwanted)[i]->uid);
    bool mass = *count > 0 && (*count == owned || prune_is_massive(*count, owned) ||
                               fleet_lost_generator(fleet, *unwanted, *count));
    if (!mass || str_eq(json_annotation(object, ANNOTATION_REMOVAL_ALLOWED), removal->hex))
        return gate_go();
    return gate_stop(REASON_MASS_PRUNE,
                     "the %s %zu of its %zu Releases, such as %s, so none is deleted. If that is "
                     "meant, run `convoy fleet prune %s --allow-mass-prune`",
                     fleet->generated.items ? "generators and selectors no longer give"
                                            : "selectors no longer match",
                     *count, owned, (*unwanted)[0]->key, json_text(object, "metadata.name"));
}

static Gate delete_unwanted(Fleet *fleet, const json_t *object)
{
    AUTO_FREE Managed **unwanted = NULL;
    size_t count;
    Digest removal;
    Gate guard = fleet_find_unwanted(fleet, object, &unwanted, &count, &removal);
    fleet->held_removal = (Digest){""};
    /* A plan that is out of date already may lack what the next one has. */
    if (count == 0 || fleet->changes != fleet->changes_seen)
        return gate_go();
    if (guard.answer != GATE_GO) {
        fleet->held_removal = removal;
        return guard;
    }
    Gate confirmed = fleet_confirm_items(fleet, &removal);
    if (confirmed.answer != GATE_GO)
        return confirmed;
    Err err;
    if (managed_delete_all(unwanted, count, &err))
        return gate_go();
    Gate gate = gate_stop(REASON_PRUNE_FAILED, "%s", err.text);
    gate.look_again = clock_now() + RETRY_AFTER;
    return gate;
}

Gate fleet_converge(Fleet *fleet, const json_t *object)
{
    Gate writing = write_members(fleet, object);
    /* A renamed template's new Releases have to be seen first, to take the objects over. */
    bool complete = writing.answer == GATE_GO && writing.look_again == NEVER;
    /* A deletion cannot be taken back, and the selectors may be mended during the pause. */
    return complete && !fleet->managed.foreign && !fleet->paused && !fleet->managed.deleting
               ? delete_unwanted(fleet, object)
               : writing;
}
