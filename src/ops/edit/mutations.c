#include "io/loop.h"
#include "ops/edit/edit.h"

enum { MOST_CONFLICTS = 10 };

static bool list_has(const json_t *list, const json_t *mutation)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), mutation))
            return true;
    return false;
}

static void note(json_t *report, const char *change, json_t *mutation)
{
    json_array_append_new(report, json_pack("{sssO}", "change", change, "mutation", mutation));
}

static void add_given(const MutationEdit *edit, json_t *list, json_t *report)
{
    size_t i;
    json_t *mutation;
    json_array_foreach (edit->given, i, mutation) {
        bool present = list_has(list, mutation);
        if (!present)
            json_array_append(list, mutation);
        note(report, present ? "unchanged" : "added", mutation);
    }
}

static void keep_unchosen(const MutationEdit *edit, const json_t *before, json_t *after,
                          json_t *report)
{
    size_t i;
    json_t *mutation;
    json_array_foreach (edit->given, i, mutation)
        if (!list_has(before, mutation))
            note(report, "absent", mutation);
    json_array_foreach (before, i, mutation)
        if (edit->all || (edit->by_index && i == edit->index) || list_has(edit->given, mutation))
            note(report, "removed", mutation);
        else
            json_array_append(after, mutation);
}

/* A merge patch would drop the nulls inside the mutations. The version makes a race a conflict. */
static json_t *patch_to(const json_t *release, json_t *mutations)
{
    bool empty = json_array_size(mutations) == 0;
    return json_pack("[{ssssss}{sssssO*}]", "op", "replace", "path", "/metadata/resourceVersion",
                     "value", json_text(release, "metadata.resourceVersion"), "op",
                     empty ? "remove" : "add", "path", "/mutations", "value",
                     empty ? NULL : mutations);
}

/* *first_seen is the list that an index was meant for. */
static bool try_edit(const Connection *connection, const char *name, const MutationEdit *edit,
                     json_t **first_seen, json_t *report, Err *err)
{
    AUTO_JSON json_t *release = release_get(connection, name, err);
    if (!release)
        return false;
    AUTO_JSON json_t *before = json_incref(json_at(release, "mutations")) ?: json_array();
    size_t count = json_array_size(before);
    *first_seen = *first_seen ?: json_incref(before);
    if (edit->by_index && !json_equal(before, *first_seen))
        return err_set(err, "the mutations were changed meanwhile; list them again");
    if (edit->by_index && edit->index >= count)
        return err_input(err, "there is no index %zu: the Release has %zu mutation%s, from index 0",
                         edit->index, count, str_plural(count));
    AUTO_JSON json_t *after = edit->remove ? json_array() : json_copy(before);
    if (edit->remove)
        keep_unchosen(edit, before, after, report);
    else
        add_given(edit, after, report);
    if (json_equal(before, after))
        return true;
    AUTO_JSON json_t *patch = patch_to(release, after);
    AUTO_JSON json_t *patched = release_patch(connection, name, patch, err);
    return patched;
}

json_t *edit_mutations(const Connection *connection, const char *name, const MutationEdit *edit,
                       Err *err)
{
    AUTO_JSON json_t *first_seen = NULL;
    for (unsigned tries = 1;; tries++) {
        AUTO_JSON json_t *report = json_array();
        if (try_edit(connection, name, edit, &first_seen, report, err))
            return TAKE(report);
        if (err->status != HTTP_CONFLICT || tries == MOST_CONFLICTS ||
            !task_sleep(backoff_delay(tries, 10, SECOND)))
            return NULL;
    }
}
