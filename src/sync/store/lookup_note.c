/* The note of one lookup, and what counts as a change.
 *
 * Of another's object it holds two digests. Of the Release's own it holds one for each field that
 * another manager owns: convoy's writes only ever take fields away from others, so they add none.
 */
#include "sync/store/lookups.h"

#include "manifest/object.h"

enum { FIELD_DIGITS = 12 };

bool lookup_is_own(const json_t *note)
{
    return json_bool(note, "own", false);
}

void lookup_set_own(json_t *note)
{
    json_object_set_new(note, "own", json_true());
    json_object_del(note, "content");
    json_object_del(note, "rest");
}

static void fold(json_t *note, const char *key, const json_t *value)
{
    Digest digest = digest_parse(json_str(note, key));
    AUTO_FREE char *text = json_to_text(value);
    digest_add_text(&digest, text);
    json_set_text(note, key, digest.hex);
}

/* Without what changes on every write. */
static json_t *steady_copy(const json_t *object)
{
    json_t *copy = json_copy((json_t *)object);
    json_t *metadata = json_copy(json_at(object, "metadata")) ?: json_object();
    json_object_del(metadata, "resourceVersion");
    json_object_del(metadata, "managedFields");
    json_object_set_new(copy, "metadata", metadata);
    return copy;
}

static bool is_ours(const json_t *object, const Digest *owner)
{
    return str_eq(json_label(object, LABEL_OWNER), owner->hex);
}

void lookup_note_list_item(json_t *note, const json_t *item, const Digest *owner)
{
    AUTO_JSON json_t *steady = steady_copy(item);
    if (!is_ours(item, owner))
        fold(note, "rest", steady);
}

typedef struct {
    const json_t *owned, *value, *desired;
} Field;

/* Adds a digest of the path and value of each field that is owned and differs from desired. A list
 * counts as one field. */
static void add_fields(Field field, Digest path, bool only_desired, json_t *out)
{
    bool descended = false;
    const char *name;
    const json_t *below;
    json_object_foreach ((json_t *)field.owned, name, below) {
        if (!str_starts(name, "f:"))
            continue;
        descended = true;
        Digest longer = path;
        digest_add_text(&longer, name);
        add_fields((Field){below, json_object_get(field.value, name + 2),
                           json_object_get(field.desired, name + 2)},
                   longer, only_desired, out);
    }
    if (descended || !field.value ||
        (only_desired && (!field.desired || json_equal(field.desired, field.value))))
        return;
    AUTO_FREE char *text = json_to_text(field.value);
    digest_add_text(&path, text);
    path.hex[FIELD_DIGITS] = '\0';
    json_object_set_new(out, path.hex, json_true());
}

/* A status, and what Kubernetes' own controllers fill in, only follow from convoy's write. */
static bool is_someone_elses(const json_t *entry)
{
    const char *manager = json_str(entry, "manager");
    return !str_starts(manager, FIELD_MANAGER) && !str_starts(manager, "kube-") &&
           !str_eq(manager, "k3s") && !str_eq(json_str(entry, "subresource"), "status");
}

/* {DIGEST: true}. With desired, only the fields that it would change. */
static json_t *others_digests(const json_t *object, const json_t *desired)
{
    json_t *digests = json_object();
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(object, "metadata.managedFields"), i, entry)
        if (is_someone_elses(entry))
            add_fields((Field){json_at(entry, "fieldsV1"), object, desired}, (Digest){""},
                       desired != NULL, digests);
    return digests;
}

void lookup_note_object(json_t *note, const json_t *object, const Digest *owner)
{
    if (!object)
        return;
    json_object_set_new(note, "others", others_digests(object, NULL));
    AUTO_JSON json_t *steady = steady_copy(object);
    fold(note, "rest", steady);
    json_object_del(steady, "metadata");
    json_object_del(steady, "status");
    fold(note, "content", steady);
    /* Even if the render lacks it, its pruning will be convoy's write. */
    if (is_ours(object, owner) && object_keep(object) == KEEP_NO &&
        object_hook(object) == HOOK_NONE)
        lookup_set_own(note);
}

static bool has_new_field(const json_t *note, const json_t *digests)
{
    const char *digest;
    const json_t *unused;
    json_object_foreach ((json_t *)digests, digest, unused)
        if (!json_object_get(json_at(note, "others"), digest))
            return true;
    return false;
}

static bool differs(const json_t *then, const json_t *now, const char *part)
{
    return lookup_is_own(now) || !str_eq(json_str(then, part), json_str(now, part));
}

LookupChange lookup_note_compare(const json_t *then, const json_t *now)
{
    if (lookup_is_own(then))
        return has_new_field(then, json_at(now, "others")) ? LOOKUP_TOUCHED : LOOKUP_SAME;
    return differs(then, now, "content") ? LOOKUP_CHANGED
           : differs(then, now, "rest")  ? LOOKUP_TOUCHED
                                         : LOOKUP_SAME;
}

bool lookup_note_would_undo(const json_t *note, const json_t *object, const json_t *desired)
{
    AUTO_JSON json_t *undone = others_digests(object, desired);
    return has_new_field(note, undone);
}
