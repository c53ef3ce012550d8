#include "control/release/dependency_search.h"

#include "control/runtime/tenants.h"
#include "kube/selector.h"

void dependency_search_clear(DependencySearch *search)
{
    free(search->visits);
    map_free(&search->seen);
    map_free(&search->waves);
}

char *release_namespace(const Release *release)
{
    return xstrndup(release->managed.key, strcspn(release->managed.key, "/"));
}

char *dependency_key(const Release *release, const json_t *entry)
{
    AUTO_FREE char *own = release_namespace(release);
    return xasprintf("%s/%s", str_or(json_str(entry, "namespace"), own), json_text(entry, "name"));
}

static void visit(DependencySearch *search, Visit next)
{
    if (search->count && next.release == search->visits[0].release && !search->cycle.release)
        search->cycle = next;
    if (!map_put(&search->seen, next.release->managed.key, search))
        *ARRAY_PUSH(search->visits, search->count) = next;
}

/* Whether that entry of its spec.dependsOn, whose dependency_key is key, stands for other. */
static bool means(const Release *release, const json_t *entry, const char *key,
                  const Release *other)
{
    const json_t *selector = json_at(entry, "selector");
    if (selector ? other == release || !str_starts(other->managed.key, key) ||
                       !str_eq(other->spec.cluster.key, release->spec.cluster.key) ||
                       !selector_matches(selector, other->spec.labels)
                 : !str_eq(other->managed.key, key))
        return false;
    AUTO_FREE char *namespace = release_namespace(release);
    return reference_is_allowed(&other->managed, namespace);
}

static void follow_entry(DependencySearch *search, size_t index, const json_t *entry)
{
    const Release *release = search->visits[index].release;
    AUTO_FREE char *key = dependency_key(release, entry);
    AUTO_FREE Managed **found = NULL;
    size_t count = 0;
    Release *named = map_get(&release->managed.reconciler->objects, key);
    if (named && means(release, entry, key, named))
        *ARRAY_PUSH(found, count) = &named->managed;
    if (json_at(entry, "selector"))
        MAP_EACH (&release->managed.reconciler->objects, slot)
            if (means(release, entry, key, slot->value))
                *ARRAY_PUSH(found, count) = slot->value;
    managed_sort(found, count); /* so that the same one is named each time */
    for (size_t i = 0; i < count; i++)
        visit(search, (Visit){(Release *)found[i], index, BY_DEPENDENCY});
    if (!count && !search->gap) {
        search->gap = entry;
        search->gap_at = index;
    }
}

static void follow_lower_waves(DependencySearch *search, size_t index)
{
    const Release *release = search->visits[index].release;
    const Release *done = map_get(&search->waves, release->spec.cluster.key);
    if (done && done->spec.wave.number >= release->spec.wave.number)
        return;
    map_put(&search->waves, release->spec.cluster.key, (Release *)release);
    MAP_EACH (&release->managed.reconciler->objects, slot) {
        const Release *other = slot->value;
        if (other->spec.wave.number < release->spec.wave.number &&
            peers_share_order(release, other))
            visit(search, (Visit){other, index, BY_WAVE});
    }
}

void dependency_search(DependencySearch *search, const Release *start, unsigned edges)
{
    visit(search, (Visit){.release = start});
    for (size_t i = 0; i < search->count; i++) {
        const Release *release = search->visits[i].release;
        for (size_t k = 0; k < json_array_size(release->spec.depends_on); k++)
            follow_entry(search, i, json_array_get(release->spec.depends_on, k));
        if (edges & BY_WAVE && releases_of(start)->ordered)
            follow_lower_waves(search, i);
        const Release *deployer =
            map_get(&start->managed.reconciler->objects, str_or(release->spec.deployer, ""));
        if (edges & BY_DEPLOYER && deployer)
            visit(search, (Visit){deployer, i, BY_DEPLOYER});
    }
}

bool release_depends_on(const Release *release, const Release *other)
{
    size_t i;
    const json_t *entry;
    json_array_foreach (release->spec.depends_on, i, entry) {
        AUTO_FREE char *key = dependency_key(release, entry);
        if (means(release, entry, key, other))
            return true;
    }
    return false;
}
