#include "base/log.h"
#include "cli/flags/command.h"
#include "cli/nodes/cycle_predict.h"
#include "cli/nodes/cycle_print.h"
#include "cli/nodes/cycle_watch.h"
#include "kube/list.h"
#include "nodes/request.h"
#include "nodes/spec.h"

#define PROGRAM "kubectl-cycle"

enum { KEEP_CONCURRENCY = -1 };

typedef struct {
    Args args;
    const char *selector, *prefix, *cycling_timeout, *template;
    StrList nodes;
    int64_t concurrency;
    bool skip_initial_checks, skip_pre_termination_checks;
    bool all, dry_run, allow_missing_keys, watch, version;
} Options;

static const Flag flags[] = {
    {"all", 0, FLAG_BOOL, OPTION(all), .help = "Cycle every NodeGroup"},
    {"selector", 'l', FLAG_TEXT, OPTION(selector), "LABELS",
     .help = "Cycle the NodeGroups that have these labels"},
    {"name", 0, FLAG_TEXT, OPTION(prefix), "PREFIX",
     .help = "Name each request PREFIX-GROUP; otherwise its name gets a random end"},
    {"namespace", 'n', FLAG_TEXT, ARG(kube.namespace), "NAMESPACE", "Where the requests go",
     CYCLE_DEFAULT_NAMESPACE},
    {"nodes", 0, FLAG_LIST, OPTION(nodes), "NODE,...", .help = "Replace only these nodes"},
    {"concurrency", 0, FLAG_INTEGER, OPTION(concurrency), "N",
     "How many nodes at once; -1 keeps the group's", "-1"},
    {"cycling-timeout", 0, FLAG_TEXT, OPTION(cycling_timeout), "DURATION",
     "How long one node may take to empty; 0 keeps the group's", "0"},
    {"skip-initial-health-checks", 0, FLAG_BOOL, OPTION(skip_initial_checks),
     .help = "Start even if the old nodes fail the health checks"},
    {"skip-pre-termination-checks", 0, FLAG_BOOL, OPTION(skip_pre_termination_checks),
     .help = "Leave out the pre-termination checks"},
    {"dry", 0, FLAG_BOOL, OPTION(dry_run),
     .help = "Create nothing; check the requests, and say what would block them or have downtime"},
    {"watch", 'w', FLAG_BOOL, OPTION(watch),
     .help = "Show each node's progress, and exit with the outcome"},
    {"timeout", 0, FLAG_DURATION, ARG(timeout), "DURATION",
     "Stop waiting after this long, while the cycle goes on; 0 for never", "0"},
    {"output", 'o', FLAG_TEXT, ARG(output), "FORMAT",
     .help = "Print the requests, and create none: json, yaml, name, jsonpath, jsonpath-as-json, "
             "jsonpath-file, go-template, go-template-file, template or templatefile"},
    {"template", 0, FLAG_TEXT, OPTION(template), "TEXT",
     .help = "The template of --output, or its file"},
    {"allow-missing-template-keys", 0, FLAG_BOOL, OPTION(allow_missing_keys), NULL,
     "Pass over a field that a template names and a request lacks", "true"},
    {"version", 'v', FLAG_BOOL, OPTION(version), .help = "Print the version"},
    /* Cyclops takes these from kubectl's library, and they change nothing there either. */
    {"filename", 'f', FLAG_TEXT, .offset = NOWHERE},
    {"recursive", 'R', FLAG_BOOL, .offset = NOWHERE},
    {"show-managed-fields", 0, FLAG_BOOL, .offset = NOWHERE},
    {0},
};

static const char *fault_of_selection(const Options *options)
{
    bool by_label = !str_empty(options->selector), by_name = options->args.words.count > 0;
    if (options->all)
        return by_label || by_name ? "cannot use label selector or cnr names with --all specified"
                                   : NULL;
    if (by_label && by_name)
        return "cannot use both --selector and named arguments at the same time";
    return by_label || by_name ? NULL
                               : "no selection arguments given. use --all to select all nodegroups";
}

