#include "render/translate/import.h"
#include "base/dns.h"
#include "base/log.h"
#include "cli/flags/command.h"
#include "cli/setup/apps_view.h"
#include "kube/discovery.h"
#include "kube/list.h"
#include "manifest/yaml/yaml.h"
#include "ops/render/checkouts.h"
#include "ops/render/render.h"
#include "ops/render/roots.h"

typedef struct {
    Args args;
    StrList files, checkouts, allowed, left_out;
    const char *cluster_ref;
    bool all_namespaces, correct_drift;
} Options;

static const Flag flags[] = {
    {"filename", 'f', FLAG_PATHS, OPTION(files), "PATH...",
     .help = "Files, folders or kustomizations, in place of the cluster; - is standard input"},
    {"namespace", 'n', FLAG_TEXT, ARG(kube.namespace), "NAMESPACE",
     .help = "The namespace to read; with -f, that of objects which name none"},
    {"all-namespaces", 'A', FLAG_BOOL, OPTION(all_namespaces), .help = "Read the whole cluster"},
    {"checkout", 0, FLAG_LIST, OPTION(checkouts), "URL=DIR",
     .help = "A copy of a repository, in which the nested apps are checked; may be repeated"},
    {"cluster-ref", 0, FLAG_TEXT, OPTION(cluster_ref), "NAMESPACE/NAME",
     .help = "The Cluster that stands for this one; otherwise one is made, local"},
    {"allow-namespace", 0, FLAG_LIST, OPTION(allowed), "NAMESPACE",
     .help = "Let its Releases use the Cluster and all sources; * is all; may be repeated"},
    {"leave-out", 0, FLAG_LIST, OPTION(left_out), "KIND:FIELD[=VALUE]",
     .help = "Translate the apps without this field, which would hold them; may be repeated"},
    {"correct-drift", 0, FLAG_BOOL, OPTION(correct_drift),
     .help = "Correct drift also for the apps that did not"},
    {0},
};

static const struct {
    const char *group, *kind;
    bool for_reference; /* wherever it is, since apps may name one in another namespace */
} read_kinds[] = {
    {"argoproj.io", "Application", false},
    {"helm.toolkit.fluxcd.io", "HelmRelease", false},
    {"kustomize.toolkit.fluxcd.io", "Kustomization", false},
    {"fleet.cattle.io", "GitRepo", false},
    {"argoproj.io", "AppProject", true},
    {"argoproj.io", "ApplicationSet", false},
    {"source.extensions.fluxcd.io", "ArtifactGenerator", true},
    {"source.toolkit.fluxcd.io", "GitRepository", true},
    {"source.toolkit.fluxcd.io", "HelmRepository", true},
    {"source.toolkit.fluxcd.io", "OCIRepository", true},
};

static json_t *list_kind(Kube *kube, Collection collection, bool anywhere, Err *err)
{
    json_t *items = anywhere ? kube_list_some(kube, &(Collection){.resource = collection.resource},
                                              SIZE_MAX, err)
                             : NULL;
    if (!anywhere || (!items && err->status == HTTP_FORBIDDEN))
        items = kube_list_some(kube, &collection, SIZE_MAX, err);
    /* An app that needs one of these will say that it is missing. */
    return !items && anywhere && err->status == HTTP_FORBIDDEN ? json_array() : items;
}

static bool read_cluster(Kube *kube, const char *namespace, Import *import, Err *err)
{
    Discovery *discovery = discovery_new(kube);
    bool ok = discovery_refresh(discovery, NEVER, err);
    for (size_t i = 0; ok && i < COUNT(read_kinds); i++) {
        const Resource *resource =
            discovery_find(discovery, read_kinds[i].group, NULL, read_kinds[i].kind);
        if (!resource)
            continue;
        bool for_reference = read_kinds[i].for_reference;
        AUTO_JSON json_t *items =
            list_kind(kube, (Collection){resource, .namespace = namespace}, for_reference, err);
        ok = items;
        for (size_t k = 0; ok && k < json_array_size(items); k++)
            ok = import_add(import, json_array_get(items, k), "the cluster", for_reference, err);
    }
    discovery_free(discovery);
    return ok;
}

static void print_objects(const json_t *objects)
{
    AUTO_TEXT Text text = {0};
    for (size_t i = 0; i < json_array_size(objects); i++) {
        buf_adds(&text.buf, i ? "---\n" : "");
        yaml_write(json_array_get(objects, i), &text.buf);
    }
    output_write(stdout, &text);
}

static void print_notes(const json_t *result)
{
    AUTO_TEXT Text text = output_text(stderr);
    notes_view(json_at(result, "notes"), &text);
    text_add(&text, PLAIN, "%d converted, %d of them made manual; %d skipped\n",
             (int)json_int(result, "converted", 0), (int)json_int(result, "manual", 0),
             (int)json_int(result, "skipped", 0));
    output_write(stderr, &text);
}

