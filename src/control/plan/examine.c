/* What the commit does to one Release. */
#include "control/plan/proposal.h"

#include "control/plan/secrecy.h"
#include "control/release/context.h"
#include "control/release/foresee.h"

void prospect_clear(Prospect *prospect)
{
    pass_clear(&prospect->pass);
    json_decref(prospect->pass.object);
    prospect->pass = (Pass){0};
    json_decref(TAKE(prospect->steps));
    json_decref(TAKE(prospect->updates));
    json_decref(TAKE(prospect->written));
    json_decref(TAKE(prospect->derived));
    free(TAKE(prospect->note));
    prospect->is_touched = prospect->is_refused = prospect->is_unchecked = false;
    prospect->gate = gate_go();
}

/* The commit is not to blame for what keeps a plan from looking. */
static void end_with(Prospect *prospect, Gate gate)
{
    prospect->gate = gate;
    prospect->is_touched = true;
    prospect->is_unchecked =
        gate.answer != GATE_GO && reason_has(gate.reason, CUT_OFF | NO_CONTENT);
}

static Gate failure(const Err *err)
{
    return gate_stop(err->kind == ERR_INPUT ? REASON_INVALID : REASON_CLUSTER_ERROR, "%s",
                     err->text);
}

static bool open_on_cluster(Proposal *proposal, Prospect *prospect)
{
    Release *release = prospect->release;
    Cluster *cluster = cluster_find(proposal->controller, release->spec.cluster.key);
    Err err;
    if (cluster && !reach_cluster(proposal, cluster, &err)) {
        end_with(prospect, gate_wait(REASON_WAITING_FOR_CLUSTER, NEVER, "%s", err.text));
        return false;
    }
    if (cluster)
        release_open(release, prospect->pass.object, cluster->connection);
    return true;
}

static void prepare_deletion(Proposal *proposal, Prospect *prospect)
{
    Pass *pass = &prospect->pass;
    Release *release = prospect->release;
    prospect->is_touched = true;
    Err err;
    Gate gate;
    if (!open_on_cluster(proposal, prospect))
        return;
    AUTO_JSON json_t *lifecycle = NULL;
    if (!inventory_load(release->link.inventory, &err) ||
        !release_lifecycle(pass, HOOK_PRE_DELETE, &lifecycle, &err)) {
        end_with(prospect, failure(&err));
        return;
    }
    ReleasePhase phase = release_find_phase(pass, &gate);
    if (phase != RELEASE_DELETING) {
        end_with(prospect, gate);
        prospect->note = phase == RELEASE_ORPHANING ? xstrdup("its objects stay") : NULL;
        return;
    }
    lifecycle = lifecycle ?: json_object();
    pass->policy.skip_hooks = json_bool(pass->object, "spec.deletionPolicy.skipHooks", false);
    SyncHost host = release_host(release);
    release->runs.removal =
        sync_new_removal(release->link.inventory, lifecycle, &pass->policy, &host);
}

/* Whether the commit changes the versions that it is offered. */
static bool follow_updates(Proposal *proposal, Prospect *prospect)
{
    Release *release = prospect->release;
    bool is_new = reach_stream(
        proposal, update_stream_find(proposal->controller, release->updates.stream.reference.key));
    Gate end;
    prospect->updates = release_updates_foresee(&prospect->pass, proposal->proposed->at, &end);
    if (is_new && end.answer != GATE_GO)
        prospect->note = xstrdup(end.message);
    if (json_array_size(prospect->updates) == 0)
        json_decref(TAKE(prospect->updates));
    return is_new && prospect->updates;
}

static void note_holder(Prospect *prospect)
{
    const char *maker = json_str(prospect->supposed.used, "maker");
    if (maker && !str_eq(maker, prospect->release->managed.key) && !prospect->maker)
        prospect->maker = xstrdup(maker);
    prospect->is_edited |= maker != NULL;
}

static bool mark_file_source(void *found, const json_t *ref UNUSED, Err *err UNUSED)
{
    *(bool *)found = true;
    return true;
}

static bool has_applied(const Pass *pass, const Listing *listing)
{
    CLEANUP(revision_free) Revision revision = {0};
    return listing_resolve(listing, release_selector(pass->release, pass->object), &revision,
                           &(Err){0}) &&
           str_eq(json_str(json_condition(pass->object, "Applied"), "status"), "True") &&
           str_eq(json_str(pass->object, "status.appliedRevision"), revision.label);
}

