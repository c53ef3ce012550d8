/* What the objects that a sync writes and prunes mean for other Releases. */
#include "control/plan/proposal.h"

#include "api/names.h"
#include "io/loop.h"
#include "manifest/object.h"

static void make_fleets_due(Proposal *proposal, const char *key, const char *maker)
{
    size_t namespace_len = strcspn(key, "/") + 1;
    MAP_EACH (&proposal->controller->fleets->objects, slot)
        if (strncmp(slot->key, key, namespace_len) == 0)
            json_object_set_new(proposal->due_fleets, slot->key,
                                maker ? json_string(maker) : json_null());
}

static void tell_users(Proposal *proposal, const Managed *managed, const char *maker)
{
    const Controller *controller = proposal->controller;
    const Reconciler *kind = managed->reconciler;
    if (kind == controller->fleets || kind == controller->templates || kind == controller->clusters)
        make_fleets_due(proposal, managed->key, maker);
    json_object_del(proposal->new_graphs, kind == controller->update_streams ? managed->key : "");
    REFERRERS_EACH (managed, user)
        if (user->from->reconciler == controller->releases && !user->from->deleting)
            prospect_note_edit(proposal, (Release *)user->from, maker);
}

static json_t *what_counts(const json_t *object)
{
    json_t *copy = json_copy((json_t *)object);
    json_object_del(copy, "status");
    json_object_set_new(copy, "metadata",
                        json_pack("{sO*sO*}", "labels", json_at(object, "metadata.labels"),
                                  "annotations", json_at(object, "metadata.annotations")));
    return copy;
}

bool proposal_put(Proposal *proposal, Reconciler *kind, json_t *object, const char *maker)
{
    AUTO_FREE char *key = reference_key(object, json_at(object, "metadata"));
    const Managed *old = map_get(&kind->objects, key);
    AUTO_JSON json_t *before = old ? managed_object(old) : NULL;
    json_object_del(json_at(object, "spec"), "webhook");
    json_object_del(json_at(object, "metadata.annotations"),
                    "kubectl.kubernetes.io/last-applied-configuration");
    AUTO_JSON json_t *was = what_counts(before);
    AUTO_JSON json_t *is = what_counts(object);
    if (json_equal(was, is))
        return false;
    /* So that it stays the same object to the runtime, which then sees a new generation. */
    json_t *metadata = json_at(object, "metadata");
    if (old) {
        json_set_text(metadata, "uid", old->uid);
        json_set_text(metadata, "resourceVersion", json_str(before, "metadata.resourceVersion"));
    }
    json_object_set_new(metadata, "generation",
                        json_integer(json_int(before, "metadata.generation", 0) + 1));
    Managed *managed = reconciler_take(kind, object);
    outlook_add_object(proposal->outlook, object);
    reach_check_edit(proposal, managed, before, object);
    if (kind != proposal->controller->releases) {
        tell_users(proposal, managed, maker);
        return true;
    }
    prospect_note_edit(proposal, (Release *)managed, maker);
    prospect_of(proposal, (Release *)managed)->is_new |= !old;
    prospect_of(proposal, (Release *)managed)->did_read_values |= release_reads_values(before);
    return true;
}

static void mark_deleted(Proposal *proposal, Managed *managed)
{
    AUTO_JSON json_t *object = managed_object(managed);
    json_set_text(json_at(object, "metadata"), "deletionTimestamp",
                  time_text(proposal->proposed->at).text);
    reconciler_take(managed->reconciler, object);
    outlook_add_object(proposal->outlook, object);
}

/* Those that go with a Fleet or a Cluster. */
static void delete_dependents(Proposal *proposal, Managed *owner, const char *maker)
{
    const Controller *controller = proposal->controller;
    AUTO_JSON json_t *object = managed_object(owner);
    bool is_fleet = owner->reconciler == controller->fleets;
    bool cascades = is_fleet
                        ? !json_bool(object, "spec.paused", false)
                        : str_eq(json_str(object, "spec.deletionPolicy.releases"), "cascade") ||
                              json_bool(object, "spec.deletionPolicy.pruneReleases", false);
    AUTO_STRLIST StrList keys = map_keys(&controller->releases->objects);
    for (size_t i = 0; i < keys.count; i++) {
        Release *release = map_get(&controller->releases->objects, keys.items[i]);
        if (!str_eq(is_fleet ? release->spec.fleet_key : release->spec.cluster.key, owner->key))
            continue;
        if (cascades)
            proposal_delete(proposal, &release->managed, maker);
        else
            outlook_assume(proposal->outlook, "The deletion of %s %s waits, as %s.",
                           owner->reconciler->ops->resource->kind, owner->key,
                           is_fleet ? "it is paused" : "Releases use it");
    }
}

void proposal_delete(Proposal *proposal, Managed *managed, const char *maker)
{
    const Controller *controller = proposal->controller;
    Reconciler *kind = managed->reconciler;
    if (managed->deleting)
        return;
    if (kind == controller->releases) {
        mark_deleted(proposal, managed);
        prospect_note_edit(proposal, (Release *)managed, maker);
        prospect_of(proposal, (Release *)managed)->goes = true;
    } else if (kind == controller->fleets || kind == controller->clusters) {
        mark_deleted(proposal, managed);
        delete_dependents(proposal, managed, maker);
    } else {
        tell_users(proposal, managed, maker);
        reconciler_drop(kind, managed->key);
    }
}

