#include "manifest/floor.h"

#include "manifest/annotation.h"
#include "manifest/object.h"

bool object_has_floor(const json_t *object)
{
    return mark_value(object, MARK_FLOOR) != NULL;
}

static bool may_have_replicas(const json_t *object)
{
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    bool custom = strchr(group, '.') && !str_ends(group, ".k8s.io");
    return custom || object_is(object, "apps", "Deployment") ||
           object_is(object, "apps", "StatefulSet") || object_is(object, "apps", "ReplicaSet") ||
           object_is(object, "", "ReplicationController");
}

bool object_floor(const json_t *object, int32_t *out, Err *err)
{
    *out = 0;
    for (const Annotation *row = NULL; (row = mark_find(object, MARK_FLOOR, row));) {
        const char *text = json_annotation(object, row->key);
        int64_t floor;
        if (!text)
            continue;
        if (!str_to_int(text, &floor) || floor < 0 || floor > INT32_MAX)
            return err_input(err, "annotation %s: \"%s\" is not a count", row->key, text);
        if (!may_have_replicas(object))
            return err_input(err, "annotation %s: a %s has no replicas", row->key,
                             json_text(object, "kind"));
        int64_t replicas = json_int(object, "spec.replicas", floor);
        if (replicas < floor)
            return err_input(err,
                             "spec.replicas: %lld is under the floor of %lld that %s sets; raise "
                             "it or leave it out",
                             (long long)replicas, (long long)floor, row->key);
        *out = MAX(*out, (int32_t)floor);
    }
    return true;
}
