#include "control/runtime/tenants.h"

#include <stdio.h>

char *tenant_user(const Controller *controller, const json_t *release)
{
    const char *account = str_or(json_str(release, "spec.serviceAccountName"),
                                 controller->multi_tenant ? controller->default_account : NULL);
    return account ? xasprintf("system:serviceaccount:%s:%s",
                               json_text(release, "metadata.namespace"), account)
                   : NULL;
}

void tenancy_publish(const Controller *controller, json_t *status)
{
    json_set_text(status, "defaultServiceAccount",
                  controller->multi_tenant ? controller->default_account : NULL);
}

void tenancy_learn(Controller *controller, const json_t *object)
{
    const char *account = json_str(object, "status.defaultServiceAccount");
    if (!account || controller->multi_tenant)
        return;
    controller->multi_tenant = true;
    snprintf(controller->default_account, sizeof controller->default_account, "%s", account);
}

static bool needs_no_permission(const Controller *controller, const char *key,
                                const char *namespace)
{
    return !controller->multi_tenant ||
           (str_starts(key, namespace) && key[strlen(namespace)] == '/');
}

bool reference_may_be_used(const Controller *controller, const char *key, const Managed *referent,
                           const char *namespace)
{
    return referent ? reference_is_allowed(referent, namespace)
                    : needs_no_permission(controller, key, namespace);
}

static bool reference_is_allowed_by(const Managed *referent, const json_t *allowed,
                                    const char *namespace)
{
    size_t i;
    const json_t *name;
    json_array_foreach (allowed, i, name)
        if (str_eq(json_string_value(name), "*") || str_eq(json_string_value(name), namespace))
            return true;
    return needs_no_permission(referent->controller, referent->key, namespace);
}

bool reference_is_allowed(const Managed *referent, const char *namespace)
{
    if (needs_no_permission(referent->controller, referent->key, namespace))
        return true;
    AUTO_JSON json_t *object = referent->gone ? NULL : managed_object(referent);
    return reference_is_allowed_by(referent, json_at(object, "spec.allowedNamespaces"), namespace);
}

bool referrer_is_allowed(const Reference *referrer, const Managed *referent, const json_t *allowed)
{
    AUTO_FREE char *namespace = xstrndup(referrer->from->key, strcspn(referrer->from->key, "/"));
    return reference_is_allowed_by(referent, allowed, namespace);
}
