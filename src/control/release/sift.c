/* Before a source tells of a new commit, this finds the Releases that read nothing of what it has
 * changed. Those are never out of date, so they render nothing and hold nobody up. */
#include "control/release/release.h"

#include "io/loop.h"

enum { RELEASES_BETWEEN_PAUSES = 500 };

/* What a selector leads to. */
typedef struct {
    Revision revision;
    Checkout *checkout;
    bool resolves, was_fetched;
} Choice;

typedef struct {
    const Remote *remote;
    const Listing *listing;
    SourceCache *cache;
    uint64_t number;
    Map choices; /* by the selector's text */
} Sift;

static void choice_free(Choice *choice)
{
    checkout_release(choice->checkout);
    revision_free(&choice->revision);
    free(choice);
}

static Choice *choose(Sift *sift, const char *selector)
{
    Choice *choice = map_get(&sift->choices, selector);
    if (choice)
        return choice;
    choice = NEW(Choice);
    map_put(&sift->choices, selector, choice);
    Err met_again_by_the_release;
    AUTO_JSON json_t *parsed = json_loads(selector, 0, NULL);
    choice->resolves =
        listing_resolve(sift->listing, parsed, &choice->revision, &met_again_by_the_release);
    return choice;
}

static bool is_settled(const Release *release)
{
    return release && basis_is_current(release) && !release->managed.foreign &&
           !release->managed.deleting && release_newest(release) && !release->render.failure &&
           !release->freshness.is_reading && !release_is_out_of_date(release);
}

static bool gives_the_same(Sift *sift, Choice *choice, const Basis *basis)
{
    if (!choice->resolves || str_eq(choice->revision.id, basis->id))
        return choice->resolves;
    /* The Release may go while this waits. */
    size_t len = basis->reads_len;
    AUTO_FREE char *reads = memcpy(xcalloc(len + 1, 1), basis->reads, len);
    Err met_again_by_the_release;
    if (!choice->was_fetched)
        choice->checkout = source_checkout(sift->cache, sift->remote, &choice->revision,
                                           &met_again_by_the_release);
    choice->was_fetched = true;
    return choice->checkout && checkout_has_reads(choice->checkout, reads, len);
}

static void sift_release(Sift *sift, const Map *releases, const char *key)
{
    const Release *release = map_get(releases, key);
    if (!is_settled(release))
        return;
    Digest inputs = release->basis->inputs;
    Choice *choice = choose(sift, release->basis->selector);
    if (!gives_the_same(sift, choice, release->basis))
        return;
    release = map_get(releases, key);
    if (!is_settled(release) || !digest_eq(&inputs, &release->basis->inputs))
        return;
    Basis *basis = release->basis;
    basis->is_ahead |= !str_eq(choice->revision.label, release->render.revision);
    basis->sift = sift->number;
    str_assign(&basis->id, choice->revision.id);
    str_assign(&basis->label, choice->revision.label);
}

void releases_sift(Source *source, const Remote *remote, const Listing *listing)
{
    const Controller *controller = source->managed.controller;
    Sift sift = {remote, listing, controller->cache, .number = source->sifts};
    AUTO_STRLIST StrList keys = {0};
    REFERRERS_EACH (&source->managed, user)
        if (user->from->reconciler == controller->releases)
            strlist_add(&keys, user->from->key);
    Err cancelled;
    for (size_t i = 0; i < keys.count && !task_cancelled(); i++)
        if ((i + 1) % RELEASES_BETWEEN_PAUSES || loop_let_others_run(&cancelled))
            sift_release(&sift, &controller->releases->objects, keys.items[i]);
    MAP_FREE_VALUES(&sift.choices, choice_free);
}

bool release_is_left_alone(Release *release, const Source *source)
{
    if (!source->tells_of_sifted || !is_settled(release) || release->basis->sift != source->sifts)
        return false;
    /* As after any commit, its values and lookups are read again. */
    release->render.due = release->render.due == NEVER ? NEVER : 0;
    return true;
}
