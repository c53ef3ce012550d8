#include "cli/deploy/inputs.h"

#include "cli/deploy/offline.h"
#include "cli/flags/schedule.h"
#include "cli/flags/window.h"
#include "io/stdin.h"
#include "manifest/values.h"
#include "manifest/yaml/yaml.h"
#include "source/files/tree.h"
#include "sync/produce/fleet_file.h"

const Flag content_flags[] = {
    {"filename", 'f', FLAG_PATHS, OPTION(files), "PATH...",
     .help = "Manifests: files, folders (read recursively), or - for standard input"},
    {"kustomize", 'k', FLAG_TEXT, OPTION(kustomize), "DIR", .help = "A kustomization"},
    {"chart", 0, FLAG_TEXT, OPTION(chart), "DIR", .help = "A Helm chart's folder or archive"},
    {"values", 0, FLAG_LIST, OPTION(values), "FILE",
     .help = "Values for the chart; may be repeated, and the later wins"},
    {"jsonnet", 0, FLAG_TEXT, OPTION(jsonnet), "FILE", .help = "A jsonnet program"},
    {"tla", 0, FLAG_LIST, OPTION(tla), "NAME=VALUE",
     .help = "A top-level argument for it, as a string; may be repeated"},
    {0},
};

const Flag input_flags[] = {
    {"prune", 0, FLAG_BOOL, OPTION(prune), NULL,
     "Delete what NAME deployed before and no longer has", "true"},
    {"create-namespace", 0, FLAG_BOOL, OPTION(create_namespace),
     .help = "Make the namespace if it is missing"},
    {"take-ownership", 0, FLAG_BOOL, OPTION(take_ownership),
     .help = "Take over objects that another release still has"},
    {"keep-history", 0, FLAG_COUNT, OPTION(keep_history), "N",
     "Remember this many syncs, with their renders", "10"},
    {0},
};

json_t *inputs_read_yaml(const char *path, Err *err)
{
    AUTO_BUF Buf text = {0};
    if (!stdin_or_file_read(path, MANIFEST_MAX_BYTES, &text, err))
        return NULL;
    return yaml_read_one(stdin_or_file_name(path), buf_text(&text), text.len, err);
}

bool inputs_read_values(const StrList *files, json_t *values, Err *err)
{
    for (size_t i = 0; i < files->count; i++) {
        AUTO_BUF Buf text = {0};
        if (!stdin_or_file_read(files->items[i], MANIFEST_MAX_BYTES, &text, err))
            return false;
        AUTO_JSON json_t *document = values_read(stdin_or_file_name(files->items[i]), &text, err);
        if (!document)
            return false;
        if (json_is_object(document))
            json_array_append(values, document);
    }
    return true;
}

/* As spec.content.jsonnet.tla has them. One without "=" gets no value, and is refused later. */
static json_t *top_level_arguments(const StrList *given)
{
    json_t *arguments = json_array();
    for (size_t i = 0; i < given->count; i++) {
        const char *text = given->items[i], *end = strchrnul(text, '=');
        json_array_append_new(arguments,
                              json_pack("{s:o,s:o*}", "name",
                                        json_stringn_nocheck(text, (size_t)(end - text)), "value",
                                        *end ? json_string_nocheck(end + 1) : NULL));
    }
    return arguments;
}

bool inputs_choose_content(const Options *options, Content *out, Err *err)
{
    int given = (options->files.count > 0) + (options->kustomize != NULL) +
                (options->chart != NULL) + (options->jsonnet != NULL);
    if (given != 1)
        return err_input(err, "give %s of -f PATH, -k DIR, --chart DIR and --jsonnet FILE",
                         given ? "only one" : "one");
    if (options->values.count && !options->chart)
        return err_input(err, "--values needs --chart");
    if (options->tla.count && !options->jsonnet)
        return err_input(err, "--tla needs --jsonnet");
    const char *type = options->chart       ? "helm"
                       : options->kustomize ? "kustomize"
                       : options->jsonnet   ? "jsonnet"
                                            : "manifests";
    char *path = (char *)(options->chart ?: options->kustomize ?: options->jsonnet);
    *out = content_of_paths(type, path ? &(StrList){&path, 1} : &options->files);
    json_object_set_new(out->spec, "tla", top_level_arguments(&options->tla));
    return !path || *path || err_input(err, "a path is empty");
}

