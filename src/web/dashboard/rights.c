#include "web/dashboard/rights.h"

#include "io/loop.h"
#include "kube/access.h"
#include "web/dashboard/excerpts.h"

#include <stdio.h>

#define TRUSTED_FOR (20 * SECOND)
enum { REVIEWS_AT_ONCE = 16, LONGEST_SCOPE = 128 };

static char allowed, denied;

static bool allows_kind(const Map *verdicts, const char *key)
{
    char scope[LONGEST_SCOPE];
    snprintf(scope, sizeof scope, "%.*s//", (int)strcspn(key, "/"), key);
    return map_get(verdicts, scope) == &allowed;
}

typedef struct {
    Kube *kube;
    Map *verdicts;
    const StrList *scopes;
    bool has_failed;
} Review;

static bool review(void *context, size_t index, Err *err)
{
    Review *asked = context;
    const char *scope = asked->scopes->items[index];
    if (asked->has_failed || map_get(asked->verdicts, scope) || allows_kind(asked->verdicts, scope))
        return true;
    AUTO_FREE char *parts = xstrdup(scope);
    char *rest = parts;
    const Resource *resource = watched_resource(strsep(&rest, "/"));
    bool may;
    if (!kube_may(asked->kube, &(Access){"list", resource, .namespace = strsep(&rest, "/")}, &may,
                  err)) {
        asked->has_failed = true;
        return false;
    }
    map_put(asked->verdicts, scope, may ? &allowed : &denied);
    return true;
}

static bool review_all(Kube *kube, Map *verdicts, const StrList *scopes, Err *err)
{
    AUTO_STRLIST StrList kinds = {0};
    for (size_t i = 0; i < WATCHED_KINDS; i++)
        strlist_addf(&kinds, "%s//", watched_kinds[i].resource->kind);
    return task_each(kinds.count, REVIEWS_AT_ONCE, review,
                     &(Review){kube, verdicts, .scopes = &kinds}, err) &&
           task_each(scopes->count, REVIEWS_AT_ONCE, review,
                     &(Review){kube, verdicts, .scopes = scopes}, err);
}

static Digest view_of(const Map *verdicts)
{
    Digest view = digest_of_text("");
    AUTO_STRLIST StrList scopes = map_keys(verdicts);
    for (size_t i = 0; i < scopes.count; i++)
        if (map_get(verdicts, scopes.items[i]) == &allowed)
            digest_add_text(&view, scopes.items[i]);
    return view;
}

static bool ask_if_due(Rights *rights, const Map *scopes, uint64_t edition, Err *err)
{
    Millis now = clock_steady();
    bool is_fresh = rights->asked_at && now < rights->asked_at + TRUSTED_FOR;
    if (is_fresh && rights->edition == edition)
        return true;
    /* On a copy, as the verdicts and their view must change together. */
    AUTO_MAP Map verdicts = {0};
    MAP_EACH (&rights->verdicts, slot)
        if (is_fresh)
            map_put(&verdicts, slot->key, slot->value);
    AUTO_STRLIST StrList names = map_keys(scopes);
    if (!review_all(rights->kube, &verdicts, &names, err))
        return err_wrap(err, "your rights cannot be checked");
    map_free(&rights->verdicts);
    rights->verdicts = verdicts;
    verdicts = (Map){0};
    rights->view = view_of(&rights->verdicts);
    rights->edition = edition;
    rights->asked_at = is_fresh ? rights->asked_at : now;
    return true;
}

bool rights_check(Rights *rights, const Map *scopes, uint64_t edition, Err *err)
{
    if (!rights->kube)
        return true;
    if (!mutex_lock(&rights->asking, err))
        return false;
    bool ok = ask_if_due(rights, scopes, edition, err);
    mutex_unlock(&rights->asking);
    return ok;
}

/* The dashboard's own reports have one slash in their keys, and are for all. */
static bool shows(const void *context, const char *key)
{
    const Rights *rights = context;
    const char *last = strrchr(key, '/');
    if (!rights->kube || last == strchr(key, '/') || allows_kind(&rights->verdicts, key))
        return true;
    char scope[LONGEST_SCOPE];
    snprintf(scope, sizeof scope, "%.*s/", (int)(last - key), key);
    return map_get(&rights->verdicts, scope) == &allowed;
}

KeyFilter rights_filter(const Rights *rights)
{
    return (KeyFilter){shows, rights};
}

void rights_free(Rights *rights)
{
    map_free(&rights->verdicts);
}