/* It may differ from what is deployed because of an earlier commit, which still waits. */
static bool is_spared(const Proposal *proposal, Prospect *prospect)
{
    Pass *pass = &prospect->pass;
    const Listing *now = prospect->release->spec.source_kind == &git_source
                             ? map_get(&proposal->listings, prospect->release->spec.source.key)
                             : NULL;
    bool reads_more = false;
    idle_each_file_source(pass, mark_file_source, &reads_more, &(Err){0});
    return !prospect->is_edited && !reads_more &&
           (!now || (!has_applied(pass, now) && release_reads_the_same_in(pass, now)));
}

static void render(Proposal *proposal, Prospect *prospect)
{
    Pass *pass = &prospect->pass;
    Gate gate = release_foresee(pass, &prospect->read_secrets);
    note_holder(prospect);
    const json_t *applied = json_condition(pass->object, "Applied");
    bool fails_already = gate.answer != GATE_GO && !prospect->is_edited &&
                         str_eq(json_str(applied, "message"), gate.message);
    if (fails_already || is_spared(proposal, prospect))
        return;
    bool lacks_kind = prospect->release->render.timing == RENDER_LACKS_KIND;
    if (gate.answer != GATE_GO && prospect->read_secrets) {
        Gate twin;
        json_decref(release_render_twin(pass, &twin));
        message_format(gate.message, "%s", twin.answer == GATE_GO ? WITHHELD : twin.message);
    }
    end_with(prospect, gate);
    prospect->is_unchecked |=
        gate.answer != GATE_GO && (lacks_kind || json_at(prospect->supposed.used, "isHidden"));
}

/* False if there is nothing more to find out. */
static bool may_render(Prospect *prospect)
{
    Pass *pass = &prospect->pass;
    Gate gate;
    release_find_phase(pass, &gate);
    if (gate.answer != GATE_STOP && json_at(pass->object, "pin")) {
        prospect->note = xstrdup("it is pinned");
        return false;
    }
    /* A Cluster that is not connected yet is no hindrance. */
    if (gate.answer != GATE_STOP)
        gate = release_updates_place(prospect->release, pass->object);
    if (gate.answer == GATE_WAIT || (gate.answer == GATE_STOP && prospect->is_edited))
        end_with(prospect, gate);
    return gate.answer == GATE_GO;
}

/* Unlike a source that does not answer here, this would stop the controller too. */
static bool lacks_source(Prospect *prospect)
{
    Release *release = prospect->release;
    const Source *source = release_source(release);
    CLEANUP(revision_free) Revision revision = {0};
    Err err = {.text = "it does not exist"};
    if (source &&
        (!source->listing || source->failure ||
         listing_resolve(source->listing, release_selector(release, prospect->pass.object),
                         &revision, &err)))
        return false;
    prospect->is_touched = true;
    prospect->gate =
        gate_stop(REASON_SOURCE_FAILED, "%s %s: %s", release->spec.source_kind->resource.kind,
                  release->spec.source.key, err.text);
    return true;
}

void prospect_render(Proposal *proposal, Prospect *prospect)
{
    Release *release = prospect->release;
    Controller *controller = proposal->controller;
    release_close(release);
    prospect_clear(prospect);
    prospect->supposed = (Supposed){proposal->holders, .secrets = &proposal->secrets};
    Pass *pass = &prospect->pass;
    *pass = (Pass){release, managed_object(&release->managed), .supposed = &prospect->supposed};
    Err invalid, err;
    bool is_valid = pass_read_settings(pass, controller, &invalid);
    release_open(release, pass->object, own_connection(controller));
    sync_request_end(&release->state, release->spec.sync_request);
    if (prospect->goes) {
        prepare_deletion(proposal, prospect);
        return;
    }
    if (prospect->is_hidden || (!is_valid && prospect->is_edited)) {
        end_with(prospect,
                 gate_stop(REASON_INVALID, "%s", prospect->is_hidden ? WITHHELD : invalid.text));
        prospect->is_unchecked = prospect->is_hidden;
        return;
    }
    if (!is_valid || !may_render(prospect))
        return;
    prospect->is_edited |= follow_updates(proposal, prospect);
    if (!reach_sources_of(proposal, pass, &err)) {
        end_with(prospect, failure(&err));
        return;
    }
    /* An edit may change what is pruned, and leave the render as it is. */
    if (!prospect->is_edited && release_is_as_deployed(pass))
        return;
    if (prospect->is_edited && lacks_source(prospect))
        return;
    if (!open_on_cluster(proposal, prospect))
        return;
    Gate gate;
    release_find_phase(pass, &gate);
    if (gate.answer == GATE_GO)
        render(proposal, prospect);
    else
        end_with(prospect, gate);
}

