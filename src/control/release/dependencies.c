#include "control/release/dependencies.h"

#include "api/names.h"
#include "control/release/dependency_search.h"
#include "control/runtime/tenants.h"
#include "kube/selector.h"

void dependency_view_clear(DependencyView *view)
{
    strlist_free(&view->path);
    free(view->absent);
}

static const Map *all_releases(const Release *release)
{
    return &release->managed.reconciler->objects;
}

static void wake_awaiting(Release *release, const char *key)
{
    json_t *awaited = releases_of(release)->awaited, *unused;
    const char *waiter;
    json_object_foreach (json_object_get(awaited, key), waiter, unused)
        if (map_get(all_releases(release), waiter))
            managed_wake(map_get(all_releases(release), waiter));
    json_object_del(awaited, key);
}

void dependencies_read(Release *release, const json_t *object)
{
    ReleaseSpec *spec = &release->spec;
    releases_of(release)->dependents -= spec->depends_on != NULL;
    json_decref(spec->depends_on);
    json_decref(spec->labels);
    spec->depends_on = json_incref(json_at(object, "spec.dependsOn"));
    spec->labels = json_incref(json_at(object, "metadata.labels"));
    str_assign(&spec->deployer, json_annotation(object, ANNOTATION_RELEASE));
    releases_of(release)->dependents += spec->depends_on != NULL;
    AUTO_FREE char *namespace = dependency_key(release, NULL);
    wake_awaiting(release, release->managed.key);
    wake_awaiting(release, namespace);
}

/* Notes the way from the start to that visit. Gives the last visit on it that the start may know
 * of: what another tenant's Release depends on is its own business. */
static size_t note_path(const DependencySearch *search, size_t index, DependencyView *view)
{
    size_t known = index;
    for (; index; index = search->visits[index].from) {
        strlist_add(&view->path, search->visits[index].release->managed.key);
        if (!peers_same_tenant(search->visits[0].release, search->visits[index].release))
            known = index;
    }
    return known;
}

static void prepend_step(char text[MESSAGE_SIZE], const Visit *step)
{
    message_format(text, " -> %s%s%s", step->release->managed.key,
                   step->edge == BY_WAVE ? " (a lower cluster wave)" : "", text);
}

static bool find_cycle(const Release *release, DependencyView *view)
{
    CLEANUP(dependency_search_clear) DependencySearch search = {0};
    dependency_search(&search, release, BY_DEPENDENCY | BY_WAVE);
    if (!search.cycle.release)
        return false;
    char *text = view->dependency.detail;
    size_t known = note_path(&search, search.cycle.from, view);
    prepend_step(text, &search.cycle);
    if (known != search.cycle.from)
        message_format(text, " -> ...%s", text);
    for (size_t i = known; i; i = search.visits[i].from)
        prepend_step(text, &search.visits[i]);
    message_format(text, "%s%s", release->managed.key, text);
    view->dependency.state = DEPENDENCY_CYCLE;
    return true;
}

/* A pin and an update graph take a Release off the revision that its source offers. */
static bool follows_same_revisions(const Release *release, const Release *other,
                                   const json_t *theirs)
{
    if (release->spec.source_kind != other->spec.source_kind ||
        !str_eq(release->spec.source.key, other->spec.source.key))
        return false;
    AUTO_JSON json_t *ours = managed_object(&release->managed);
    const char *path = release->spec.source_kind->selector_path;
    return !json_at(theirs, "pin") && !json_at(theirs, "spec.updates") &&
           !json_at(ours, "spec.updates") &&
           (json_at(ours, path) ? json_equal(json_at(ours, path), json_at(theirs, path))
                                : !json_at(theirs, path));
}

/* Another replica reads the source at its own time, and tells of its Releases in their status. */
static bool is_ready_elsewhere(const Release *release, const Release *other,
                               char trouble[MESSAGE_SIZE])
{
    AUTO_JSON json_t *object = managed_object(&other->managed);
    const json_t *ready = json_condition(object, "Ready");
    const char *applied = json_text(object, "status.appliedRevision");
    if (!ready || json_int(object, "status.observedGeneration", 0) != other->spec.generation)
        return false;
    if (!str_eq(json_str(ready, "status"), "True")) {
        message_format(trouble, "%s", json_text(ready, "message"));
        return false;
    }
    if (str_eq(applied, release->render.revision) ||
        !follows_same_revisions(release, other, object))
        return true;
    message_format(trouble, "it is at revision %s, and not at %s", applied,
                   str_or(release->render.revision, ""));
    return false;
}