/* What the controller will find below the roots. That changes neither the output nor the exit code,
 * as one app stops no other. */
static bool print_nested(const Options *options, const json_t *result, const json_t *given,
                         Err *err)
{
    AUTO_JSON json_t *roots =
        roots_to_follow(result, given, str_or(options->args.kube.namespace, "default"));
    AUTO_JSON json_t *report =
        render_follow(roots, &(RenderOptions){.checkouts = &options->checkouts}, err);
    AUTO_TEXT Text text = output_text(stderr);
    size_t i;
    const json_t *app;
    json_array_foreach (json_at(report, "apps"), i, app) {
        const char *state = json_text(app, "state");
        if (!json_at(app, "parent") || !(str_eq(state, APP_HELD) || str_eq(state, APP_FAILED)))
            continue;
        text_add(&text, RED, "%-8s", state);
        text_add(&text, PLAIN, "%s/%s: %s\n", json_text(app, "namespace"), json_text(app, "name"),
                 json_text(app, "message"));
    }
    if (report)
        apps_view_summary(report, &text);
    output_write(stderr, &text);
    return report;
}

static Outcome convert(const Options *options, Import *import)
{
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    AUTO_JSON json_t *given = json_array();
    if (options->files.count
            ? !roots_read(NULL, &options->files, &options->checkouts, import, given, &err)
            : !args_connect(&options->args, &connection, &err))
        return outcome_of_error(&err);
    const char *namespace = options->all_namespaces ? NULL : connection.namespace;
    if (connection.kube && !read_cluster(connection.kube, namespace, import, &err))
        return connection_report(&connection, &err);
    AUTO_JSON json_t *result = roots_convert(import, &options->files, &options->checkouts, &err);
    if (!result || (options->checkouts.count && !print_nested(options, result, given, &err)))
        return outcome_of_error(&err);
    if (args_want_json(&options->args))
        output_json(result);
    else
        print_objects(json_at(result, "objects"));
    if (json_int(result, "converted", 0) + json_int(result, "skipped", 0) == 0) {
        if (json_array_size(json_at(result, "notes")))
            print_notes(result);
        log_error("found no Application, Kustomization, HelmRelease or GitRepo%s%s%s",
                  namespace ? " in namespace " : "", str_or(namespace, ""),
                  namespace ? "; try -A" : "");
        return OUTCOME_FAILED;
    }
    print_notes(result);
    return json_int(result, "skipped", 0) ? OUTCOME_FAILED : OUTCOME_DONE;
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    Err err;
    if (options->files.count && options->all_namespaces)
        return outcome_of_misuse(
            "--all-namespaces is for the cluster; -f reads all that it is given");
    if (!checkouts_check(&options->checkouts, &err))
        return outcome_of_error(&err);
    AUTO_FREE char *cluster = xstrdup(options->cluster_ref);
    char *name = cluster;
    strsep(&name, "/");
    if (cluster && !(name && is_dns_subdomain(cluster) && is_dns_subdomain(name)))
        return outcome_of_misuse("--cluster-ref: write it as NAMESPACE/NAME");
    AUTO_JSON json_t *nested = json_object();
    if (!import_set_leave_out(nested, &options->left_out, &err))
        return outcome_of_misuse("--leave-out: %s", err.text);
    if (options->correct_drift)
        json_object_set_new(nested, "correctDrift", json_true());
    if (options->allowed.count)
        json_object_set_new(nested, "allowedNamespaces", json_array());
    for (size_t i = 0; i < options->allowed.count; i++) {
        const char *each = options->allowed.items[i];
        if (!is_dns_label(each) && !str_eq(each, "*"))
            return outcome_of_misuse("--allow-namespace: give the name of a namespace, or *");
        json_array_append_new(json_at(nested, "allowedNamespaces"), json_string(each));
    }
    ImportRules rules = {.namespace = str_or(args->kube.namespace, "default"),
                         .cluster_namespace = cluster,
                         .cluster_name = name,
                         .options = nested};
    Import *import = import_new(&rules);
    Outcome outcome = convert(options, import);
    import_free(import);
    return outcome;
}

const Command import_command = {
    .path = "import",
    .usage = "[-f PATH... | -n NAMESPACE | -A] [flags]",
    .summary = "Convert the apps of Argo CD, Flux or Fleet",
    .description =
        "Print Releases and sources for the apps of Argo CD, Flux and Fleet. They follow the apps "
        "that are nested in them, so the root of a repository is enough. It changes nothing. What "
        "could not be carried over is listed on standard error, and a Release that might deploy "
        "something else than before is made manual.",
    .examples = "import -n argocd\n"
                "# From files, with a copy of the repository that they name\n"
                "import -f clusters/prod --checkout https://git.example.com/shop.git=.",
    .flags = {FLAGS(flags), FLAGS(output_flags), FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
