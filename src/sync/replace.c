/* Deleting an object so that it can be made again, when an immutable field changes. */
#include "sync/remove.h"

#include "sync/apply.h"

static bool is_about_immutable(const Err *refusal)
{
    static const char *const signs[] = {"immutable", "may not change", "cannot change",
                                        "may not be changed", "Forbidden: updates to"};
    for (size_t i = 0; i < COUNT(signs); i++)
        if (refusal->status == HTTP_UNPROCESSABLE && str_contains(refusal->text, signs[i]))
            return true;
    return false;
}

/* The server validates a create before it finds that the name is taken. */
static bool successor_is_valid(Sync *sync, const Item *item, Err *err)
{
    AUTO_FREE char *path = item_write_path(item, NULL, true);
    path_add_query(&path, "fieldValidation", "Strict");
    KubeRequest request = {.method = "POST", .path = path, .body_text = item_body(item)};
    return kube_do(sync_kube(sync), &request, err) || err->status == HTTP_CONFLICT;
}

static bool decline(Err *err, const Err *refusal, const char *why)
{
    *err = *refusal;
    message_format(err->text, "%s, but it is not replaced: %s", refusal->text, why);
    return false;
}

bool replace_old_object(Sync *sync, const Item *item, bool dry_run, Err *err)
{
    const Err refusal = *err;
    if (!is_about_immutable(&refusal))
        return false;
    if (!item->may_replace) {
        message_format(err->text,
                       "%s (annotate it " ANNOTATION_REPLACE
                       ": \"true\" to have it deleted and made again)",
                       refusal.text);
        return false;
    }
    Entry *entry = record_find(sync_record(sync), item->id);
    if (!entry || entry->adopted)
        return decline(err, &refusal, "convoy did not create it; delete it yourself");
    AUTO_JSON json_t *desired = item_object(item);
    if (object_keep(desired) == KEEP_PROTECTED)
        return decline(err, &refusal, "its manifest is annotated prune: never");
    Removal removal = {.entry = entry};
    bool ok = successor_is_valid(sync, item, err) && removal_inspect(sync, &removal, err) &&
              (dry_run || removal_delete(sync, &removal, err));
    if (ok && removal.fate == FATE_TERMINATING)
        ok = dry_run || err_set(err, "it is being replaced, and the old one is not gone yet");
    else if (ok && removal.fate != FATE_GONE && removal.fate != FATE_DELETE)
        ok = decline(err, &refusal, removal.note);
    removal_clear(&removal);
    return ok;
}