/* One commit may make a Fleet edit both Releases, and it writes them in any order. */
static bool awaits_edit(const Release *release, const Release *other)
{
    if (!other->spec.fleet_key || !str_eq(other->spec.fleet_key, release->spec.fleet_key))
        return false;
    ReleaseFacts facts = {0};
    releases_of(other)->fleets.observe(other, &facts);
    return !facts.fleet.planned;
}

static bool is_ready(const Release *release, const Release *other, char trouble[MESSAGE_SIZE])
{
    const Summary *summary = &other->summary;
    message_format(trouble, "it %s",
                   other->managed.deleting ? "is being deleted" : "has not been looked at yet");
    if (other->managed.deleting)
        return false;
    if (other->managed.foreign)
        return is_ready_elsewhere(release, other, trouble);
    if (release_is_out_of_date(other) || awaits_edit(release, other))
        return false;
    if (summary->trouble)
        message_format(trouble, "%s", summary->trouble);
    return summary->applied && (summary->healthy || !summary->assessed);
}

static void note_unready(const DependencySearch *search, size_t index, DependencyView *view)
{
    const Visit *known = &search->visits[note_path(search, index, view)];
    DependencyFacts *out = &view->dependency;
    out->state = DEPENDENCY_NOT_READY;
    out->key = known->release->managed.key;
    out->through = known->from ? search->visits[known->from].release->managed.key : NULL;
    if (!peers_same_tenant(search->visits[0].release, known->release))
        message_format(out->detail, "its status, or that of its dependencies, says why");
}

static void note_gap(const DependencySearch *search, DependencyView *view)
{
    const Release *owner = search->visits[search->gap_at].release;
    DependencyFacts *out = &view->dependency;
    view->absent = dependency_key(owner, search->gap);
    note_unready(search, search->gap_at, view);
    if (out->key != owner->managed.key || !peers_same_tenant(search->visits[0].release, owner))
        return;
    const json_t *selector = json_at(search->gap, "selector");
    AUTO_FREE char *namespace = release_namespace(owner);
    AUTO_FREE char *labels = selector_to_text(selector);
    message_format(out->detail, "%s* with the labels \"%s\"", view->absent, labels);
    out->key = view->absent;
    out->through = search->gap_at ? owner->managed.key : NULL;
    out->state = selector ? DEPENDENCY_UNSELECTED
                 : reference_may_be_used(owner->managed.controller, view->absent, NULL, namespace)
                     ? DEPENDENCY_MISSING
                     : DEPENDENCY_HIDDEN;
}

/* A dependency that a commit leaves as it is stays Ready, so its own dependencies count too. */
static void find_unready(const Release *release, DependencyView *view)
{
    CLEANUP(dependency_search_clear) DependencySearch search = {0};
    dependency_search(&search, release, BY_DEPENDENCY);
    for (size_t i = 0; i < search.count; i++) {
        if (i && !is_ready(release, search.visits[i].release, view->dependency.detail)) {
            note_unready(&search, i, view);
            return;
        }
        if (search.gap && search.gap_at == i) {
            note_gap(&search, view);
            return;
        }
    }
}

/* One whose own deletion waits for this Release, by whatever way, cannot go first. */
static void find_dependent(const Release *release, ReleaseFacts *facts)
{
    CLEANUP(dependency_search_clear) DependencySearch later = {0};
    dependency_search(&later, release, BY_DEPENDENCY | BY_WAVE | BY_DEPLOYER);
    MAP_EACH (all_releases(release), slot) {
        const Release *other = slot->value;
        if (facts->dependent_deleting || other->summary.removed ||
            !release_depends_on(other, release) || map_get(&later.seen, slot->key))
            continue;
        facts->dependent = other->managed.key;
        facts->dependent_deleting = other->managed.deleting;
    }
}

void dependencies_observe(const Release *release, ReleaseFacts *facts, DependencyView *view)
{
    if (facts->move == MOVE_DELETE && releases_of(release)->dependents)
        find_dependent(release, facts);
    if (!(facts->move & (MOVE_SYNC | MOVE_RENDER)) || !release->spec.depends_on)
        return;
    if (!find_cycle(release, view))
        find_unready(release, view);
    facts->dependency = &view->dependency;
}

void dependencies_subscribe(const Release *release, const DependencyView *view)
{
    for (size_t i = 0; i < view->path.count; i++)
        summary_follow(map_get(all_releases(release), view->path.items[i]), release);
    if (!view->absent)
        return;
    Releases *shared = releases_of(release);
    shared->awaited = shared->awaited ?: json_object();
    if (!json_object_get(shared->awaited, view->absent))
        json_object_set_new(shared->awaited, view->absent, json_object());
    json_object_set_new(json_object_get(shared->awaited, view->absent), release->managed.key,
                        json_true());
}
