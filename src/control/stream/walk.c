#include "control/stream/walk.h"

#include "graph/update.h"

void walk_clear(Walk *walk)
{
    char *texts[] = {walk->name,   walk->version, walk->declared,
                     walk->target, walk->retry,   walk->request};
    for (size_t i = 0; i < COUNT(texts); i++)
        free(texts[i]);
    strlist_free(&walk->failed);
    *walk = (Walk){0};
}

static char *version_at(const json_t *updates, const char *key)
{
    return xstrdup(update_version(json_str(updates, key)));
}

void walk_read(Walk *walk, const json_t *updates)
{
    walk_clear(walk);
    *walk = (Walk){.name = xstrdup(json_str(updates, "name")),
                   .version = version_at(updates, "version"),
                   .declared = version_at(updates, "declared"),
                   .target = version_at(updates, "target"),
                   .retry = version_at(updates, "retry"),
                   .request = xstrdup(json_str(updates, "lastHandledUpdateAt")),
                   .sync = json_int(updates, "sync", 0)};
    size_t i;
    const json_t *failed;
    json_array_foreach (json_at(updates, "failed"), i, failed)
        walk_set_failed(walk, update_version(json_string_value(failed)), true);
}

json_t *walk_to_json(const Walk *walk)
{
    json_t *updates = json_pack("{s:I}", "sync", (json_int_t)walk->sync);
    json_set_text(updates, "name", walk->name);
    json_set_text(updates, "version", walk->version);
    json_set_text(updates, "declared", walk->declared);
    json_set_text(updates, "target", walk->target);
    json_set_text(updates, "retry", walk->retry);
    json_set_text(updates, "lastHandledUpdateAt", walk->request);
    AUTO_JSON json_t *failed = json_array();
    for (size_t i = 0; i < walk->failed.count; i++)
        json_array_append_new(failed, json_string(walk->failed.items[i]));
    if (walk->failed.count)
        json_object_set(updates, "failed", failed);
    return updates;
}

void walk_set_failed(Walk *walk, const char *version, bool failed)
{
    if (!version || failed == strlist_has(&walk->failed, version))
        return;
    StrList kept = {0};
    size_t first = failed && walk->failed.count >= WALK_MOST_FAILED;
    for (size_t i = first; i < walk->failed.count; i++)
        if (!str_eq(walk->failed.items[i], version))
            strlist_add(&kept, walk->failed.items[i]);
    if (failed)
        strlist_add(&kept, version);
    strlist_free(&walk->failed);
    walk->failed = kept;
}

char *walk_version_of(const Walk *walk, const char *revision)
{
    if (!revision)
        return NULL;
    if (walk->name) {
        size_t len = strlen(walk->name);
        if (!str_starts(revision, walk->name) || (revision[len] != '-' && revision[len] != ':'))
            return NULL;
        revision += len + 1;
    }
    AUTO_FREE char *text = xstrndup(revision, strcspn(revision, "@"));
    /* An OCI tag cannot hold a plus. */
    for (char *at = text; (at = strchr(at, '_'));)
        *at = '+';
    return xstrdup(update_version(text));
}

static void move_to(Walk *walk, const char *version)
{
    str_assign(&walk->version, version);
    if (str_eq(walk->target, version))
        free(TAKE(walk->target));
    if (str_eq(walk->retry, version))
        free(TAKE(walk->retry));
}

void walk_arrive(Walk *walk, const char *revision)
{
    AUTO_FREE char *version = walk_version_of(walk, revision);
    if (version)
        move_to(walk, version);
}

/* Or it would walk straight back into what a person has just taken it out of. */
static void reject_passed_versions(Walk *walk, const json_t *history, size_t rollback,
                                   const char *to)
{
    for (size_t i = json_array_size(history) - 1; i > rollback; i--) {
        AUTO_FREE char *passed =
            walk_version_of(walk, json_str(json_array_get(history, i), "revision"));
        if (passed && graph_version_compare(passed, to) > 0 &&
            graph_version_compare(passed, walk->version) < 0)
            walk_set_failed(walk, passed, true);
    }
    walk_set_failed(walk, walk->version, true);
}

void walk_follow(Walk *walk, const json_t *history)
{
    const json_t *newest = json_array_get(history, 0);
    int64_t last = json_int(newest, "number", 0);
    bool placed = walk->version != NULL;
    /* An inventory that was made anew counts from 1 again. */
    int64_t known = !placed || last < walk->sync ? 0 : walk->sync;
    walk->sync = last;
    AUTO_FREE char *deployed = walk_version_of(walk, json_str(newest, "revision"));
    for (size_t i = json_array_size(history); (placed || deployed) && i-- > 0;) {
        const json_t *sync = json_array_get(history, i);
        AUTO_FREE char *version = walk_version_of(walk, json_str(sync, "revision"));
        if (!version || json_int(sync, "number", 0) <= known)
            continue;
        /* A rollback is listed as a plain sync once its version has been rendered again. */
        const char *kind = json_str(sync, "kind");
        bool undoes = str_eq(kind, "Rollback") || (placed && !str_eq(kind, "Pin"));
        if (undoes && walk->version && graph_version_compare(version, walk->version) < 0)
            reject_passed_versions(walk, history, i, version);
        move_to(walk, version);
        if (str_eq(json_str(sync, "outcome"), "Failed"))
            walk_set_failed(walk, version, true);
        else if (str_eq(json_str(sync, "outcome"), "Healthy"))
            walk_set_failed(walk, version, false);
    }
}
