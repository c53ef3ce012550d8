#include "sync/write/ignored.h"

#include "manifest/ignore/rules.h"
#include "sync/object/keep.h"

Digest ignored_digest(const Sync *sync, const Item *item)
{
    if (!sync->policy.ignored)
        return (Digest){""};
    Err err;
    AUTO_JSON json_t *object = item_object(item);
    AUTO_JSON json_t *rules = ignore_rules_for(sync->policy.ignored, object, false, &err);
    AUTO_FREE char *text = json_array_size(rules) ? json_to_text(rules) : NULL;
    return text ? digest_of_text(text) : (Digest){""};
}

/* Whether the write would only correct drift, and brings nothing new. */
static bool only_repairs(const Sync *sync, const Item *item)
{
    const Entry *entry = record_find(sync_record(sync), item->id);
    return item->repairing || (entry && digest_eq(&entry->hash, &item->hash));
}

Ignoring *ignoring_of(const Item *item)
{
    return item->ignoring ?: (((Item *)item)->ignoring = NEW(Ignoring));
}

bool ignored_keep(Sync *sync, const Item *item, bool dry_run, char **body, bool *retry, Err *err)
{
    *retry = false;
    if (item->ignoring)
        item->ignoring->deviates = false;
    if (!sync->policy.ignored || item->is_hook)
        return true;
    const char *text = *body ?: item_body(item);
    AUTO_JSON json_t *object = json_parse(text, strlen(text), err);
    /* With a version, it is only to be created. */
    if (json_at(object, "metadata.resourceVersion"))
        return true;
    AUTO_JSON json_t *rules =
        ignore_rules_for(sync->policy.ignored, object, !only_repairs(sync, item), err);
    AUTO_JSON json_t *live = NULL;
    if (!rules || (json_array_size(rules) && !item_read(sync, item, NULL, &live, err)))
        return false;
    if (!live)
        return true;
    redactor_add_object(&sync->redactor, live);
    AUTO_JSON json_t *rendered = json_deep_copy(object);
    Ignoring *ignoring = ignoring_of(item);
    if (!keep_ignored(rules, live, object, &ignoring->in_atomic, err))
        return false;
    ignoring->deviates = !json_equal(object, rendered);
    *retry = !dry_run;
    json_set_text(json_at(object, "metadata"), "resourceVersion",
                  dry_run ? NULL : json_str(live, "metadata.resourceVersion"));
    free(*body);
    *body = apply_body(object);
    return true;
}
