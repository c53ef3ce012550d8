#include "cli/deploy/inputs.h"

#include "cli/deploy/settings.h"
#include "manifest/ignore/rules.h"
#include "manifest/yaml/yaml.h"
#include "ops/check/check.h"
#include "source/files/tree.h"
#include "sync/produce/fleet_file.h"

const Flag content_flags[] = {
    {"filename", 'f', FLAG_PATHS, offsetof(ContentFlags, files), "PATH...",
     .help = "Manifests: files, folders (read recursively), or - for standard input"},
    {"include", 0, FLAG_LIST, offsetof(ContentFlags, include), "PATTERN",
     .help = "Read only those files of a folder that match; may be repeated"},
    {"exclude", 0, FLAG_LIST, offsetof(ContentFlags, exclude), "PATTERN",
     .help = "Leave out the files of a folder that match; may be repeated"},
    {"kustomize", 'k', FLAG_TEXT, offsetof(ContentFlags, kustomize), "DIR",
     .help = "A kustomization"},
    {"chart", 0, FLAG_TEXT, offsetof(ContentFlags, chart), "DIR",
     .help = "A Helm chart's folder or archive"},
    {"values", 0, FLAG_LIST, offsetof(ContentFlags, values), "FILE",
     .help = "Values for the chart; may be repeated, and the later wins"},
    {"set", 0, FLAG_LIST, offsetof(ContentFlags, set), "NAME=VALUE",
     .help = "One value for the chart, which wins over files; may be repeated"},
    {"jsonnet", 0, FLAG_TEXT, offsetof(ContentFlags, jsonnet), "FILE", .help = "A jsonnet program"},
    {"tla", 0, FLAG_LIST, offsetof(ContentFlags, tla), "NAME=VALUE",
     .help = "A top-level argument for it, as a string; may be repeated"},
    {"settings", 0, FLAG_TEXT, offsetof(ContentFlags, settings), "FILE",
     .help = "The renderer's settings, as in its block of a Release's spec.content"},
    {"decrypt", 0, FLAG_BOOL, offsetof(ContentFlags, local.decrypt),
     .help = "Decrypt what SOPS has encrypted, with the keys that your sops finds"},
    {"substitute", 0, FLAG_LIST, offsetof(ContentFlags, local.substitute), "NAME=VALUE",
     .help = "Fill in ${NAME}; may be repeated"},
    {"substitute-from", 0, FLAG_LIST, offsetof(ContentFlags, local.substitute_from), "FILE",
     .help = "Take variables from the ConfigMaps and Secrets in a file; may be repeated"},
    {"allow-unset", 0, FLAG_BOOL, offsetof(ContentFlags, local.allow_unset),
     .help = "Take a variable that is not set for an empty one"},
    {0},
};

const Flag input_flags[] = {
    {"prune", 0, FLAG_BOOL, offsetof(SyncPolicy, prune), NULL,
     "Delete what NAME deployed before and no longer has", "true"},
    {"create-namespace", 0, FLAG_BOOL, offsetof(SyncPolicy, create_namespace),
     .help = "Make the namespace if it is missing"},
    {"take-ownership", 0, FLAG_BOOL, offsetof(SyncPolicy, take_ownership),
     .help = "Take over objects that another release still has"},
    {"keep-history", 0, FLAG_COUNT, offsetof(SyncPolicy, keep_history), "N",
     "Remember this many syncs, with their renders", "10"},
    {0},
};

/* One without "=" gets no value. */
static json_t *name_and_value(const char *text)
{
    const char *end = strchrnul(text, '=');
    return json_pack("{s:o,s:o*}", "name", json_stringn_nocheck(text, (size_t)(end - text)),
                     "value", *end ? json_string_nocheck(end + 1) : NULL);
}

static json_t *set_entry(const char *text)
{
    return json_pack("{s:s,s:o}", "type", "set", "set", name_and_value(text));
}

static void append_each(json_t *spec, const char *key, const StrList *given,
                        json_t *(*convert)(const char *))
{
    if (given->count && !json_object_get(spec, key))
        json_object_set_new(spec, key, json_array());
    for (size_t i = 0; i < given->count; i++)
        json_array_append_new(json_object_get(spec, key), convert(given->items[i]));
}

const Flag deletion_flags[] = {
    {"include-namespaces", 0, FLAG_BOOL, offsetof(SyncPolicy, prune_namespaces),
     .help = "Also delete Namespaces, and with them all that they hold"},
    {"include-crds", 0, FLAG_BOOL, offsetof(SyncPolicy, prune_crds),
     .help = "Also delete CRDs, and with them all their resources"},
    {0},
};

const Flag ignore_flags[] = {
    {"ignore-differences", 0, FLAG_TEXT, 0, "FILE",
     .help = "Fields that others may change, as a Release's syncPolicy.ignoreDifferences"},
    {0},
};

const Flag hook_flags[] = {
    {"no-hooks", 0, FLAG_BOOL, offsetof(SyncPolicy, skip_hooks), .help = "Run no hooks"},
    {0},
};

