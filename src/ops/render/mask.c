/* Takes the values of Secrets out of a report. */
#include "manifest/object.h"
#include "ops/render/world.h"
#include "render/translate/import.h"

#define MASK "***"

static void mask_strings(json_t *value, const Redactor *secrets)
{
    const char *key;
    size_t i;
    json_t *member;
    if (secrets->values.count == 0)
        return;
    json_object_foreach (value, key, member)
        mask_strings(member, secrets);
    json_array_foreach (value, i, member)
        mask_strings(member, secrets);
    AUTO_FREE char *masked =
        json_is_string(value) ? redactor_mask(secrets, json_string_value(value)) : NULL;
    if (masked && !str_eq(masked, json_string_value(value)))
        json_string_set(value, masked);
}

/* A variable may put a PIN in as a number. */
static void mask_numbers(json_t *value, const Redactor *secrets)
{
    const char *key;
    json_t *member;
    for (size_t i = 0; i < json_array_size(value); i++) {
        member = json_array_get(value, i);
        AUTO_FREE char *text = json_is_number(member) ? json_dumps(member, JSON_ENCODE_ANY) : NULL;
        if (text && strlist_has(&secrets->values, text))
            json_array_set_new(value, i, json_string(MASK));
        else
            mask_numbers(member, secrets);
    }
    json_object_foreach (value, key, member) {
        AUTO_FREE char *text = json_is_number(member) ? json_dumps(member, JSON_ENCODE_ANY) : NULL;
        if (text && strlist_has(&secrets->values, text))
            json_object_set_new(value, key, json_string(MASK));
        else
            mask_numbers(member, secrets);
    }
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

/* A value that only stands in a Secret, such as "postgres", is not sought in other workloads. It is
 * sought where it may come from: in the values and patches of apps. */
static void mask_objects(json_t *objects, const Redactor *used, const Redactor *all)
{
    size_t i;
    json_t *object, *member;
    const char *key;
    json_array_foreach (objects, i, object) {
        if (str_starts(json_str(object, "kind"), "Release")) {
            mask_strings(json_at(object, "spec.content"), all);
            mask_strings(json_at(object, "mutations"), all);
        }
        if (import_replaces(object))
            mask_strings(json_at(object, "spec"), all);
        json_object_foreach (object, key, member) {
            if (str_eq(key, "apiVersion") || str_eq(key, "kind"))
                continue;
            mask_strings(member, used);
            mask_numbers(member, used);
        }
    }
}

void report_mask(json_t *report, const Redactor *secrets)
{
    CLEANUP(redactor_free) Redactor all = {0};
    redactor_add_all(&all, secrets);
    size_t i, k;
    json_t *app, *object;
    json_array_foreach (json_at(report, "apps"), i, app)
        json_array_foreach (json_at(app, "objects"), k, object)
            if (object_is(object, "", "Secret"))
                mask_secret(object, &all);
    json_array_foreach (json_at(report, "apps"), i, app) {
        mask_objects(json_at(app, "objects"), secrets, &all);
        mask_objects(json_at(app, "replaced"), secrets, &all);
        mask_strings(json_at(app, "message"), &all);
        mask_strings(json_at(app, "missing"), secrets);
    }
    mask_objects(json_at(report, "replaced"), secrets, &all);
    mask_strings(json_at(report, "notes"), secrets);
}
