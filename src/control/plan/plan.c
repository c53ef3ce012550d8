/* A sync may edit other Releases, Fleets and sources, and the values of others. So the Releases are
 * examined in rounds, those that deploy others first, until none is due. */
#include "control/plan/proposal.h"

#include "api/names.h"
#include "control/fleet/fleet.h"
#include "control/runtime/tenants.h"
#include "source/files/program.h"

enum { MOST_ROUNDS = 200, AT_ONCE = 24, MOST_DEPLOYERS = 64 };

char *key_with_kind(const Managed *managed)
{
    return xasprintf("%s/%s", managed->reconciler->ops->resource->kind, managed->key);
}

Prospect *prospect_of(Proposal *proposal, Release *release)
{
    Prospect *prospect = map_get(&proposal->prospects, release->managed.key);
    if (!prospect) {
        prospect = NEW(Prospect);
        prospect->gate = gate_go();
        map_put(&proposal->prospects, release->managed.key, prospect);
    }
    prospect->release = release;
    return prospect;
}

void prospect_note_edit(Proposal *proposal, Release *release, const char *maker)
{
    Prospect *prospect = prospect_of(proposal, release);
    prospect->is_due = prospect->is_edited = true;
    if (maker && !str_eq(maker, release->managed.key))
        str_assign(&prospect->maker, maker);
}

void proposal_note_problem(const Proposal *proposal, const Managed *managed, const Gate *gate)
{
    const char *slash = strchr(managed->key, '/');
    AUTO_FREE char *message = redactor_mask(&proposal->secrets, gate->message);
    AUTO_JSON json_t *problem =
        json_pack("{ssss%ssssss}", "kind", managed->reconciler->ops->resource->kind, "namespace",
                  managed->key, (size_t)(slash - managed->key), "name", slash + 1, "reason",
                  gate->reason, "message", message);
    json_t *problems = json_at(proposal->outlook, "problems");
    if (!json_equal(json_find(problems, "message", message), problem))
        json_array_append(problems, problem);
}

typedef struct {
    Proposal *proposal;
    Reconciler *kind;
} Loading;

static bool take_listed(void *context, json_t *object)
{
    const Loading *loading = context;
    Proposal *proposal = loading->proposal;
    /* A webhook's secret is none of a plan's business. */
    json_object_del(json_at(object, "spec"), "webhook");
    tenancy_learn(proposal->controller, object);
    const Managed *managed = reconciler_take(loading->kind, object);
    outlook_add_object(proposal->outlook, object);
    AUTO_FREE char *key = key_with_kind(managed);
    if (json_at(object, "spec.url"))
        json_object_set(proposal->live, key, json_at(object, "spec"));
    return true;
}

static bool load_kind(void *context, size_t index, Err *err)
{
    Proposal *proposal = context;
    Reconciler *kind = SLIST_FIRST(&proposal->controller->kinds);
    while (index--)
        kind = SLIST_NEXT(kind, link);
    /* The fetch runs while the Releases are still being listed. */
    bool fetches = kind == proposal->controller->git_repositories && proposal->proposed->source;
    return list_widely(kind->kube, kind->ops->resource, proposal->proposed->namespace, take_listed,
                       &(Loading){proposal, kind}, proposal->outlook, err) &&
           (!fetches || proposal_fetch_commit(proposal, err));
}

bool proposal_load(Proposal *proposal, Kube *kube, const Proposed *proposed, Err *err)
{
    *proposal = (Proposal){idle_controller_new(kube, proposed->allow_file_sources, err),
                           proposed,
                           outlook_new(),
                           .due_fleets = json_object(),
                           .live = json_object(),
                           .holders = json_object(),
                           .new_graphs = json_object(),
                           .barred = json_object()};
    if (!proposal->controller)
        return false;
    proposal->controller->trusts_kubeconfigs = proposed->trust_kubeconfigs;
    size_t count = 0;
    KINDS_EACH (proposal->controller, kind)
        count++;
    return task_each(count, count, load_kind, proposal, err);
}

static int depth_of(const Release *release)
{
    const Map *all = &release->managed.reconciler->objects;
    int depth = 0;
    for (const Release *above; depth < MOST_DEPLOYERS; depth++, release = above)
        if (!(above = map_get(all, str_or(release->spec.deployer, ""))) || above == release)
            break;
    return depth;
}

enum { RANK_OF_FLEETS = MOST_DEPLOYERS + 1, RANK_OF_OTHERS, RANK_OF_DELETIONS, NO_RANK };

/* deployers has the keys of the Releases that have deployed any of convoy's objects. */
static int rank_of(const Prospect *prospect, const Map *deployers)
{
    const Release *release = prospect->release;
    if (!prospect->is_due || prospect->goes)
        return prospect->is_due ? RANK_OF_DELETIONS : NO_RANK;
    return release->spec.follows_nested || map_get(deployers, release->managed.key)
               ? depth_of(release)
               : RANK_OF_OTHERS;
}

static void find_deployers(const Controller *controller, Map *out)
{
    KINDS_EACH (controller, kind) {
        MAP_EACH (&kind->objects, slot) {
            AUTO_JSON json_t *object =
                kind == controller->releases ? NULL : managed_object(slot->value);
            const char *deployer = object ? json_annotation(object, ANNOTATION_RELEASE)
                                          : ((const Release *)slot->value)->spec.deployer;
            if (deployer)
                map_put(out, deployer, out);
        }
    }
}

typedef struct {
    Proposal *proposal;
    Prospect **prospects;
    size_t count;
} Round;

static bool render_one(void *context, size_t index, Err *err)
{
    const Round *round = context;
    prospect_render(round->proposal, round->prospects[index]);
    return !task_cancelled() || err_cancelled(err);
}

