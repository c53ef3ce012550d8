/* A Release's spec.content, and the Helm values that it refers to. */
#include "control/release/release.h"

#include "base/codec.h"
#include "control/source/extras.h"
#include "manifest/values.h"

enum { LEAST_SECRET_NUMBER = 100000 };

Content release_content(const json_t *object)
{
    const char *type = json_text(object, "spec.content.type");
    return content_of_spec(type, json_object_get(json_at(object, "spec.content"), type));
}

bool release_reads_values(const json_t *object)
{
    const json_t *values = json_at(object, "spec.content.helm.values");
    return json_find(values, "type", "configMap") || json_find(values, "type", "secret");
}

static void learn_strings(Redactor *secrets, json_t *value)
{
    const char *key;
    size_t i;
    json_t *member;
    if (json_is_string(value))
        redactor_add(secrets, json_string_value(value));
    /* YAML reads a PIN as a number. Shorter ones are ports and counts. */
    if (json_is_integer(value) && json_integer_value(value) >= LEAST_SECRET_NUMBER) {
        AUTO_FREE char *digits = json_to_text(value);
        redactor_add(secrets, digits);
    }
    json_object_foreach (value, key, member)
        learn_strings(secrets, member);
    json_array_foreach (value, i, member)
        learn_strings(secrets, member);
}

/* JSON null where there are none. */
static json_t *read_values(Kube *kube, const char *namespace, const json_t *ref, bool secret,
                           Err *err)
{
    const Resource *resource = secret ? &resource_secrets : &resource_config_maps;
    const char *name = json_text(ref, "name"), *key = str_or(json_str(ref, "key"), "values.yaml");
    AUTO_FREE char *path = resource_path(resource, namespace, name);
    AUTO_JSON json_t *holder = NULL;
    if (!kube_get(kube, path, NULL, &holder, err))
        return NULL;
    const json_t *stored = json_object_get(json_at(holder, "data"), key);
    if (!json_is_string(stored) && json_bool(ref, "optional", false))
        return json_null();
    if (!json_is_string(stored)) {
        err_input(err, "%s %s/%s %s%s", resource->kind, namespace, name,
                  holder ? "has no key " : "does not exist", holder ? key : "");
        return NULL;
    }
    AUTO_BUF Buf text = {0};
    if (secret)
        base64_decode(json_string_value(stored), &text);
    else
        buf_adds(&text, json_string_value(stored));
    AUTO_FREE char *place = xasprintf("%s %s/%s, %s", resource->kind, namespace, name, key);
    return values_read(place, &text, err);
}

static void free_kube(Kube **kube)
{
    kube_free(*kube);
}

json_t *release_values(const Release *release, const json_t *object, Redactor *secrets, Err *err)
{
    /* Values stand beside the Release, also when its cluster is another. */
    CLEANUP(free_kube)
    Kube *own =
        release->link.user ? kube_new_as(release->link.target->store, release->link.user) : NULL;
    Kube *kube = own ? own : release->link.target->store;
    AUTO_JSON json_t *all = json_array();
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(object, "spec.content.helm.values"), i, entry) {
        const char *type = json_text(entry, "type");
        json_t *block = json_object_get(entry, type);
        if (str_eq(type, "gitRepository")) {
            if (source_read_values(&release->managed, object, block, all, err))
                continue;
            err_wrap(err, "spec.content.helm.values[%zu]", i);
            return NULL;
        }
        bool secret = str_eq(type, "secret");
        AUTO_JSON json_t *values =
            str_eq(type, "inline")
                ? json_incref(block ? block : json_null())
                : read_values(kube, json_text(object, "metadata.namespace"), block, secret, err);
        if (!values) {
            err_wrap(err, "spec.content.helm.values[%zu]", i);
            return NULL;
        }
        if (secret)
            learn_strings(secrets, values);
        if (json_is_object(values))
            json_array_append(all, values);
    }
    return TAKE(all);
}
