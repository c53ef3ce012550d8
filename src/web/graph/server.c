#include "web/graph/server.h"

#include "base/log.h"
#include "io/loop.h"
#include "io/probes.h"
#include "source/files/tree.h"
#include "source/graph/openshift_folder.h"
#include "web/graph/site.h"

#include <malloc.h>

/* Longer than the minute after which load balancers tend to give up their end. */
#define KEEP_ALIVE (75 * SECOND)

static Metric load_failures = {"convoy_graph_load_failures_total", "Loads that failed.",
                               METRIC_COUNTER, .labels = {"source"}};
static Metric load_failing = {"convoy_graph_load_failing", "1 while the last load has failed.",
                              METRIC_GAUGE, .labels = {"source"}};
static Metric scrapes = {"fcos_cincinnati_gb_scraper_upstream_scrapes_total",
                         "Times that the stream's files were read.", METRIC_COUNTER,
                         .labels = {"stream"}};

/* What is wrong with one source, so that a fault is logged once and not at every look. */
typedef struct {
    const char *source;
    StrList faults;
} Trouble;

typedef struct {
    const GraphServerOptions *options;
    GraphSite site;
    GitFollower *git;
    Digest openshift_stamp;
    Trouble git_trouble, data_trouble, openshift_trouble, state_trouble;
    bool has_recalled;
} Reloader;

static void report(Trouble *trouble, const StrList *faults)
{
    for (size_t i = 0; i < faults->count; i++)
        if (!strlist_has(&trouble->faults, faults->items[i]))
            log_error("not loaded: %s", faults->items[i]);
    if (trouble->faults.count && !faults->count)
        log_info("%s loads again", trouble->source);
    strlist_free(&trouble->faults);
    for (size_t i = 0; i < faults->count; i++)
        strlist_add(&trouble->faults, faults->items[i]);
    SERIES(load_failures, trouble->source)->value += faults->count > 0;
    SERIES(load_failing, trouble->source)->value = faults->count > 0;
}

static void report_one(Trouble *trouble, bool ok, Err *err)
{
    report(trouble, &(StrList){.items = (char *[]){err->text}, .count = !ok});
}

static bool follow_git(Reloader *reloader)
{
    AUTO_FREE char *before = xstrdup(git_follower_label(reloader->git));
    Err err;
    bool ok = git_follower_update(reloader->git, &err);
    if (!task_cancelled())
        report_one(&reloader->git_trouble, ok, &err);
    if (!str_eq(before, git_follower_label(reloader->git)))
        log_info("fetched %s", git_follower_label(reloader->git));
    return ok;
}

/* Reads the state once, and afterwards whenever there is something to add to it. */
static void exchange_state(Reloader *reloader)
{
    const GraphServerOptions *options = reloader->options;
    GraphFolder *folder = &reloader->site.folder;
    if (!folder->accepted || (reloader->has_recalled && json_object_size(folder->accepted) == 0))
        return;
    Err err;
    AUTO_JSON json_t *records = reloader->has_recalled
                                    ? graph_state_add(&options->state, folder->accepted, &err)
                                    : graph_state_read(&options->state, &err);
    if (!task_cancelled())
        report_one(&reloader->state_trouble, records, &err);
    if (!records)
        return;
    reloader->has_recalled = true;
    json_object_clear(folder->accepted);
    graph_folder_recall(folder, &(GraphOrigin){.allowed_signers = options->sources.allowed_signers},
                        records);
    graph_site_take_streams(&reloader->site);
}

/* current: root holds what the source holds now. */
static void reload_streams(Reloader *reloader, const char *root, bool current)
{
    GraphSite *site = &reloader->site;
    const GraphSources *sources = &reloader->options->sources;
    GraphOrigin origin = {root, sources->data, sources->allowed_signers};
    Err err;
    bool ok = graph_folder_load(&site->folder, &origin, &err);
    graph_site_take_streams(site);
    exchange_state(reloader);
    if (task_cancelled())
        return;
    if (site->folder.faults.count)
        report(&reloader->data_trouble, &site->folder.faults);
    else
        report_one(&reloader->data_trouble, ok, &err);

    /* A fault that is no stream's is the whole folder's. */
    bool read = ok;
    MAP_EACH (&site->folder.loaded, entry)
        read |= ((const LoadedStream *)entry->value)->refused;
    MAP_EACH (&site->streams, entry) {
        ServedStream *served = entry->value;
        const LoadedStream *loaded = map_get(&site->folder.loaded, entry->key);
        SERIES(scrapes, entry->key)->value++;
        if (!served->refreshed || (current && read && !loaded->refused))
            served->refreshed = clock_now() / SECOND;
    }
}

static bool visit_nothing(void *context UNUSED, const char *path UNUSED, const Node *file UNUSED,
                          Err *err UNUSED)
{
    return true;
}

