/* object_normalize, and its rules for single kinds. */
#include "manifest/check/normalize.h"

#include "base/codec.h"
#include "base/str.h"
#include "manifest/field.h"
#include "manifest/object.h"

static json_t *base64_string(const char *bytes, size_t len)
{
    AUTO_BUF Buf encoded = {0};
    base64_encode(bytes, len, &encoded);
    return json_stringn(buf_text(&encoded), encoded.len);
}

/* Rewrites each value as the server will give it back, without line breaks. */
static bool normalize_base64_map(json_t *object, const char *path, Err *err)
{
    if (!normalize_string_map(object, path, err))
        return false;
    json_t *map = json_at(object, path), *value;
    const char *key;
    json_object_foreach (map, key, value) {
        const char *text = json_string_value(value);
        AUTO_BUF Buf bytes = {0};
        if (strlen(text) != json_string_length(value) || !base64_decode(text, &bytes))
            return err_input(err, "%s: %s: not base64", path, key);
        json_object_set_new(map, key, base64_string(buf_text(&bytes), bytes.len));
    }
    return true;
}

/* The server moves stringData into data without recording an owner, so a key that is later
 * dropped from stringData would stay in the Secret. */
static bool normalize_secret(json_t *secret, Err *err)
{
    if (!normalize_base64_map(secret, "data", err) ||
        !normalize_string_map(secret, "stringData", err))
        return false;
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(secret, "stringData"), key, value)
        json_object_set_new(json_ensure(secret, "data"), key,
                            base64_string(json_string_value(value), json_string_length(value)));
    json_object_del(secret, "stringData");
    return true;
}

static bool normalize_config_map(json_t *config_map, Err *err)
{
    return normalize_string_map(config_map, "data", err) &&
           normalize_base64_map(config_map, "binaryData", err);
}

static bool normalize_service(json_t *service, Err *err)
{
    json_t *ports = json_at(service, "spec.ports");
    if (!field_expect(ports, JSON_ARRAY, "spec.ports", err))
        return false;
    return normalize_ports(ports, "port", err) || err_wrap(err, "spec");
}

/* Applying the placeholder would wipe out the certificate that an injector puts there. */
static void drop_placeholder_bundle(json_t *holder)
{
    const char *bundle = json_str(holder, "caBundle");
    if (bundle && (str_empty(bundle) || str_eq(bundle, "Cg==")))
        json_object_del(holder, "caBundle");
}

static void drop_fields_of_controllers(json_t *object)
{
    if (object_is(object, "rbac.authorization.k8s.io", "ClusterRole") &&
        json_object_get(object, "aggregationRule"))
        json_object_del(object, "rules");
    if (object_is(object, "apiextensions.k8s.io", "CustomResourceDefinition"))
        drop_placeholder_bundle(json_at(object, "spec.conversion.webhook.clientConfig"));
    if (object_is(object, "apiregistration.k8s.io", "APIService"))
        drop_placeholder_bundle(json_object_get(object, "spec"));
    if (object_is(object, "admissionregistration.k8s.io", "MutatingWebhookConfiguration") ||
        object_is(object, "admissionregistration.k8s.io", "ValidatingWebhookConfiguration")) {
        const json_t *webhooks = json_object_get(object, "webhooks");
        for (size_t i = 0; i < json_array_size(webhooks); i++)
            drop_placeholder_bundle(json_object_get(json_array_get(webhooks, i), "clientConfig"));
    }
}

bool object_normalize(json_t *object, Err *err)
{
    if (!normalize_metadata(object, err))
        return false;
    normalize_nulls(object);
    drop_fields_of_controllers(object);
    if (object_is(object, "", "Secret"))
        return normalize_secret(object, err);
    if (object_is(object, "", "ConfigMap"))
        return normalize_config_map(object, err);
    if (object_is(object, "", "Service"))
        return normalize_service(object, err);
    return normalize_pod(object, err);
}
