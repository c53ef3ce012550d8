#include "sync/write/clash.h"

#include "sync/object/fields.h"
#include "sync/object/merge.h"
#include "sync/object/refusal.h"
#include "sync/write/apply.h"

enum { MOST_DRY_RUNS = 200 };

typedef struct {
    Sync *sync;
    const Item *item;
    json_t *live;  /* as read */
    json_t *start; /* the same, with the managedFields that the apply should find */
    json_t *desired;
    Extras extras;
    StrList causes; /* of the refusal, with the choices that are settled */
    unsigned dry_runs;
    Err *err;
    bool failed; /* a request did, and *err says why */
} Search;

static void search_clear(Search *search)
{
    json_decref(search->live);
    json_decref(search->start);
    extras_free(&search->extras);
    strlist_free(&search->causes);
}

void resolution_clear(Resolution *resolution)
{
    json_decref(resolution->patch);
    json_decref(resolution->result);
    strlist_free(&resolution->notes);
    free(resolution->owners);
    *resolution = (Resolution){0};
}

bool clash_is_of_versions(const Err *refusal)
{
    return refusal->status >= HTTP_BAD_REQUEST &&
           str_contains(refusal->text, "field not declared in schema") &&
           !str_starts(refusal->text, "failed to create typed patch object");
}

bool clash_is_with_policy(const Err *refusal)
{
    return str_contains(refusal->text, "ValidatingAdmissionPolicy") ||
           str_contains(refusal->text, "admission webhook");
}

bool clash_may_explain(const Err *refusal)
{
    /* Removing the field on which a policy hinges would be a way around the policy. */
    return (refusal->status == HTTP_UNPROCESSABLE && !clash_is_with_policy(refusal)) ||
           clash_is_of_versions(refusal);
}

/* Gives the result, or NULL with the causes of the refusal. */
static json_t *dry_run(Search *search, const json_t *patch, StrList *causes)
{
    AUTO_FREE char *path = item_write_path(search->item, search->item->id->name, true);
    KubeRequest request = {.method = "PATCH",
                           .path = path,
                           .body = patch,
                           .content_type = CONTENT_JSON_PATCH,
                           .redactor = &search->sync->redactor};
    Err err = {.text = "not tried", .status = HTTP_UNPROCESSABLE};
    json_t *result = search->failed || ++search->dry_runs > MOST_DRY_RUNS
                         ? NULL
                         : kube_call(sync_kube(search->sync), &request, &err);
    if (result)
        return result;
    if (err.status != HTTP_UNPROCESSABLE && err.status != HTTP_BAD_REQUEST &&
        err.status != HTTP_FORBIDDEN) {
        search->failed = true;
        *search->err = err;
    }
    refusal_causes(err.text, causes);
    return NULL;
}

static json_t *chosen_patch(Search *search)
{
    AUTO_JSON json_t *merged = merge_manifest(search->start, search->desired, &search->extras);
    return merge_patch(search->live, merged);
}

static void try_choices(Search *search, StrList *causes)
{
    AUTO_JSON json_t *patch = chosen_patch(search);
    strlist_free(causes);
    json_decref(dry_run(search, patch, causes));
}

static bool all_among(const StrList *causes, const StrList *others)
{
    for (size_t i = 0; i < causes->count; i++)
        if (!strlist_has(others, causes->items[i]))
            return false;
    return true;
}

/* Sets as many of those extras to `reversed` as it can without a new cause of refusal, by halves.
 */
static void choose_where_harmless(Search *search, Extra **extras, size_t count, bool reversed)
{
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        extras[i]->reversed = reversed;
    AUTO_STRLIST StrList causes = {0};
    try_choices(search, &causes);
    if (all_among(&causes, &search->causes)) {
        strlist_free(&search->causes);
        search->causes = causes;
        causes = (StrList){0};
        return;
    }
    for (size_t i = 0; i < count; i++)
        extras[i]->reversed = !reversed;
    if (count > 1) {
        choose_where_harmless(search, extras, count / 2, reversed);
        choose_where_harmless(search, extras + count / 2, count - count / 2, reversed);
    }
}

static size_t gather(Search *search, ExtraKind kind, bool reversed, Extra **out)
{
    size_t count = 0;
    for (size_t i = 0; i < search->extras.count; i++)
        if (search->extras.items[i].kind == kind && search->extras.items[i].reversed == reversed)
            out[count++] = &search->extras.items[i];
    return count;
}

static void reverse_what_helps(Search *search, ExtraKind kind)
{
    AUTO_FREE Extra **extras = xcalloc(search->extras.count, sizeof *extras);
    if (search->causes.count > 0)
        choose_where_harmless(search, extras, gather(search, kind, false, extras), true);
}

/* Until none goes back, as one may need another: a mount its volume. */
static void restore_the_rest(Search *search, ExtraKind kind)
{
    AUTO_FREE Extra **extras = xcalloc(search->extras.count, sizeof *extras);
    for (size_t before = SIZE_MAX, count; (count = gather(search, kind, true, extras)) < before;
         before = count)
        choose_where_harmless(search, extras, count, false);
}

static void set_managed_fields(json_t *object, json_t *entries)
{
    if (entries)
        json_object_set_new(json_at(object, "metadata"), "managedFields", entries);
}