static json_t *fetch_groups(Kube *kube, const Options *options, Err *err)
{
    if (options->args.words.count == 0)
        return subject_list(kube, &(Collection){&resource_node_groups, .labels = options->selector},
                            err);
    AUTO_JSON json_t *groups = json_array();
    for (size_t i = 0; i < options->args.words.count; i++) {
        Subject subject = {&resource_node_groups, "", options->args.words.items[i]};
        if (!*subject.name) {
            err_input(err, "a group's name is empty");
            return NULL;
        }
        /* Two requests for one group would work against each other. */
        if (json_find(groups, "metadata.name", subject.name))
            continue;
        json_t *group = subject_get(kube, &subject, err);
        if (!group)
            return NULL;
        json_array_append_new(groups, group);
    }
    return TAKE(groups);
}

/* What the flags say about each request. */
typedef struct {
    char *prefix;
    StrList nodes;
    Millis timeout;
} Overrides;

static void overrides_free(Overrides *overrides)
{
    free(overrides->prefix);
    strlist_free(&overrides->nodes);
}

static bool overrides_parse(const Options *options, Overrides *out, Err *err)
{
    out->prefix = xstrdup(str_or(options->prefix, ""));
    str_make_printable(out->prefix);
    str_lower(out->prefix);
    for (size_t i = 0; i < options->nodes.count; i++) {
        AUTO_FREE char *names = xstrdup(options->nodes.items[i]);
        str_make_printable(names);
        for (char *rest = names; rest;) {
            const char *name = strsep(&rest, ",");
            /* As from an unset variable, which must not come to mean the whole group. */
            if (!*name)
                return err_input(err, "--nodes: a name is empty; leave the flag out for all nodes");
            strlist_add(&out->nodes, name);
        }
    }
    return cycle_duration_parse(options->cycling_timeout, &out->timeout, err) ||
           err_wrap(err, "--cycling-timeout");
}

static void set_switch(json_t *object, const char *key, bool on)
{
    if (on)
        json_object_set_new(object, key, json_true());
    else
        json_object_del(object, key);
}

static json_t *make_request(const json_t *group, const Options *options, const Overrides *overrides)
{
    RequestOrigin origin = {str_or(options->args.kube.namespace, CYCLE_DEFAULT_NAMESPACE),
                            overrides->prefix, !*overrides->prefix, "cli", &overrides->nodes};
    json_t *request = cycle_request_from_group(group, &origin);
    json_t *spec = json_at(request, "spec"), *settings = json_ensure(spec, "cycleSettings");
    if (options->concurrency != KEEP_CONCURRENCY)
        json_object_set_new(settings, "concurrency", json_integer(options->concurrency));
    if (overrides->timeout != 0)
        json_set_text(settings, "cyclingTimeout", options->cycling_timeout);
    set_switch(spec, "skipInitialHealthChecks", options->skip_initial_checks);
    set_switch(spec, "skipPreTerminationChecks", options->skip_pre_termination_checks);
    return request;
}

static json_t *make_requests(const json_t *groups, const json_t *nodes, const Options *options,
                             const Overrides *overrides)
{
    json_t *requests = json_array();
    size_t i;
    const json_t *group;
    json_array_foreach (groups, i, group) {
        AUTO_JSON json_t *request = make_request(group, options, overrides);
        AUTO_FREE char *name = cycle_request_example_name(request);
        Err err;
        if (cycle_request_check_new(request, nodes, &err))
            json_array_append(requests, request);
        else
            cycle_say(YELLOW, "[skipping]", " %s because %s", name, err.text);
    }
    if (json_array_size(requests) == json_array_size(groups))
        cycle_say(GREEN, "all nodegroups valid!", "%s", "");
    return requests;
}

/* Gives those that the server took. */
static json_t *create_all(Kube *kube, const json_t *requests, bool dry_run)
{
    const char *action = dry_run ? "[dry mode]" : "[applying]";
    json_t *created = json_array();
    for (size_t i = 0; i < json_array_size(requests) && !task_cancelled(); i++) {
        Err err;
        json_t *stored = cycle_request_create(kube, json_array_get(requests, i), dry_run, &err);
        AUTO_FREE char *name =
            cycle_request_example_name(stored && !dry_run ? stored : json_array_get(requests, i));
        cycle_say(CYAN, action, " %s%s", name, stored ? " OK" : "");
        if (stored)
            json_array_append_new(created, stored);
        else
            cycle_say(RED, "[ failed ]", " to apply %s because %s", name, err.text);
    }
    return created;
}

