#include "cli/graph/flags.h"

#include "graph/model/wariness.h"

const Flag graph_source_flags[] = {
    {"data", 0, FLAG_TEXT, offsetof(GraphSources, data), "DIR", .help = GRAPH_DATA_HELP},
    {"allowed-signers", 0, FLAG_TEXT, offsetof(GraphSources, allowed_signers), "FILE",
     .help = "Refuse a stream that no key in this file has signed"},
    {"openshift-graph", 0, FLAG_TEXT, offsetof(GraphSources, openshift_graph), "FILE",
     .help = "OpenShift's raw graph of release images"},
    {"openshift-data", 0, FLAG_TEXT, offsetof(GraphSources, openshift_data), "DIR",
     .help = "OpenShift's graph-data folder, with channels and blocked edges"},
    {0},
};

const Flag graph_wariness_flags[] = {
    {"wariness", 0, FLAG_TEXT, offsetof(WarinessFlags, wariness), "NUMBER",
     .help = "The client's place in rollouts, from 0 (first) to 1 (last)"},
    {"node-uuid", 0, FLAG_TEXT, offsetof(WarinessFlags, node_uuid), "ID",
     .help = "Take the wariness from this client's id, as the server does"},
    {0},
};

bool wariness_of_flags(const WarinessFlags *flags, double fallback, double *out, Err *err)
{
    const char *text = flags->wariness, *id = flags->node_uuid;
    if (text && id)
        return err_input(err, "--wariness and --node-uuid exclude each other");
    *out = id ? wariness_of_id(id, strlen(id)) : fallback;
    /* A server clamps, but a person who types 50 does not mean 1. */
    return !text || (wariness_parse(text, out) && *out == strtod(text, NULL)) ||
           err_input(err, "--wariness: \"%s\" is not a number from 0 to 1", text);
}

const char *graph_source_misuse(const GraphSources *inputs)
{
    /* An unset variable in a script must not turn a check off. */
    const char *paths[] = {inputs->data, inputs->allowed_signers, inputs->openshift_graph,
                           inputs->openshift_data};
    for (size_t i = 0; i < COUNT(paths); i++)
        if (paths[i] && !paths[i][0])
            return "a path is empty";
    if (!inputs->openshift_graph != !inputs->openshift_data)
        return "--openshift-graph and --openshift-data go together";
    if (!inputs->data && !inputs->openshift_graph)
        return "give --data, or --openshift-graph with --openshift-data";
    if (inputs->allowed_signers && inputs->openshift_graph)
        return "OpenShift's data has no signature, so --allowed-signers cannot go with it";
    return NULL;
}