static bool preview_one(void *context, size_t index, Err *err)
{
    prospect_preview(((const Round *)context)->prospects[index]);
    return !task_cancelled() || err_cancelled(err);
}

static void expand_fleets(Proposal *proposal)
{
    AUTO_JSON json_t *due = proposal->due_fleets;
    proposal->due_fleets = json_object();
    const char *key;
    json_t *maker;
    json_object_foreach (due, key, maker)
        proposal_expand_fleet(proposal, key, json_string_value(maker));
}

/* *rank is that of those that it has examined. */
static bool run_round(Proposal *proposal, const Map *deployers, int *rank, Err *err)
{
    AUTO_STRLIST StrList keys = map_keys(&proposal->prospects);
    *rank = json_object_size(proposal->due_fleets) ? RANK_OF_FLEETS : NO_RANK;
    for (size_t i = 0; i < keys.count; i++)
        *rank = MIN(*rank, rank_of(map_get(&proposal->prospects, keys.items[i]), deployers));
    if (*rank == RANK_OF_FLEETS)
        expand_fleets(proposal);
    AUTO_FREE Prospect **due = NULL;
    size_t count = 0;
    for (size_t i = 0; i < keys.count && *rank != NO_RANK; i++) {
        Prospect *prospect = map_get(&proposal->prospects, keys.items[i]);
        if (rank_of(prospect, deployers) != *rank)
            continue;
        prospect->is_due = false;
        *ARRAY_PUSH(due, count) = prospect;
    }
    Round round = {proposal, due, count};
    if (!task_each(count, AT_ONCE, render_one, &round, err) ||
        !task_each(count, AT_ONCE, preview_one, &round, err))
        return false;
    for (size_t i = 0; i < count; i++)
        proposal_take_effects(proposal, due[i]);
    return true;
}

/* An object may have moved to or from a Release of a later round. */
static bool preview_handovers(Proposal *proposal, Err *err)
{
    AUTO_FREE Prospect **again = NULL;
    size_t count = 0;
    MAP_EACH (&proposal->prospects, slot) {
        Prospect *prospect = slot->value;
        if (str_eq(prospect->gate.reason, REASON_OWNED_ELSEWHERE) ||
            (!prospect->goes && json_find(prospect->steps, "action", "prune")))
            *ARRAY_PUSH(again, count) = prospect;
    }
    return task_each(count, AT_ONCE, preview_one, &(Round){proposal, again, count}, err);
}

static bool examine_all(Proposal *proposal, Err *err)
{
    AUTO_MAP Map deployers = {0};
    find_deployers(proposal->controller, &deployers);
    int rounds = 0;
    for (int rank = 0, count = 0; rank != NO_RANK; count++) {
        if (count == MOST_ROUNDS)
            return err_input(err, "the Releases still change each other after %d rounds", count);
        if (!run_round(proposal, &deployers, &rank, err))
            return false;
        rounds += rank != NO_RANK && rank != RANK_OF_FLEETS;
    }
    return rounds < 2 || preview_handovers(proposal, err);
}

static json_t *entry_of(const Prospect *prospect)
{
    const Release *release = prospect->release;
    const char *change = prospect->goes          ? "delete"
                         : !prospect->is_touched ? "none"
                         : prospect->is_new      ? "create"
                                                 : "update";
    json_t *entry = json_pack("{sssbsO*sO*}", "change", change, "checked", !prospect->is_unchecked,
                              "steps", prospect->steps, "updates", prospect->updates);
    json_set_text(entry, "note", prospect->note);
    if (!prospect->is_touched)
        return entry;
    if (prospect->gate.answer != GATE_GO) {
        json_set_text(entry, "reason", prospect->gate.reason);
        json_set_text(entry, "message", prospect->gate.message);
    }
    if (prospect->is_refused)
        json_object_set_new(entry, "isRefused", json_true());
    json_set_text(entry, "revision", prospect->goes ? NULL : release->render.revision);
    json_set_text(entry, "maker", prospect->maker);
    if (release->runs.next)
        json_object_set(entry, "schedule",
                        (json_t *)sync_schedule(release->runs.next) ?: json_null());
    return entry;
}

static void prospect_free(Prospect *prospect)
{
    prospect_clear(prospect);
    free(prospect->maker);
    free(prospect);
}

void proposal_clear(Proposal *proposal)
{
    if (proposal->controller)
        idle_controller_free(proposal->controller);
    MAP_FREE_VALUES(&proposal->prospects, prospect_free);
    MAP_FREE_VALUES(&proposal->listings, listing_unref);
    MAP_FREE_VALUES(&proposal->locks, free);
    json_t *const owned[] = {proposal->outlook, proposal->due_fleets, proposal->live,
                             proposal->holders, proposal->new_graphs, proposal->barred};
    for (size_t i = 0; i < COUNT(owned); i++)
        json_decref(owned[i]);
    redactor_free(&proposal->secrets);
    revision_free(&proposal->revision);
    free(proposal->url);
    free(proposal->branch);
}

json_t *outlook_of_proposal(Kube *kube, const Proposed *proposed, Err *err)
{
    CLEANUP(proposal_clear) Proposal proposal = {0};
    if (!proposal_load(&proposal, kube, proposed, err) || !proposal_place_commit(&proposal, err) ||
        !examine_all(&proposal, err) || !proposal_review_present(&proposal, kube, err) ||
        !programs_were_found(err))
        return NULL;
    proposal_find_clashes(&proposal);
    MAP_EACH (&proposal.prospects, slot)
        json_object_set_new(json_at(proposal.outlook, "entries"), slot->key, entry_of(slot->value));
    json_set_text(proposal.outlook, "revision", proposal.revision.label);
    json_set_text(proposal.outlook, "into", proposal.branch);
    return TAKE(proposal.outlook);
}
