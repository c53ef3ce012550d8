#include "cli/flags/log.h"
#include "cli/graph/flags.h"
#include "io/file.h"
#include "io/usage.h"
#include "web/graph/server.h"

#define SHORTEST_INTERVAL ((Millis)50)

enum { MOST_CONNECTIONS = 100000 };

typedef struct {
    Args args;
    LogFlags log;
    GraphServerOptions server;
    int64_t max_connections;
} Options;

static const Flag flags[] = {
    {"openshift-prefix", 0, FLAG_TEXT, OPTION(server.openshift_prefix), "PATH",
     "What comes before /graph and /v1/graph in OpenShift's dialect", "/api/upgrades_info"},
    {"git", 0, FLAG_TEXT, OPTION(server.git.url), "URL",
     .help = "Follow this repository; --data and --openshift-data are then paths in it"},
    {"git-branch", 0, FLAG_TEXT, OPTION(server.git.branch), "NAME",
     .help = "The branch to follow, if not the default one"},
    {"git-credentials", 0, FLAG_TEXT, OPTION(server.git.credentials), "DIR",
     .help = "A folder with the files username and password, token, or identity and known_hosts; "
             "and ca.crt"},
    {"cache-dir", 0, FLAG_TEXT, OPTION(server.git.cache_dir), "DIR",
     .help = "Keep the checkout here, and not among the temporary files"},
    {"state-dir", 0, FLAG_TEXT, OPTION(server.state.dir), "DIR",
     .help = "Keep the last good streams here; with --allowed-signers, by default under "
             "~/.local/state/convoy"},
    {"state-configmap", 0, FLAG_TEXT, OPTION(server.state.config_map), "NAME",
     .help = "Keep them in this ConfigMap, in the namespace of the Pod or the kubeconfig"},
    {"interval", 0, FLAG_DURATION, OPTION(server.interval), "DURATION",
     .help = "How often to look for changes; 1s, or 5s with --git"},
    {"listen", 0, FLAG_TEXT, OPTION(server.address), "ADDR",
     "Serve graphs at HOST:PORT or :PORT; port 0 takes any, and logs it", ":8081"},
    {"metrics-listen", 0, FLAG_TEXT, OPTION(server.metrics_address), "ADDR",
     "Serve /metrics, /healthz and /readyz here; \"\" for nowhere", ":9081"},
    {"max-connections", 0, FLAG_INTEGER, OPTION(max_connections), "N",
     "Past this many, close the one that was quiet for longest", "1024"},
    {0},
};

/* NULL if there is none. */
static const char *find_misuse(const Options *options, const GraphServerOptions *server)
{
    const GitFollowed *given = &options->server.git;
    if (!server->git.url && (given->url || given->branch || given->credentials))
        return "--git-branch and --git-credentials need a URL in --git";
    if (server->openshift_prefix[0] && server->openshift_prefix[0] != '/')
        return "--openshift-prefix must begin with /";
    if (server->state.dir && server->state.config_map)
        return "--state-dir and --state-configmap exclude each other";
    if (server->interval < SHORTEST_INTERVAL)
        return "--interval must be 50ms or more";
    if (options->max_connections < 1 || options->max_connections > MOST_CONNECTIONS)
        return "--max-connections must be from 1 to 100000";
    return NULL;
}

/* A path that is wrong from the start is a mistake, and not data that has yet to come. */
static const char *find_missing_path(const GraphServerOptions *server)
{
    const GraphSources *from = &server->sources;
    const char *local[] = {from->allowed_signers, from->data, from->openshift_graph,
                           from->openshift_data};
    for (size_t i = 0; i < (server->git.url ? 1 : COUNT(local)); i++)
        if (local[i] && !file_exists(local[i]))
            return local[i];
    return NULL;
}

/* A folder for each source, as two may have streams of one name. */
static char *default_state_dir(const GraphServerOptions *server)
{
    AUTO_FREE char *folder = server->git.url ? NULL : realpath(server->sources.data, NULL);
    AUTO_FREE char *source =
        xasprintf("%s\n%s\n%s", str_or(server->git.url, ""), str_or(server->git.branch, ""),
                  folder ?: server->sources.data);
    const char *states = str_or(getenv("XDG_STATE_HOME"), NULL);
    return xasprintf("%s%s/convoy/graph/%s", states ?: str_or(getenv("HOME"), ""),
                     states ? "" : "/.local/state", digest_of_text(source).hex);
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    GraphServerOptions server = options->server;
    GraphSources *sources = &server.sources;
    if (server.git.url && !sources->data && !sources->openshift_graph)
        sources->data = ".";
    AUTO_FREE char *prefix = xstrdup(server.openshift_prefix);
    while (str_ends(prefix, "/"))
        prefix[strlen(prefix) - 1] = '\0';
    server.openshift_prefix = prefix;
    if (!args_given(args, "interval"))
        server.interval = server.git.url ? 5 * SECOND : SECOND;
    server.metrics_address = str_or(server.metrics_address, NULL);
    server.git.url = str_or(server.git.url, NULL);
    server.git.credentials = str_or(server.git.credentials, NULL);
    server.connection_limit = (size_t)options->max_connections;
    const char *misuse = graph_source_misuse(sources) ?: find_misuse(options, &server);
    const char *missing = find_missing_path(&server);
    if (misuse)
        return outcome_of_misuse("%s", misuse);
    if (missing)
        return outcome_of_misuse("%s does not exist", missing);
    log_configure_from(&options->log);
    usage_allow_descriptors(2 * MOST_CONNECTIONS);
    bool needs_state =
        sources->allowed_signers && sources->data && !server.state.dir && !server.state.config_map;
    AUTO_FREE char *state_dir = needs_state ? default_state_dir(&server) : NULL;
    server.state.dir = state_dir ?: server.state.dir;
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    if (server.state.config_map && !args_connect(args, &connection, &err))
        return outcome_of_error(&err);
    server.state.kube = connection.kube;
    return graph_server_run(&server, &err) ? OUTCOME_DONE : outcome_of_error(&err);
}

const Command graph_serve_command = {
    .path = "graph serve",
    .usage = "(--data DIR | --git URL | --openshift-graph FILE --openshift-data DIR) [flags]",
    .summary = "Serve update graphs to Zincati, OpenShift and UpdateStreams",
    .description = "Answer the Cincinnati protocol until stopped. Changed files are served within "
                   "the interval. Files that do not load are logged, and clients keep getting the "
                   "last good graph. Any number of replicas may run.",
    .examples = "# Serve the streams of a folder\n"
                "graph serve --data streams\n"
                "# Follow a repository, and take only what is signed\n"
                "graph serve --git https://git.example.com/streams.git --allowed-signers signers",
    .flags = {FLAGS_AT(graph_source_flags, server.sources), FLAGS(flags), FLAGS_AT(log_flags, log)},
    .options_size = sizeof(Options),
    .run = run,
};
