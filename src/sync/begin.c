/* The beginning of a run: the checks, the namespaces that it needs, and its entry in the record. */

#include "io/loop.h"
#include "sync/delete/remove.h"
#include "sync/run.h"
#include "sync/state/chart_watch.h"
#include "sync/write/apply.h"
#include "sync/write/preflight.h"

enum { MOST_PROBED = 8 };

static bool has_delete_hooks(const Sync *sync)
{
    for (size_t i = 0; i < sync->hook_count; i++)
        if (sync->hooks[i].rule.occasions[HOOK_PRE_DELETE] ||
            sync->hooks[i].rule.occasions[HOOK_POST_DELETE])
            return true;
    return false;
}

bool would_only_repair(const Sync *sync)
{
    const Run *last = &sync_record(sync)->run;
    return sync->policy.one_shot && sync->kind == RUN_SYNC && sync_matches_record(sync) &&
           (last->applied_at || last->repairs_only);
}

/* A stored render has that of the sync that first had it. */
static CommitNote commit_of(const Sync *sync)
{
    const json_t *made_at = sync->commit;
    if (made_at)
        return (CommitNote){xstrdup(json_str(made_at, "id")), xstrdup(json_str(made_at, "subject")),
                            xstrdup(json_str(made_at, "author")),
                            xstrdup(json_str(made_at, "url"))};
    for (size_t age = 0; age <= sync_record(sync)->history_count; age++) {
        const Run *run = record_run(sync_record(sync), age);
        if (digest_eq(&run->id, &sync->id) && str_eq(run->revision, sync->revision))
            return (CommitNote){xstrdup(run->commit.id), xstrdup(run->commit.subject),
                                xstrdup(run->commit.author), xstrdup(run->commit.url)};
    }
    return (CommitNote){0};
}

static void start_run(Sync *sync)
{
    Record *record = sync_record(sync);
    Millis now = clock_now();
    bool removal = sync->purpose == SYNC_REMOVE;
    Run run = {.id = sync->id,
               .kind = coming_kind(sync),
               .state = removal ? RUN_REMOVING : RUN_GOING,
               .revision = xstrdup(sync->revision),
               .commit = commit_of(sync),
               .assessed = sync->policy.health && !sync->policy.skip_final_health,
               .has_delete_hooks = removal ? record->run.has_delete_hooks : has_delete_hooks(sync),
               .repairs_only = would_only_repair(sync),
               .request = xstrdup(sync->policy.request),
               .requested_by = xstrdup(sync->policy.requested_by),
               .override = xstrdup(sync->policy.override),
               .approved_by = xstrdup(sync->policy.approved_by),
               .started_at = now,
               .tried_at = now,
               .wave_count = sync->wave_count};
    /* A removal takes its hooks from the last render, and an equal render need not be stored twice.
     */
    if (removal || (sync_matches_record(sync) && record->run.bundle_stored)) {
        run.bundle = record->run.bundle;
        run.inputs = record->run.inputs;
        run.masks_nothing = record->run.masks_nothing;
        run.masks_values = record->run.masks_values;
        run.bundle_stored = record->run.bundle_stored;
    }
    record->chart_revision = MAX(record->chart_revision, sync_chart_facts(sync).revision);
    str_assign(&record->cluster, sync->inventory->target->remote);
    if (run.override)
        sync_tell(sync, CHANGE_OVERRIDE, NULL, 0, run.override);
    hooks_claim_entries(sync);
    World world = sync_world(sync);
    plan_begin(record, run, &world, &sync->policy);
    sync->inventory->dirty = true;
    sync->restart = false;
    name_bundle(sync);
}

bool find_earlier_install(Sync *sync, bool *installed, Err *err)
{
    const Record *record = sync_record(sync);
    *installed = record->installed || sync_chart_facts(sync).upgrade;
    bool matters = false;
    for (size_t i = 0; i < sync->hook_count; i++)
        for (HookPoint point = 0; point < HOOK_POINTS; point++)
            matters |= !(sync->hooks[i].rule.occasions[point] & ON_INSTALL) !=
                       !(sync->hooks[i].rule.occasions[point] & ON_UPGRADE);
    size_t probed = 0;
    /* From the end, where the workloads are. */
    for (size_t i = sync->all.count; matters && !*installed && i-- > 0 && probed < MOST_PROBED;) {
        const Item *item = &sync->all.items[i];
        if (item->phase == PHASE_FOUNDATION || !item->track || record_find(record, item->id))
            continue;
        probed++;
        AUTO_JSON json_t *existing = NULL;
        if (!item_read(sync, item, ACCEPT_METADATA, &existing, err) &&
            err->status != HTTP_NOT_FOUND)
            return false;
        *installed =
            existing && object_keep(existing) == KEEP_NO && object_hook(existing) == HOOK_NONE;
    }
    return true;
}

