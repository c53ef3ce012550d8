#include "control/tenants.h"

char *tenant_user(const Controller *controller, const json_t *release)
{
    const char *account = str_or(json_str(release, "spec.serviceAccountName"),
                                 controller->multi_tenant ? controller->default_account : NULL);
    return account ? xasprintf("system:serviceaccount:%s:%s",
                               json_text(release, "metadata.namespace"), account)
                   : NULL;
}

bool reference_is_allowed(const Tracked *referent, const char *namespace)
{
    if (!referent->controller->multi_tenant ||
        (str_starts(referent->key, namespace) && referent->key[strlen(namespace)] == '/'))
        return true;
    Err err;
    AUTO_JSON json_t *object =
        referent->text ? json_parse(referent->text, strlen(referent->text), &err) : NULL;
    size_t i;
    const json_t *allowed;
    json_array_foreach (json_at(object, "spec.allowedNamespaces"), i, allowed)
        if (str_eq(json_string_value(allowed), "*") ||
            str_eq(json_string_value(allowed), namespace))
            return true;
    return false;
}
