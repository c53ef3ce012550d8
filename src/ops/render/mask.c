/* Takes the values of Secrets out of a report. */
#include "manifest/object.h"
#include "ops/render/world.h"
#include "render/translate/import.h"

#define MASK "***"

/* A variable may also stand for a number, or in a key. */
static json_t *masked(json_t *value, const Redactor *secrets)
{
    const char *key;
    size_t i;
    json_t *member;
    if (json_is_object(value) || json_is_array(value)) {
        json_t *copy = json_is_object(value) ? json_object() : json_array();
        json_object_foreach (value, key, member) {
            AUTO_FREE char *name = redactor_mask(secrets, key);
            json_object_set_new(copy, name, masked(member, secrets));
        }
        json_array_foreach (value, i, member)
            json_array_append_new(copy, masked(member, secrets));
        return copy;
    }
    AUTO_FREE char *digits = json_is_number(value) ? json_to_text(value) : NULL;
    const char *text = digits ?: json_string_value(value);
    AUTO_FREE char *hidden = text ? redactor_mask(secrets, text) : NULL;
    return str_eq(hidden, text) ? json_incref(value) : json_string(hidden) ?: json_string(MASK);
}

static void mask_member(json_t *object, const char *key, const Redactor *secrets)
{
    json_t *value = json_object_get(object, key);
    if (value && secrets->values.count)
        json_object_set_new(object, key, masked(value, secrets));
}

static void mask_secret(json_t *secret, Redactor *learned)
{
    static const char *const fields[] = {"data", "stringData"};
    const char *key;
    json_t *value;
    redactor_add_object(learned, secret);
    redactor_add_values(learned, json_at(secret, "stringData"));
    json_object_del(json_at(secret, "metadata.annotations"),
                    "kubectl.kubernetes.io/last-applied-configuration");
    for (size_t i = 0; i < COUNT(fields); i++) {
        json_t *entries = json_at(secret, fields[i]);
        json_object_foreach (entries, key, value)
            json_object_set_new(entries, key, json_string(MASK));
        if (entries && !json_is_object(entries))
            json_object_set_new(secret, fields[i], json_string(MASK));
    }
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
                mask_secret(object, &all);
    json_array_foreach (json_at(report, "apps"), i, each) {
        mask_objects(json_at(each, "objects"), secrets, &all);
        mask_objects(json_at(each, "replaced"), secrets, &all);
        mask_texts(each, secrets, &all);
    }
    mask_objects(json_at(report, "replaced"), secrets, &all);
    json_array_foreach (json_at(report, "notes"), i, each)
        mask_texts(each, secrets, secrets);
}
