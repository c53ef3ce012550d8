#include "render/translate/import.h"
#include "base/dns.h"
#include "base/log.h"
#include "cli/flags/command.h"
#include "cli/setup/import_checkout.h"
#include "kube/discovery.h"
#include "kube/list.h"
#include "manifest/yaml/yaml.h"
#include "render/content.h"

typedef struct {
    Args args;
    StrList files, checkouts;
    const char *cluster_ref;
    bool all_namespaces, correct_drift;
} Options;

static const Flag flags[] = {
    {"filename", 'f', FLAG_PATHS, OPTION(files), "PATH...",
     .help = "Files or folders to read in place of the cluster; - is standard input"},
    {"namespace", 'n', FLAG_TEXT, ARG(kube.namespace), "NAMESPACE",
     .help = "The namespace to read; with -f, that of objects which name none"},
    {"all-namespaces", 'A', FLAG_BOOL, OPTION(all_namespaces), .help = "Read the whole cluster"},
    {"checkout", 0, FLAG_LIST, OPTION(checkouts), "URL=DIR",
     .help = "A copy of a repository, to tell charts, kustomizations and manifests apart"},
    {"cluster-ref", 0, FLAG_TEXT, OPTION(cluster_ref), "NAMESPACE/NAME",
     .help = "The Cluster that stands for this one; otherwise each namespace gets one, local"},
    {"correct-drift", 0, FLAG_BOOL, OPTION(correct_drift),
     .help = "Leave an app automatic though it did not correct drift, as convoy will"},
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
    {"source.toolkit.fluxcd.io", "GitRepository", true},
    {"source.toolkit.fluxcd.io", "HelmRepository", true},
    {"source.toolkit.fluxcd.io", "OCIRepository", true},
};

/* held keeps what import borrows. */
static bool read_files(const StrList *paths, Import *import, json_t *held, Err *err)
{
    AUTO_RENDER Render render = {0};
    AUTO_CONTENT Content content = content_of_paths("manifests", paths);
    if (!content_render(&content, &render, err))
        return false;
    for (size_t i = 0; i < render.count; i++) {
        const RenderedObject *each = &render.objects[i];
        json_t *object = json_parse(each->json, strlen(each->json), err);
        json_array_append_new(held, object);
        if (!object || !import_add(import, object, each->place, false, err))
            return false;
    }
    return true;
}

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

static bool read_cluster(Kube *kube, const char *namespace, Import *import, json_t *held, Err *err)
{
    Discovery *discovery = discovery_new(kube);
    bool ok = discovery_refresh(discovery, NEVER, err);
    for (size_t i = 0; ok && i < COUNT(read_kinds); i++) {
        const Resource *resource =
            discovery_find(discovery, read_kinds[i].group, NULL, read_kinds[i].kind);
        if (!resource)
            continue;
        bool for_reference = read_kinds[i].for_reference;
        json_t *items =
            list_kind(kube, (Collection){resource, .namespace = namespace}, for_reference, err);
        json_array_append_new(held, items);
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
    const char *heading = NULL;
    size_t i;
    const json_t *note;
    json_array_foreach (json_at(result, "notes"), i, note) {
        const char *object = json_text(note, "object"), *effect = json_text(note, "effect");
        const char *field = json_text(note, "field");
        if (!str_eq(object, heading))
            text_line(&text, BOLD, "%s", heading = object);
        text_add(&text,
                 str_eq(effect, EFFECT_NOTE)     ? DIM
                 : str_eq(effect, EFFECT_MANUAL) ? YELLOW
                                                 : RED,
                 "  %-8s", effect);
        text_add(&text, PLAIN, "%s%s%s\n", field, *field ? ": " : "", json_text(note, "message"));
    }
    text_add(&text, PLAIN, "%s%d converted, %d of them made manual; %d skipped\n",
             heading ? "\n" : "", (int)json_int(result, "converted", 0),
             (int)json_int(result, "manual", 0), (int)json_int(result, "skipped", 0));
    output_write(stderr, &text);
}

static Outcome convert(const Options *options, Import *import, json_t *held)
{
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    if (options->files.count ? !read_files(&options->files, import, held, &err)
                             : !args_connect(&options->args, &connection, &err))
        return outcome_of_error(&err);
    const char *namespace = options->all_namespaces ? NULL : connection.namespace;
    if (connection.kube && !read_cluster(connection.kube, namespace, import, held, &err))
        return connection_report(&connection, &err);
    AUTO_JSON json_t *result = import_run(import);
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
    AUTO_JSON json_t *nested =
        json_pack("{so*}", "correctDrift", options->correct_drift ? json_true() : NULL);
    ImportRules rules = {.namespace = str_or(args->kube.namespace, "default"),
                         .cluster_namespace = cluster,
                         .cluster_name = name,
                         .options = nested};
    AUTO_JSON json_t *held = json_array();
    Import *import = import_new(&rules);
    Outcome outcome = convert(options, import, held);
    import_free(import);
    return outcome;
}

const Command import_command = {
    .path = "import",
    .usage = "[-f PATH... | -n NAMESPACE | -A] [flags]",
    .summary = "Convert the apps of Argo CD, Flux or Fleet",
    .description =
        "Print Releases and sources for Argo CD Applications, Flux Kustomizations and "
        "HelmReleases, and Fleet GitRepos. It changes nothing. What could not be carried "
        "over is listed on standard error, and a Release that might deploy something "
        "else than before is made manual.",
    .examples = "import -n argocd\n"
                "# From files, with a copy of the repository that they name\n"
                "import -f clusters/prod --checkout https://git.example.com/shop.git=.",
    .flags = {FLAGS(flags), FLAGS(output_flags), FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
