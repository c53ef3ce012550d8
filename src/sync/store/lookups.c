#include "sync/store/lookups.h"

#include "base/codec.h"
#include "io/task.h"
#include "kube/list.h"
#include "sync/store/store.h"

#define LIST_MAX_BYTES (64 * MIB)
enum { READS_AT_ONCE = 8 };

void lookup_answer_free(LookupAnswer *answer)
{
    json_decref(answer->note);
    json_decref(answer->secrets);
    buf_free(&answer->text);
    *answer = (LookupAnswer){0};
}

static Resource resource_of(const json_t *note)
{
    return (Resource){json_text(note, "group"), json_text(note, "version"), json_text(note, "kind"),
                      json_text(note, "plural"), true};
}

static void hide_values(json_t *secret)
{
    AUTO_BUF Buf stand_in = {0};
    base64_encode(STAND_IN_SECRET, strlen(STAND_IN_SECRET), &stand_in);
    const char *key;
    json_t *value;
    json_object_foreach (json_at(secret, "data"), key, value)
        json_string_set(value, buf_text(&stand_in));
    json_object_del(json_at(secret, "metadata.annotations"),
                    "kubectl.kubernetes.io/last-applied-configuration");
}

static void add_object(const LookupReader *reader, LookupAnswer *answer, json_t *object)
{
    bool is_secret = !*json_text(answer->note, "group") &&
                     str_eq(json_str(answer->note, "kind"), resource_secrets.kind);
    if (is_secret && reader->hides_secrets)
        hide_values(object);
    json_write(object, &answer->text);
    const char *key;
    json_t *value;
    json_object_foreach (is_secret ? json_at(object, "data") : NULL, key, value)
        json_array_append(answer->secrets, value);
}

typedef struct {
    LookupAnswer *answer;
    const LookupReader *reader;
    size_t count;
} Gathering;

static bool add_listed(void *context, json_t *item)
{
    Gathering *list = context;
    /* convoy's own records change with each sync, and would end up inside themselves. */
    if (json_label(item, LABEL_INVENTORY) || json_label(item, LABEL_PART_OF))
        return true;
    buf_adds(&list->answer->text, list->count++ ? "," : "");
    add_object(list->reader, list->answer, item);
    lookup_note_list_item(list->answer->note, item, list->reader->owner);
    return list->answer->text.len <= LIST_MAX_BYTES;
}

/* A 404 is no error in either, as a kind may be one that the chart's own crds/ will bring. */
static bool read_list(const LookupReader *reader, const Collection *collection, LookupAnswer *out,
                      Err *err)
{
    const Resource *resource = collection->resource;
    AUTO_FREE char *api_version = resource_api_version(resource);
    buf_addf(&out->text, "{\"apiVersion\":\"%s\",\"kind\":\"%sList\",\"items\":[", api_version,
             resource->kind);
    if (!kube_list(reader->kube, collection, add_listed, &(Gathering){out, reader, 0}, NULL, err) &&
        err->status != HTTP_NOT_FOUND)
        return false;
    buf_adds(&out->text, "],\"metadata\":{}}");
    return out->text.len <= LIST_MAX_BYTES ||
           err_input(err, "the list is larger than %zu MiB", LIST_MAX_BYTES / MIB);
}

static bool read_object(const LookupReader *reader, const json_t *note, json_t **out, Err *err)
{
    Resource resource = resource_of(note);
    return kube_read(reader->kube, &resource, json_str(note, "namespace"), json_text(note, "name"),
                     NULL, out, err) ||
           err->status == HTTP_NOT_FOUND;
}

static bool blame(const json_t *note, Err *err)
{
    AUTO_FREE ObjectId *id = object_id_of_json(note);
    return *id->name ? err_wrap(err, "the chart looks up %s", object_name(id).text)
                     : err_wrap(err, "the render looks up every %s%s%s", id->kind,
                                *id->namespace ? " in " : "", id->namespace);
}

bool lookup_read(const LookupReader *reader, const Resource *resource, const char *namespace,
                 const char *name, LookupAnswer *out, Err *err)
{
    *out = (LookupAnswer){.note = json_object(), .secrets = json_array()};
    json_set_text(out->note, "group", resource->group);
    json_set_text(out->note, "version", resource->version);
    json_set_text(out->note, "kind", resource->kind);
    json_set_text(out->note, "plural", resource->plural);
    json_set_text(out->note, "namespace", namespace);
    json_set_text(out->note, "name", name);
    if (!name)
        return read_list(reader, &(Collection){.resource = resource, .namespace = namespace}, out,
                         err) ||
               blame(out->note, err);
    AUTO_JSON json_t *object = NULL;
    if (!read_object(reader, out->note, &object, err))
        return blame(out->note, err);
    lookup_note_object(out->note, object, reader->owner);
    if (object)
        add_object(reader, out, object);
    return true;
}

bool lookup_read_whole_list(Kube *kube, const Resource *resource, const char *namespace,
                            LookupAnswer *out, Err *err)
{
    bool ok = lookup_read(&(LookupReader){kube, .owner = &(Digest){"nobody"}}, resource, namespace,
                          NULL, out, err);
    json_object_set_new(out->note, "whole", json_true());
    return ok;
}

bool lookup_compare(const LookupReader *reader, const json_t *note, LookupChange *out, Err *err)
{
    Resource resource = resource_of(note);
    CLEANUP(lookup_answer_free) LookupAnswer now = {0};
    const char *namespace = json_str(note, "namespace");
    if (!(json_at(note, "whole")
              ? lookup_read_whole_list(reader->kube, &resource, namespace, &now, err)
              : lookup_read(reader, &resource, namespace, json_str(note, "name"), &now, err)))
        return false;
    *out = lookup_note_compare(note, now.note);
    return true;
}

typedef struct {
    const LookupReader *reader;
    const json_t *notes;
    LookupChange greatest;
} Comparison;

static bool compare_one(void *context, size_t index, Err *err)
{
    Comparison *comparison = context;
    LookupChange change;
    if (!lookup_compare(comparison->reader, json_array_get(comparison->notes, index), &change, err))
        return false;
    comparison->greatest = MAX(comparison->greatest, change);
    return true;
}

bool lookups_compare(const LookupReader *reader, const json_t *notes, LookupChange *out, Err *err)
{
    Comparison comparison = {reader, notes, LOOKUP_SAME};
    bool ok = task_each(json_array_size(notes), READS_AT_ONCE, compare_one, &comparison, err);
    *out = comparison.greatest;
    return ok;
}

bool lookup_would_undo(const LookupReader *reader, const json_t *note, const json_t *desired,
                       bool *out, Err *err)
{
    AUTO_JSON json_t *object = NULL;
    if (!read_object(reader, note, &object, err))
        return blame(note, err);
    *out = lookup_note_would_undo(note, object, desired);
    return true;
}
