/* Takes the values of Secrets out of a report. */
#include "manifest/object.h"
#include "ops/render/world.h"
#include "render/translate/import.h"

static void mask_member(json_t *object, const char *key, const Redactor *secrets)
{
    json_t *value = json_object_get(object, key);
    if (value && secrets->values.count)
        json_object_set_new(object, key, redactor_mask_tree(secrets, value));
}

/* A value that only stands in a Secret, such as "postgres", is not sought in workloads. It is
 * sought where it may come from: in the values and patches of apps. */
static void mask_objects(json_t *objects, const Redactor *used, const Redactor *all)
{
    size_t i;
    json_t *object, *unused;
    const char *key;
    json_array_foreach (objects, i, object) {
        if (str_starts(json_str(object, "kind"), "Release")) {
            mask_member(json_at(object, "spec"), "content", all);
            mask_member(object, "mutations", all);
        }
        if (import_replaces(object))
            mask_member(object, "spec", all);
        json_object_foreach (object, key, unused)
            if (!str_eq(key, "apiVersion") && !str_eq(key, "kind"))
                mask_member(object, key, used);
    }
}

static void mask_texts(json_t *entry, const Redactor *used, const Redactor *all)
{
    static const char *const names[] = {"name",   "namespace", "targetNamespace", "from",
                                        "parent", "missing",   "object"};
    for (size_t i = 0; i < COUNT(names); i++)
        mask_member(entry, names[i], used);
    mask_member(entry, "message", all);
}

void report_mask(json_t *report, const Redactor *secrets)
{
    CLEANUP(redactor_free) Redactor all = {0};
    redactor_add_all(&all, secrets);
    size_t i, k;
    json_t *each, *object;
    json_array_foreach (json_at(report, "apps"), i, each)
        json_array_foreach (json_at(each, "objects"), k, object)
            if (object_is(object, "", "Secret"))
                redactor_empty_secret(&all, object);
    json_array_foreach (json_at(report, "apps"), i, each) {
        mask_objects(json_at(each, "objects"), secrets, &all);
        mask_objects(json_at(each, "replaced"), secrets, &all);
        mask_texts(each, secrets, &all);
    }
    mask_objects(json_at(report, "replaced"), secrets, &all);
    json_array_foreach (json_at(report, "notes"), i, each)
        mask_texts(each, secrets, secrets);
}
