#include "kube/pod.h"

#include "kube/list.h"

char *pod_read_log(Kube *kube, const LogQuery *query, Err *err)
{
    AUTO_FREE char *pod = resource_path(&resource_pods, query->namespace, query->pod);
    AUTO_FREE char *path =
        xasprintf("%s/log?tailLines=%zu&limitBytes=%zu", pod, query->lines, query->bytes);
    path_add_query(&path, "container", query->container);
    path_add_query(&path, "previous", query->previous ? "true" : NULL);
    KubeRequest request = {.path = path, .accept = "*/*", .timeout = query->timeout, .once = true};
    AUTO_REPLY HttpReply reply = {0};
    return kube_send(kube, &request, &reply, err) ? buf_take(&reply.body) : NULL;
}

static void find_secret_names(json_t *value, StrList *names)
{
    const char *name = json_str(value, "secretKeyRef.name") ?: json_str(value, "secretRef.name")
                       ?: json_str(value, "secret.secretName") ?: json_str(value, "secret.name");
    if (name && !strlist_has(names, name))
        strlist_add(names, name);
    const char *key;
    size_t i;
    json_t *member;
    json_object_foreach (value, key, member)
        find_secret_names(member, names);
    json_array_foreach (value, i, member)
        find_secret_names(member, names);
}

bool pod_learn_secrets(Kube *kube, const json_t *pod, Redactor *redactor, Err *err)
{
    AUTO_STRLIST StrList names = {0};
    find_secret_names(json_at(pod, "spec"), &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_JSON json_t *secret = NULL;
        if (!kube_read(kube, &resource_secrets, json_str(pod, "metadata.namespace"), names.items[i],
                       NULL, &secret, err))
            return false;
        redactor_add_object(redactor, secret);
    }
    return true;
}
