/* Server-side apply refuses lists with a repeated key, which kubectl apply and Helm let through. */
#include "base/map.h"
#include "manifest/check/normalize.h"
#include "manifest/field.h"
#include "manifest/object.h"

#include <inttypes.h>

bool normalize_ports(json_t *ports, const char *number_key, Err *err)
{
    AUTO_MAP Map seen = {0};
    for (size_t i = 0; i < json_array_size(ports); i++) {
        json_t *port = json_array_get(ports, i);
        const json_t *number = json_object_get(port, number_key);
        const json_t *protocol = json_object_get(port, "protocol");
        if (!field_expect(number, JSON_INTEGER, number_key, err) ||
            !field_expect(protocol, JSON_STRING, "protocol", err))
            return err_wrap(err, "ports[%zu]", i);
        if (!json_is_integer(number))
            return err_input(err, "ports[%zu]: %s: missing", i, number_key);
        if (json_string_length(protocol) == 0)
            json_object_set_new(port, "protocol", json_string("TCP"));
        AUTO_FREE char *key = xasprintf("%" PRId64 "/%s", (int64_t)json_integer_value(number),
                                        json_text(port, "protocol"));
        if (map_put(&seen, key, port))
            return err_input(err, "ports: %s is listed twice", key);
    }
    return true;
}

/* The first name that value mentions as $(NAME) and that is in names, or NULL. */
static const char *find_reference(const char *value, const Map *names)
{
    for (const char *at = strchr(value, '$'); at && at[1]; at = strchr(at + 1, '$')) {
        if (*++at != '(') /* this also steps over the escape $$ */
            continue;
        const char *end = strchr(at, ')');
        if (!end)
            break;
        AUTO_FREE char *name = xstrndup(at + 1, (size_t)(end - at - 1));
        const json_t *entry = map_get(names, name);
        if (entry)
            return json_text(entry, "name");
        at = end;
    }
    return NULL;
}

static bool check_env_entry(const json_t *entry, size_t index, Err *err)
{
    if (!field_require_word(json_object_get(entry, "name"), "name", err))
        return err_wrap(err, "env[%zu]", index);
    return field_expect(json_object_get(entry, "value"), JSON_STRING, "value", err) ||
           err_wrap(err, "env %s", json_text(entry, "name"));
}

/* An optional reference that finds nothing leaves the earlier value in force. */
static bool may_set_nothing(const json_t *entry)
{
    const char *source;
    json_t *reference;
    json_object_foreach (json_object_get(entry, "valueFrom"), source, reference)
        if (json_bool(reference, "optional", false))
            return true;
    return false;
}

/* The kubelet sets variables in order, so the last copy wins; an earlier one matters only to a
 * $(NAME) between the two. */
static bool normalize_env(json_t *container, Err *err)
{
    const json_t *env = json_object_get(container, "env");
    AUTO_MAP Map last = {0};
    for (size_t i = 0; i < json_array_size(env); i++) {
        json_t *entry = json_array_get(env, i);
        if (!check_env_entry(entry, i, err))
            return false;
        map_put(&last, json_text(entry, "name"), entry);
    }
    if (last.count == json_array_size(env))
        return true;
    AUTO_MAP Map dropped = {0}; /* names whose value, at this point, is from a dropped copy */
    AUTO_JSON json_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(env); i++) {
        json_t *entry = json_array_get(env, i);
        const char *name = json_text(entry, "name");
        if (map_get(&last, name) != entry) {
            /* Remember a copy that differs from the last one, if any does. */
            if (!map_get(&dropped, name) || !json_equal(entry, map_get(&last, name)))
                map_put(&dropped, name, entry);
            continue;
        }
        const char *used = find_reference(json_text(entry, "value"), &dropped);
        if (used)
            return err_input(err, "env %s is listed twice, and %s uses the earlier value", used,
                             name);
        const json_t *earlier = map_remove(&dropped, name);
        if (earlier && may_set_nothing(entry) && !json_equal(earlier, entry))
            return err_input(err, "env %s is listed twice, and the last copy is optional", name);
        json_array_append(kept, entry);
    }
    json_object_set(container, "env", kept);
    return true;
}

static bool normalize_container(json_t *container, Err *err)
{
    json_t *ports = json_object_get(container, "ports");
    return field_expect(json_object_get(container, "env"), JSON_ARRAY, "env", err) &&
           field_expect(ports, JSON_ARRAY, "ports", err) && normalize_env(container, err) &&
           normalize_ports(ports, "containerPort", err);
}

static bool normalize_containers(json_t *pod, Err *err)
{
    static const char *const lists[] = {"spec.initContainers", "spec.containers",
                                        "spec.ephemeralContainers"};
    for (size_t list = 0; list < COUNT(lists); list++) {
        const json_t *containers = json_at(pod, lists[list]);
        if (!field_expect(containers, JSON_ARRAY, lists[list], err))
            return false;
        for (size_t i = 0; i < json_array_size(containers); i++) {
            json_t *container = json_array_get(containers, i);
            if (!normalize_container(container, err))
                return err_wrap(err, "container %s", json_text(container, "name"));
        }
    }
    return true;
}

static bool normalize_template(json_t *template, Err *err)
{
    return normalize_string_map(template, "metadata.annotations", err) &&
           normalize_string_map(template, "metadata.labels", err) &&
           normalize_containers(template, err);
}

bool normalize_pod(json_t *object, Err *err)
{
    static const struct {
        const char *group, *kind, *path;
    } templates[] = {
        {"", "PodTemplate", "template"},
        {"", "ReplicationController", "spec.template"},
        {"apps", "DaemonSet", "spec.template"},
        {"apps", "Deployment", "spec.template"},
        {"apps", "ReplicaSet", "spec.template"},
        {"apps", "StatefulSet", "spec.template"},
        {"batch", "CronJob", "spec.jobTemplate.spec.template"},
        {"batch", "Job", "spec.template"},
    };
    if (object_is(object, "", "Pod"))
        return normalize_containers(object, err);
    for (size_t i = 0; i < COUNT(templates); i++)
        if (object_is(object, templates[i].group, templates[i].kind))
            return normalize_template(json_at(object, templates[i].path), err) ||
                   err_wrap(err, "%s", templates[i].path);
    return true;
}