/* The raw graph comes from release images, so it may lie outside the repository. */
static bool find_in_checkout(const GraphSources *sources, const char *root, Node *graph, Node *data,
                             Err *err)
{
    return node_find(sources->openshift_graph[0] == '/' ? NULL : root, sources->openshift_graph,
                     graph, err) &&
           node_find(root, sources->openshift_data, data, err);
}

static bool load_openshift(Reloader *reloader, const char *root, bool *changed, Err *err)
{
    const GraphSources *sources = &reloader->options->sources;
    AUTO_NODE Node graph = {0}, data = {0};
    if (root && !find_in_checkout(sources, root, &graph, &data, err)) {
        reloader->openshift_stamp = (Digest){0};
        return false;
    }
    const char *graph_path = root ? graph.real : sources->openshift_graph;
    const char *data_path = root ? data.real : sources->openshift_data;
    Digest stamp = openshift_stamp(graph_path, data_path);
    *changed = !digest_eq(&stamp, &reloader->openshift_stamp);
    if (!*changed)
        return true;
    /* The walk refuses links that leave the repository. */
    bool inside = !root || tree_walk(&data, &(Walker){NULL, visit_nothing, NULL}, err);
    OpenShiftGraph *loaded = inside ? openshift_load(graph_path, data_path, err) : NULL;
    Digest after = openshift_stamp(graph_path, data_path);
    if (!digest_eq(&stamp, &after)) {
        /* Half of a change could lack its blocked edges; the next look takes the whole. */
        openshift_free(loaded);
        *changed = false;
        return true;
    }
    /* A failure that the files did not cause is tried again. */
    if (loaded || err->kind == ERR_INPUT)
        reloader->openshift_stamp = stamp;
    if (loaded)
        graph_site_take_openshift(&reloader->site, loaded);
    else if (root)
        node_hide_root(&data, err);
    return loaded != NULL;
}

static void reload_openshift(Reloader *reloader, const char *root)
{
    Err err;
    bool changed = true, ok = load_openshift(reloader, root, &changed, &err);
    if (!changed)
        return;
    report_one(&reloader->openshift_trouble, ok, &err);
    /* Parsing takes several times what the graph keeps. */
    malloc_trim(0);
}

static void reload(Reloader *reloader)
{
    if (!reloader->has_recalled)
        exchange_state(reloader);
    /* Without the last serials, an old policy would pass for a new one. */
    bool knows_serials = reloader->has_recalled || !reloader->site.folder.accepted;
    bool current = !reloader->git || follow_git(reloader);
    const char *root = reloader->git ? git_follower_dir(reloader->git) : NULL;
    if (reloader->git && !root)
        return;
    if (reloader->site.has_streams && knows_serials && !task_cancelled())
        reload_streams(reloader, root, current);
    if (reloader->site.has_openshift && !task_cancelled())
        reload_openshift(reloader, root);
}

static bool serve(Reloader *reloader, Err *err)
{
    const GraphServerOptions *options = reloader->options;
    HttpServer *server =
        http_server_start(&(ServerOptions){.address = options->address,
                                           .handler = graph_route,
                                           .context = &reloader->site,
                                           .header_limit = 8 * KIB,
                                           .body_limit = 16 * KIB,
                                           .connection_limit = options->connection_limit,
                                           .keep_alive = KEEP_ALIVE,
                                           .any_method = true},
                          err);
    if (!server)
        return false;
    Probes probes = {graph_site_why_not_ready, &reloader->site};
    HttpServer *metrics =
        options->metrics_address ? probes_start(options->metrics_address, &probes, err) : NULL;
    bool ok = metrics || !options->metrics_address;
    if (ok) {
        log_info("listening on %s", http_server_address(server));
        do
            reload(reloader);
        while (task_sleep(options->interval));
    }
    if (metrics)
        http_server_stop(metrics);
    http_server_stop(server);
    return ok;
}

bool graph_server_run(const GraphServerOptions *options, Err *err)
{
    Reloader reloader = {.options = options,
                         .git_trouble.source = "git",
                         .data_trouble.source = "data",
                         .openshift_trouble.source = "openshift",
                         .state_trouble.source = "state"};
    if (options->git.url && !(reloader.git = git_follower_open(&options->git, err)))
        return err_wrap(err, "cannot follow the repository");
    graph_site_init(&reloader.site, options->sources.data != NULL,
                    options->sources.openshift_graph ? options->openshift_prefix : NULL);
    AUTO_JSON json_t *accepted = options->state.dir || options->state.kube ? json_object() : NULL;
    reloader.site.folder.accepted = accepted;
    bool ok = serve(&reloader, err);
    graph_site_free(&reloader.site);
    git_follower_close(reloader.git);
    strlist_free(&reloader.git_trouble.faults);
    strlist_free(&reloader.data_trouble.faults);
    strlist_free(&reloader.state_trouble.faults);
    strlist_free(&reloader.openshift_trouble.faults);
    return ok;
}
