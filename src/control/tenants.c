#include "control/tenants.h"

typedef struct {
    Target *target;
    size_t users;
} Tenant;

char *tenant_user(const Controller *controller, const json_t *release)
{
    const char *account = str_or(json_str(release, "spec.serviceAccountName"),
                                 controller->multi_tenant ? controller->default_account : NULL);
    return account ? xasprintf("system:serviceaccount:%s:%s",
                               json_text(release, "metadata.namespace"), account)
                   : NULL;
}

Target *tenant_acquire(Controller *controller, const char *user)
{
    if (!user)
        return controller->target;
    Tenant *tenant = map_get(&controller->tenants, user);
    if (!tenant) {
        tenant = NEW(Tenant);
        tenant->target = target_new_as(controller->target, user);
        map_put(&controller->tenants, user, tenant);
    }
    tenant->users++;
    return tenant->target;
}

void tenant_release(Controller *controller, const char *user)
{
    Tenant *tenant = user ? map_get(&controller->tenants, user) : NULL;
    if (!tenant || --tenant->users > 0)
        return;
    map_remove(&controller->tenants, user);
    target_free(tenant->target);
    free(tenant);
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
