/* From a command line to a cluster, and to the object that it names as KIND/NAME. */
#include "api/names.h"
#include "cli/flags/command.h"
#include "nodes/spec.h"

#include <strings.h>

static bool is_word(const char *text, size_t len, const char *word)
{
    return strlen(word) == len && strncasecmp(text, word, len) == 0;
}

static const struct {
    const Resource *resource;
    const char *word;       /* in a command's list of kinds */
    const char *short_name; /* as kubectl has it */
} known[] = {
    {&resource_releases, "release", "release"}, {&resource_clusters, "cluster", "cluster"},
    {&resource_fleets, "fleet", "fleet"},       {&resource_node_groups, "nodegroup", "ng"},
    {&resource_cycle_requests, "cnr", "cnr"},
};

static bool subject_of_args(const Args *args, const char *kinds, Subject *out, Err *err)
{
    const char *typed = str_or(args->kind_and_name, kinds);
    size_t len = strcspn(typed, args->kind_and_name ? "/" : "|");
    for (size_t i = 0; i < COUNT(known); i++) {
        const Resource *resource = known[i].resource;
        /* kubectl's "-o name" puts the group after the kind. */
        AUTO_FREE char *qualified = xasprintf("%s.%s", resource->kind, resource->group);
        if (str_contains(kinds, known[i].word) &&
            (is_word(typed, len, resource->kind) || is_word(typed, len, resource->plural) ||
             is_word(typed, len, known[i].short_name) || is_word(typed, len, qualified))) {
            *out = (Subject){.resource = resource, .name = args->name};
            return true;
        }
    }
    return err_input(err, "the kind \"%.*s\" is not one of %s", (int)len, typed, kinds);
}

bool args_connect(const Args *args, Connection *connection, Err *err)
{
    return connection_open(connection, &args->kube, args->timeout, LIVE_SNAPSHOT, err);
}

bool args_connect_to(const Args *args, const char *kinds, Connection *connection, Subject *out,
                     Err *err)
{
    if (!subject_of_args(args, kinds, out, err) || !args_connect(args, connection, err))
        return false;
    if (out->resource == &resource_node_groups || out->resource == &resource_cycle_requests)
        connection->namespace = str_or(args->kube.namespace, CYCLE_DEFAULT_NAMESPACE);
    out->namespace = out->resource->namespaced ? connection->namespace : "";
    return true;
}