static Outcome apply(const Connection *connection, const json_t *requests, const Options *options)
{
    AUTO_JSON json_t *created = create_all(connection->kube, requests, options->dry_run);
    size_t failed = json_array_size(requests) - json_array_size(created);
    const json_t *first = json_array_get(created, 0);
    const char *prefix = json_label(first, LABEL_CYCLE_NAME);
    cycle_say(GREEN, "DONE!", " Applied %zu CNRs successfully%s", json_array_size(created),
              options->dry_run ? " as a dry run; none was created" : "");
    if (failed)
        cycle_say(PLAIN, "", "%zu CNRs failed", failed);
    if (prefix && !options->watch && !options->dry_run)
        cycle_say(PLAIN, "", "kubectl -n %s get cnr -l name=%s to see applied CNRs",
                  json_text(first, "metadata.namespace"), prefix);
    Outcome watched = first && options->watch ? cycle_watch(connection, created) : OUTCOME_DONE;
    return failed ? OUTCOME_FAILED : watched;
}

/* NULL if they cannot be made, which has been said. */
static json_t *prepare(const Connection *connection, const Options *options,
                       const Overrides *overrides)
{
    Err err;
    cycle_say(PLAIN, "", "fetching nodegroups...");
    AUTO_JSON json_t *groups = fetch_groups(connection->kube, options, &err);
    Collection all_nodes = {&resource_nodes, .metadata_only = true};
    AUTO_JSON json_t *nodes = groups ? subject_list(connection->kube, &all_nodes, &err) : NULL;
    if (!nodes) {
        cycle_say(RED,
                  groups ? "failed to list nodes:" : "failed to get all specified node groups:",
                  " %s", connection_failure(connection, &err).message);
        return NULL;
    }
    cycle_say(PLAIN, "", "generating + validating CNRs");
    json_t *requests = make_requests(groups, nodes, options, overrides);
    if (options->dry_run)
        cycle_predict(connection->kube, requests, nodes);
    return requests;
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    if (options->version) {
        output_line(PROGRAM " version %s", CONVOY_VERSION);
        return OUTCOME_DONE;
    }
    if (args_given(args, "filename"))
        log_warn("--filename has no effect: NodeGroups are read from the cluster");
    if (fault_of_selection(options)) {
        cycle_say(RED, "invalid list options..", " Reason: %s", fault_of_selection(options));
        return OUTCOME_FAILED;
    }
    bool prints = args->output || options->template;
    if (options->watch && (prints || options->dry_run))
        return outcome_of_misuse(
            "--watch has nothing to follow with --dry, --output or --template");
    Err err;
    PrintFormat format = {args->output, options->template, options->allow_missing_keys};
    CLEANUP(overrides_free) Overrides overrides = {0};
    AUTO_CONNECTION Connection connection = {0};
    if (!print_format_check(&format, &err) || !overrides_parse(options, &overrides, &err) ||
        !args_connect(args, &connection, &err))
        return outcome_of_error(&err);

    AUTO_JSON json_t *requests = prepare(&connection, options, &overrides);
    if (!requests)
        return OUTCOME_FAILED;
    if (json_array_size(requests) == 0) {
        cycle_say(GREEN, "No CNRs generated, goodbye!", "%s", "");
        return OUTCOME_DONE;
    }
    if (!prints)
        return apply(&connection, requests, options);
    cycle_say(YELLOW, "--output specified.", " outputting CNRs to stdout instead of applying");
    return cycle_print(requests, &format, &err) ? OUTCOME_DONE
                                                : connection_report(&connection, &err);
}

const Command nodes_cycle_command = {
    .path = "nodes cycle",
    .program = PROGRAM,
    .usage = "(GROUP... | -l LABELS | --all) [flags]",
    .summary = "Replace the nodes of NodeGroups",
    .description = "Create a CycleNodeRequest for each NodeGroup. The controller then replaces its "
                   "nodes in batches: new machines first, then the drain. A group that is invalid "
                   "or has no nodes is skipped.",
    .examples = "nodes cycle workers --watch\n"
                "# Two nodes only, under the name kernel-workers\n"
                "nodes cycle workers --name kernel --nodes node-a,node-b\n"
                "# See the requests, and create none\n"
                "nodes cycle -l tier=web -o yaml",
    .name = NAME_WORDS,
    .flags = {FLAGS(flags)},
    .options_size = sizeof(Options),
    .run = run,
};