/* The server knows whether it can still shrink: it can, back from an expansion that failed. */
static void keep_size_of_claim(Search *search, StrList *notes)
{
    json_t *wanted = json_at(search->desired, "spec.resources.requests");
    const json_t *present = json_at(search->live, "spec.resources.requests.storage");
    if (!object_id_is(search->item->id, "", "PersistentVolumeClaim") || !present ||
        !json_at(wanted, "storage") || json_equal(present, json_at(wanted, "storage")))
        return;
    AUTO_JSON json_t *patch =
        json_pack("[{s:s,s:s,s:O}]", "op", "add", "path", "/spec/resources/requests/storage",
                  "value", json_at(wanted, "storage"));
    AUTO_STRLIST StrList causes = {0};
    json_decref(dry_run(search, patch, &causes));
    if (!strlist_has(&causes, "spec.resources.requests.storage: Forbidden"))
        return;
    json_object_del(wanted, "storage");
    json_object_del(json_at(fields_of_ours(search->start), "f:spec.f:resources.f:requests"),
                    "f:storage");
    strlist_addf(notes, "it keeps its size of %s, as a claim cannot shrink to that of its manifest",
                 str_or(json_string_value(present), ""));
}

/* A version in which objects were stored cannot be taken back, only migrated from. */
static void keep_versions_of_crd(Search *search, const Err *refusal, StrList *notes)
{
    static const char *const fields[] = {"versions", "conversion"};
    if (!object_id_is_crd(search->item->id) || search->sync->kind == RUN_SYNC ||
        !str_contains(refusal->text, "status.storedVersions"))
        return;
    for (size_t i = 0; i < COUNT(fields); i++)
        json_object_set(json_at(search->desired, "spec"), fields[i],
                        json_at(json_at(search->live, "spec"), fields[i]));
    strlist_add(notes,
                "it keeps its versions, as objects are stored in one that its manifest lacks");
}

static void note_choices(const Extras *extras, StrList *notes)
{
    for (size_t i = 0; i < extras->count; i++) {
        const Extra *extra = &extras->items[i];
        if (extra->reversed && extra->kind == EXTRA_DROPPED)
            strlist_addf(notes, "%s stays: the manifest lacks it, but it cannot be cleared",
                         extra->path);
        else if (extra->reversed && extra->manager && !str_starts(extra->manager, FIELD_MANAGER))
            strlist_addf(notes, "%s, set by %s, is removed: it is invalid beside the manifest",
                         extra->path, extra->manager);
    }
}

/* Dropping an immutable field from a manifest asks for a replacement. Nobody asks for that by
 * taking an object over or going back, nor by leaving the choice of a volume to the cluster. */
static bool may_keep_dropped(const Search *search, bool adopts)
{
    return adopts || (!search->item->may_replace &&
                      (search->sync->kind != RUN_SYNC ||
                       object_id_is(search->item->id, "", "PersistentVolumeClaim")));
}

static void search_choices(Search *search, bool adopts)
{
    try_choices(search, &search->causes);
    if (may_keep_dropped(search, adopts))
        reverse_what_helps(search, EXTRA_DROPPED);
    /* Before anything of another's goes, and so that what we inherited does not pass for it. */
    restore_the_rest(search, EXTRA_DROPPED);
    reverse_what_helps(search, EXTRA_FOREIGN);
    if (search->causes.count == 0)
        restore_the_rest(search, EXTRA_FOREIGN);
}

bool clash_resolve(Sync *sync, const Item *item, json_t *desired, const Err *refusal,
                   Resolution *out, Err *err)
{
    CLEANUP(search_clear) Search search = {sync, item, .desired = desired, .err = err};
    if (!item_read(sync, item, NULL, &search.live, err))
        return false;
    if (!search.live)
        return true;
    const Entry *entry = record_find(sync_record(sync), item->id);
    bool adopts = !entry || !str_eq(entry->uid, json_str(search.live, "metadata.uid"));
    search.start = json_deep_copy(search.live);
    if (clash_is_of_versions(refusal))
        set_managed_fields(search.start,
                           fields_at_version(search.start, json_text(desired, "apiVersion")));
    set_managed_fields(search.start, fields_rearrange(search.start, desired, adopts));
    keep_size_of_claim(&search, &out->notes);
    keep_versions_of_crd(&search, refusal, &out->notes);
    search_choices(&search, adopts);

    AUTO_JSON json_t *patch = search.causes.count == 0 ? chosen_patch(&search) : NULL;
    search.dry_runs = 0;
    out->result = patch ? dry_run(&search, patch, &search.causes) : NULL;
    if (out->result) {
        json_array_append_new(patch, json_pack("{s:s,s:s,s:s}", "op", "add", "path",
                                               "/metadata/resourceVersion", "value",
                                               json_text(search.live, "metadata.resourceVersion")));
        out->patch = TAKE(patch);
        note_choices(&search.extras, &out->notes);
    } else {
        AUTO_BUF Buf owners = {0};
        refusal_name_owners(refusal->text, search.live, &owners);
        out->owners = owners.len ? buf_take(&owners) : NULL;
    }
    return !search.failed;
}