static bool check_without_kubeconfig(const Content *content, Err *err)
{
    AUTO_RENDER Render render = {0};
    AUTO_BUNDLE Bundle settings = {0};
    AUTO_NODE Node found = {0};
    if (!fleet_file_read(content, &settings, err))
        return false;
    return content->renderer->reads_cluster
               ? node_find(NULL, content->paths.items[0], &found, err)
               : content_render(content, &render, err) && offline_check(&render, err);
}

static RollbackPolicy rollback_policy(const char *word)
{
    return str_eq(word, "on-release-failure") ? ROLLBACK_ON_RELEASE_FAILURE
           : str_eq(word, "on-wave-failure")  ? ROLLBACK_ON_WAVE_FAILURE
                                              : ROLLBACK_NEVER;
}

SyncPolicy inputs_policy(const Options *options)
{
    return (SyncPolicy){.prune = options->prune,
                        .prune_namespaces = options->include_namespaces,
                        .prune_crds = options->include_crds,
                        .allow_mass_prune = options->allow_mass_prune,
                        .skip_hooks = options->no_hooks,
                        .rollback = rollback_policy(options->rollback),
                        .keep_history = options->keep_history,
                        .health = true,
                        .create_namespace = options->create_namespace,
                        .take_ownership = options->take_ownership,
                        .override = options->reason,
                        .one_shot = true,
                        .skip_final_health = !options->wait};
}

static bool read_schedule_flags(Runner *runner, Err *err)
{
    const Options *options = runner->options;
    if (!options->cron && !options->duration && !options->time_zone)
        return true;
    runner->flag_schedule = schedule_of_flags(options, err);
    return runner->flag_schedule;
}

static Gate input_failure(const Runner *runner, const Err *err)
{
    return task_cancelled()
               ? connection_cut_short(&runner->connection, "the input is not read and rendered yet")
               : gate_of_error(err);
}

Gate inputs_prepare(Runner *runner, const Options *options, LiveMode mode)
{
    Err config_err, err;
    bool connected = runner_open(runner, options, mode, &config_err);
    AUTO_JSON json_t *values = json_array();
    AUTO_CONTENT Content content = {0};
    if (!window_flags_check(options, &err) || !read_schedule_flags(runner, &err) ||
        !inputs_choose_content(options, &content, &err) ||
        !inputs_read_values(&options->values, values, &err))
        return input_failure(runner, &err);
    content.namespace = runner->connection.namespace;
    content.namespace_is_default = !options->kube.namespace;
    content.name = options->name;
    content.values = values;
    if (!connected)
        return gate_of_error(check_without_kubeconfig(&content, &err) ? &config_err : &err);

    AUTO_BUNDLE Bundle bundle = {0};
    if (!bundle_produce(runner->inventory, &content, (Rerender){.always = options->rerender},
                        &bundle, &err))
        return input_failure(runner, &err);
    /* sync_new reuses this reading. Without one, faults in the files are still worth knowing. */
    Err cluster_err;
    if (!discovery_refresh(runner->connection.target->discovery, NEVER, &cluster_err))
        return offline_check(&bundle.render, &err)
                   ? connection_failure(&runner->connection, &cluster_err)
                   : gate_of_error(&err);
    runner->content_schedule = json_incref(bundle.schedule);
    SyncPolicy policy = inputs_policy(options);
    runner->sync = sync_new(runner->inventory, &bundle, &policy, &runner->host, &err);
    return runner->sync ? gate_go() : connection_failure(&runner->connection, &err);
}