static Reconciler *kind_of(const Controller *controller, const ObjectId *id)
{
    KINDS_EACH (controller, kind)
        if (object_id_is(id, kind->ops->resource->group, kind->ops->resource->kind))
            return kind;
    return NULL;
}

/* object is NULL if it goes. */
static void put_holder(Proposal *proposal, const ObjectId *id, json_t *object, bool is_hidden,
                       const char *maker)
{
    AUTO_FREE char *key = xasprintf("%s/%s/%s", id->kind, id->namespace, id->name);
    const json_t *old = json_object_get(proposal->holders, key);
    if (old && (object ? json_equal(json_at(old, "object.data"), json_at(object, "data"))
                       : !json_at(old, "object")))
        return;
    json_object_set_new(proposal->holders, key,
                        json_pack("{sssO*so*}", "maker", maker, "object", object, "isHidden",
                                  is_hidden ? json_true() : NULL));
    AUTO_FREE char *prefix = xasprintf("Release/%s/", id->namespace);
    AUTO_FREE char *quoted = xasprintf("\"%s\"", id->name);
    const char *each;
    json_t *release;
    json_object_foreach (json_at(proposal->outlook, "objects"), each, release) {
        if (!str_starts(each, prefix) || !release_reads_values(release))
            continue;
        AUTO_FREE char *text = json_to_text(release);
        Release *reader = map_get(&proposal->controller->releases->objects, strchr(each, '/') + 1);
        /* A mutation's reference may be a template. */
        if (!reader->managed.deleting &&
            (str_contains(text, quoted) || json_at(release, "mutations")))
            prospect_of(proposal, reader)->is_due = true;
    }
}

/* Others get to read this object, and have to mask what it holds. */
static void pass_on_secrets(Proposal *proposal, const Prospect *prospect, const json_t *object)
{
    const Redactor *secrets = sync_secrets(prospect->release->runs.next);
    AUTO_FREE char *text = secrets->values.count ? json_to_text(object) : NULL;
    for (size_t i = 0; i < secrets->values.count; i++)
        if (str_contains(text, secrets->values.items[i]) &&
            !strlist_has(&proposal->secrets.values, secrets->values.items[i]))
            strlist_add(&proposal->secrets.values, secrets->values.items[i]);
}

static bool is_holder(const ObjectId *id)
{
    return object_id_is(id, "", "ConfigMap") || object_id_is(id, "", "Secret");
}

static void take_write(Proposal *proposal, const Prospect *prospect, json_t *object, bool is_hidden)
{
    const char *maker = prospect->release->managed.key;
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    AUTO_FREE ObjectId *id =
        object_id_new(group, json_text(object, "kind"), json_text(object, "metadata.namespace"),
                      json_text(object, "metadata.name"));
    Reconciler *kind = kind_of(proposal->controller, id);
    if (kind || object_id_is(id, "", "ConfigMap"))
        pass_on_secrets(proposal, prospect, object);
    if (is_holder(id))
        put_holder(proposal, id, object, is_hidden && !object_id_is(id, "", "Secret"), maker);
    if (!kind)
        return;
    AUTO_FREE char *key = xasprintf("%s/%s", id->namespace, id->name);
    Release *known = kind == proposal->controller->releases ? map_get(&kind->objects, key) : NULL;
    if (!is_hidden) {
        proposal_put(proposal, kind, object, maker);
    } else if (known) {
        prospect_note_edit(proposal, known, maker);
        prospect_of(proposal, known)->is_hidden = true;
    } else {
        outlook_assume(proposal->outlook,
                       "A %s of Release %s is not followed, as it is made from a Secret.", id->kind,
                       maker);
    }
}

void proposal_take_effects(Proposal *proposal, const Prospect *prospect)
{
    const Release *release = prospect->release;
    const Cluster *cluster = cluster_find(proposal->controller, release->spec.cluster.key);
    if (!prospect->steps || prospect->gate.answer != GATE_GO || (cluster && cluster->remote))
        return;
    const char *key;
    json_t *each;
    size_t i;
    json_object_foreach (prospect->written, key, each)
        take_write(proposal, prospect, each, json_object_get(prospect->derived, key));
    json_array_foreach (prospect->steps, i, each) {
        if (!str_eq(json_str(each, "action"), "prune"))
            continue;
        AUTO_FREE ObjectId *id = object_id_of_json(each);
        AUTO_FREE char *name = xasprintf("%s/%s", id->namespace, id->name);
        Reconciler *kind = kind_of(proposal->controller, id);
        if (kind && map_get(&kind->objects, name))
            proposal_delete(proposal, map_get(&kind->objects, name), release->managed.key);
        else if (is_holder(id))
            put_holder(proposal, id, NULL, false, release->managed.key);
    }
}
