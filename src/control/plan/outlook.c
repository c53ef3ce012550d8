#include "api/names.h"
#include "control/plan/proposal.h"

json_t *outlook_new(void)
{
    return json_pack("{s{}s{}s[]s[]}", "objects", "entries", "problems", "assumptions");
}

void outlook_assume(json_t *outlook, const char *format, ...)
{
    char text[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(text, format, args);
    va_end(args);
    if (!json_has_text(json_at(outlook, "assumptions"), text))
        json_array_append_new(json_at(outlook, "assumptions"), json_string(text));
}

void outlook_add_object(json_t *outlook, json_t *object)
{
    static const char *const kinds[] = {"Release", "Cluster", "Fleet"};
    const char *kind = json_text(object, "kind");
    if (!STR_IN(kind, kinds) || !str_starts(json_str(object, "apiVersion"), resource_fleets.group))
        return;
    AUTO_FREE char *key = xasprintf("%s/%s/%s", kind, json_text(object, "metadata.namespace"),
                                    json_text(object, "metadata.name"));
    json_object_del(json_at(object, "metadata"), "managedFields");
    json_object_set(json_at(outlook, "objects"), key, object);
}

bool list_widely(Kube *kube, const Resource *resource, const char *namespace, ListFn *each,
                 void *context, json_t *outlook, Err *err)
{
    /* From the server's cache, as the controller has them. */
    if (kube_list(kube, &(Collection){resource, .cached = true}, each, context, NULL, err))
        return true;
    if (err->status == HTTP_NOT_FOUND && resource != &resource_releases)
        return true;
    if (err->status == HTTP_NOT_FOUND)
        return err_set(err, "convoy's CRDs are not installed");
    /* The rules for health decide no step. */
    if (err->status == HTTP_FORBIDDEN && !resource->namespaced)
        return true;
    if (err->status == HTTP_FORBIDDEN) {
        json_object_set_new(outlook, "isPartial", json_true());
        outlook_assume(outlook, "Only namespace %s is looked at, as you may not list the others.",
                       namespace);
        if (kube_list(kube, &(Collection){resource, .namespace = namespace}, each, context, NULL,
                      err))
            return true;
    }
    return err_wrap(err, "cannot list %s", resource->plural);
}

static bool add_listed(void *outlook, json_t *object)
{
    outlook_add_object(outlook, object);
    return true;
}

json_t *outlook_of_present(Kube *kube, const char *namespace, Err *err)
{
    const Resource *const kinds[] = {&resource_releases, &resource_clusters, &resource_fleets};
    AUTO_JSON json_t *outlook = outlook_new();
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (!list_widely(kube, kinds[i], namespace, add_listed, outlook, outlook, err))
            return NULL;
    return TAKE(outlook);
}