static bool changes_anything(const json_t *steps)
{
    size_t i;
    const json_t *step;
    json_array_foreach (steps, i, step)
        if (!str_eq(json_str(step, "action"), "unchanged") &&
            !str_eq(json_str(step, "action"), "keep"))
            return true;
    return false;
}

static void hide_secrets(Prospect *prospect, Sync *sync)
{
    if (prospect->read_secrets && !prospect->goes) {
        Gate unused;
        AUTO_JSON json_t *real = sync_manifests(sync);
        AUTO_JSON json_t *twin = release_render_twin(&prospect->pass, &unused);
        Secrecy secrecy = {sync_secrets(sync), real, twin};
        if (!steps_hide_derived(prospect->steps, &secrecy, &prospect->gate, prospect->derived))
            str_assign(&prospect->note, "its new names and values are not shown, as too many are "
                                        "made from Secrets");
    }
    steps_mask_names(prospect->steps, sync_secrets(sync));
    redactor_apply(sync_secrets(sync), prospect->gate.message);
}

void prospect_preview(Prospect *prospect)
{
    const Runs *runs = &prospect->release->runs;
    Sync *sync = runs->removal ?: runs->next;
    if (!sync || !prospect->is_touched)
        return;
    json_decref(TAKE(prospect->steps));
    json_decref(prospect->written);
    json_decref(prospect->derived);
    prospect->written = json_object();
    prospect->derived = json_object();
    Gate gate;
    Err err;
    /* The controller would not sync it, so drift is none of the commit's doing. */
    if (!runs->removal && inventory_load(prospect->release->link.inventory, &err) &&
        sync_is_recorded(sync) && !prospect->is_edited) {
        prospect->is_touched = false;
        return;
    }
    prospect->steps = sync_preview_writes(sync, prospect->written, &gate, &err);
    end_with(prospect, prospect->steps ? gate : failure(&err));
    prospect->is_refused = prospect->steps && gate.answer != GATE_GO && !prospect->is_unchecked;
    if (prospect->gate.answer == GATE_GO && !prospect->is_new && !prospect->goes &&
        sync_is_recorded(sync) && !json_find(prospect->steps, "action", "prune")) {
        prospect->is_touched = false;
        json_decref(TAKE(prospect->steps));
    } else if (prospect->gate.answer != GATE_GO || changes_anything(prospect->steps))
        hide_secrets(prospect, sync);
    else
        steps_mask_names(prospect->steps, sync_secrets(sync));
}

/* The Namespaces that convoy makes and the CRDs of charts may be shared. */
static bool creates_for_itself(const json_t *step)
{
    const char *kind = json_text(step, "kind");
    return str_eq(json_str(step, "action"), "create") && !str_eq(kind, "Namespace") &&
           !str_eq(kind, "CustomResourceDefinition") &&
           !str_contains(json_str(step, "object"), "***");
}

void proposal_find_clashes(const Proposal *proposal)
{
    AUTO_STRLIST StrList keys = map_keys(&proposal->prospects);
    AUTO_MAP Map creators = {0};
    strlist_sort(&keys);
    for (size_t i = 0, k; i < keys.count; i++) {
        Prospect *prospect = map_get(&proposal->prospects, keys.items[i]);
        const char *cluster_key = prospect->release->spec.cluster.key;
        const Cluster *cluster = cluster_find(proposal->controller, str_or(cluster_key, ""));
        const json_t *step;
        json_array_foreach (prospect->steps, k, step) {
            if (prospect->gate.answer != GATE_GO || !creates_for_itself(step))
                continue;
            AUTO_FREE ObjectId *id = object_id_of_json(step);
            AUTO_FREE char *placed =
                xasprintf("%s %s", cluster && cluster->remote ? cluster_key : "", id->key);
            const char *other = map_put(&creators, placed, keys.items[i]);
            if (!other)
                continue;
            prospect->gate = gate_stop(REASON_OWNED_ELSEWHERE,
                                       "Release %s would create %s too; the later one is stopped",
                                       other, json_text(step, "object"));
            prospect->is_refused = true;
        }
    }
}