/* Under a manager of its own, as several Releases may share a namespace that none of them owns. */
static bool set_namespace_metadata(Sync *sync, Err *err)
{
    if (!sync->namespace_metadata || sync->purpose != SYNC_APPLY)
        return true;
    AUTO_FREE ObjectId *id = object_id_new("", resource_namespaces.kind, "", sync->namespace);
    if (map_get(&sync->items_by_key, id->key))
        return true;
    AUTO_JSON json_t *body = json_pack("{s:s,s:s,s:o}", "apiVersion", "v1", "kind", id->kind,
                                       "metadata", json_deep_copy(sync->namespace_metadata));
    json_set_text(json_at(body, "metadata"), "name", id->name);
    AUTO_FREE char *path = resource_path(&resource_namespaces, NULL, id->name);
    AUTO_FREE char *manager = xasprintf("convoy-namespace-%s", sync->inventory->owner.hex);
    path_add_query(&path, "fieldManager", manager);
    path_add_query(&path, "force", "true");
    KubeRequest request = {.method = "PATCH",
                           .path = path,
                           .body = body,
                           .content_type = "application/apply-patch+yaml"};
    return kube_do(sync_kube(sync), &request, err) ||
           err_wrap(err, "spec.syncPolicy.namespaceMetadata");
}

static bool make_namespace(Sync *sync, const char *name, Err *err)
{
    AUTO_FREE ObjectId *id = object_id_new("", resource_namespaces.kind, "", name);
    Item *rendered = map_get(&sync->items_by_key, id->key);
    /* The one write that comes before its record, which needs this namespace to live in. */
    if (rendered) {
        entry_prepare(sync, rendered);
        return apply_item(sync, rendered, err);
    }
    AUTO_FREE char *path = resource_path(&resource_namespaces, NULL, NULL);
    AUTO_JSON json_t *body = json_pack("{s:{s:s}}", "metadata", "name", name);
    if (kube_do(sync_kube(sync), &(KubeRequest){.method = "POST", .path = path, .body = body}, err))
        sync_tell(sync, CHANGE_CREATED, id, sync->waves[0].rule.number,
                  "it is not part of the Release");
    else if (err->status != HTTP_CONFLICT)
        return err_wrap(err, "cannot create namespace %s", name);
    return true;
}

Gate rolled_back_gate(const Sync *sync)
{
    const Record *record = sync_record(sync);
    return gate_stop(
        REASON_ROLLED_BACK,
        "revision %s is deployed, and stays until there is a new one or a sync is asked for: %s",
        str_or(record->run.revision, ""), str_or(record->rejection, ""));
}

Gate begin_run(Sync *sync)
{
    if (sync->purpose == SYNC_APPLY && sync->kind == RUN_SYNC && !sync->restart &&
        digest_eq(&sync->id, &sync_record(sync)->rejected) && sync->all.count > 0)
        return rolled_back_gate(sync);
    AUTO_STRLIST StrList missing = {0};
    Gate gate = sync_permit(sync, ACT_BEGIN);
    if (gate.answer == GATE_GO)
        gate = check_before_begin(sync, &missing);
    Err err;
    if (gate.answer == GATE_GO && !find_earlier_install(sync, &sync_record(sync)->installed, &err))
        return sync_failed(sync, REASON_CLUSTER_ERROR, &err);
    /* A rollback goes as far as it can, and so does a repair. */
    if (gate.answer == GATE_GO && sync->purpose == SYNC_APPLY && sync->kind != RUN_ROLLBACK &&
        !would_only_repair(sync))
        gate = preflight(sync);
    for (size_t i = 0; i < missing.count && gate.answer == GATE_GO; i++) {
        if (!make_namespace(sync, missing.items[i], &err)) {
            sync->inventory->loaded = false; /* forget the entry that was not stored */
            gate = sync_failed(sync, REASON_APPLY_FAILED, &err);
        }
    }
    if (gate.answer == GATE_GO && !set_namespace_metadata(sync, &err))
        gate = sync_failed(sync, REASON_APPLY_FAILED, &err);
    if (gate.answer == GATE_GO)
        start_run(sync);
    return gate;
}

bool nothing_to_begin(Sync *sync)
{
    const Record *record = sync_record(sync);
    if (sync->kind != RUN_SYNC || !sync_matches_record(sync) || record->run.state != RUN_APPLIED ||
        check_ownership(sync, sync->all).answer != GATE_GO)
        return false;
    for (size_t i = 0; i < sync->all.count; i++) {
        const Item *item = &sync->all.items[i];
        const Entry *entry = record_find(record, item->id);
        if (item_state(sync, item) != STATE_SYNCED || (entry && entry->failed && !item_live(item)))
            return false;
    }
    return true;
}
