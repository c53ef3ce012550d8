#include "sync/object/identity.h"

#include "base/str.h"

#include <stdio.h>

ObjectId *object_id_new(const char *group, const char *kind, const char *namespace,
                        const char *name)
{
    const char *parts[] = {group, kind, namespace, name};
    size_t size = strlen(group) + strlen(kind) + strlen(namespace) + strlen(name) + COUNT(parts);
    ObjectId *id = xcalloc(1, sizeof *id + 2 * size);
    snprintf(id->key, size, "%s/%s/%s/%s", group, kind, namespace, name);
    const char **fields[] = {&id->group, &id->kind, &id->namespace, &id->name};
    char *at = id->key + size;
    for (size_t i = 0; i < COUNT(parts); i++) {
        *fields[i] = at;
        at = stpcpy(at, parts[i]) + 1;
    }
    return id;
}

ObjectId *object_id_of_json(const json_t *fields)
{
    return object_id_new(json_text(fields, "group"), json_text(fields, "kind"),
                         json_text(fields, "namespace"), json_text(fields, "name"));
}

ObjectId *object_id_copy(const ObjectId *id)
{
    return object_id_new(id->group, id->kind, id->namespace, id->name);
}

bool object_id_is(const ObjectId *id, const char *group, const char *kind)
{
    return str_eq(id->kind, kind) && str_eq(id->group, group);
}

bool object_id_is_namespace(const ObjectId *id)
{
    return object_id_is(id, resource_namespaces.group, resource_namespaces.kind);
}

bool object_id_is_crd(const ObjectId *id)
{
    return object_id_is(id, resource_crds.group, resource_crds.kind);
}

char *crd_key_of(const Resource *resource)
{
    return xasprintf("%s/%s//%s.%s", resource_crds.group, resource_crds.kind, resource->plural,
                     resource->group);
}

ObjectName object_name(const ObjectId *id)
{
    ObjectName name;
    snprintf(name.text, sizeof name.text, "%s %s%s%s", id->kind, id->namespace,
             *id->namespace ? "/" : "", id->name);
    str_make_printable(name.text);
    return name;
}

Digest owner_of(const char *release)
{
    return digest_of_text(release);
}