bool inputs_choose_content(const ContentFlags *flags, Content *out, Err *err)
{
    int given = (flags->files.count > 0) + (flags->kustomize != NULL) + (flags->chart != NULL) +
                (flags->jsonnet != NULL);
    if (given != 1)
        return err_input(err, "give %s of -f PATH, -k DIR, --chart DIR and --jsonnet FILE",
                         given ? "only one" : "one");
    if (flags->values.count && !flags->chart)
        return err_input(err, "--values needs --chart");
    if (flags->set.count && !flags->chart)
        return err_input(err, "--set needs --chart");
    for (size_t i = 0; i < flags->set.count; i++)
        if (!strchr(flags->set.items[i], '='))
            return err_input(err, "--set takes NAME=VALUE");
    if (flags->include.count + flags->exclude.count && !flags->files.count)
        return err_input(err, "--include and --exclude need -f");
    if (flags->tla.count && !flags->jsonnet)
        return err_input(err, "--tla needs --jsonnet");
    const char *type = flags->chart       ? "helm"
                       : flags->kustomize ? "kustomize"
                       : flags->jsonnet   ? "jsonnet"
                                          : "manifests";
    char *path = (char *)(flags->chart ?: flags->kustomize ?: flags->jsonnet);
    *out = content_of_paths(type, path ? &(StrList){&path, 1} : &flags->files);
    if (flags->settings && !settings_read(flags->settings, out, err))
        return false;
    append_each(out->spec, "tla", &flags->tla, name_and_value);
    append_each(out->spec, "values", &flags->set, set_entry);
    append_each(out->spec, "include", &flags->include, json_string_nocheck);
    append_each(out->spec, "exclude", &flags->exclude, json_string_nocheck);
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

static SyncPolicy inputs_policy(const InputOptions *options)
{
    SyncPolicy policy = options->policy;
    policy.rollback = rollback_policy(options->rollback);
    policy.override = options->run.reason;
    policy.health = policy.one_shot = true;
    policy.skip_final_health = !options->run.wait;
    return policy;
}

static bool read_schedule_flags(Runner *runner, const ScheduleFlags *flags, Err *err)
{
    if (!flags->cron && !flags->duration && !flags->time_zone)
        return true;
    runner->flag_schedule = schedule_of_flags(flags, err);
    return runner->flag_schedule;
}

static bool read_ignored(const char *path, json_t **rules, Err *err)
{
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    return !path || (node_find(NULL, path, &file, err) && node_read(&file, MIB, &text, err) &&
                     (*rules = yaml_read_one(path, buf_text(&text), text.len, err)) &&
                     (ignore_rules_check(*rules, err) || err_wrap(err, "%s", path)));
}

static Gate input_failure(const Runner *runner, const Err *err)
{
    return task_cancelled()
               ? connection_cut_short(&runner->connection, "the input is not read and rendered yet")
               : gate_of_error(err);
}

static Gate prepare(Runner *runner, const InputOptions *options, LiveMode mode, LocalInputs *local)
{
    Err config_err, err;
    bool connected = runner_open(runner, &options->run, mode, &config_err);
    AUTO_JSON json_t *values = json_array();
    AUTO_CONTENT Content content = {0};
    AUTO_JSON json_t *ignored = NULL;
    if (!window_flags_check(&options->run, &err) ||
        !read_schedule_flags(runner, &options->schedule, &err) ||
        !read_ignored(options->ignored, &ignored, &err) ||
        !inputs_choose_content(&options->content, &content, &err) ||
        !local_inputs_open(&options->content.local, local, &content, &err) ||
        !local_values_read(&options->content.values, &content, values, &err))
        return input_failure(runner, &err);
    content.namespace = runner->connection.namespace;
    content.namespace_is_default = !options->run.args.kube.namespace;
    content.name = options->run.args.name;
    content.values = values;
    if (!connected)
        return gate_of_error(check_without_kubeconfig(&content, &err) ? &config_err : &err);

    AUTO_BUNDLE Bundle bundle = {0};
    if (!bundle_produce(runner->inventory, &content, (Rerender){.always = options->rerender},
                        &bundle, &err))
        return input_failure(runner, &err);
    redactor_add_all(&bundle.secrets, &local->secrets);
    /* sync_new reuses this reading. Without one, faults in the files are still worth knowing. */
    Err cluster_err;
    if (!discovery_refresh(runner->connection.target->discovery, NEVER, &cluster_err))
        return offline_check(&bundle.render, &err)
                   ? connection_failure(&runner->connection, &cluster_err)
                   : gate_of_error(&err);
    runner->content_schedule = json_incref(bundle.schedule);
    SyncPolicy policy = inputs_policy(options);
    policy.ignored = ignored;
    runner->sync = sync_new(runner->inventory, &bundle, &policy, &runner->host, &err);
    return runner->sync ? gate_go() : connection_failure(&runner->connection, &err);
}

Gate inputs_prepare(Runner *runner, const InputOptions *options, LiveMode mode)
{
    AUTO_LOCAL_INPUTS LocalInputs local = {0};
    Gate gate = prepare(runner, options, mode, &local);
    redactor_apply(&local.secrets, gate.message);
    return gate;
}
