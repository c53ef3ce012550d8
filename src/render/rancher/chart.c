#include "render/rancher/chart.h"

#include "io/file.h"
#include "render/helm/files.h"

#define OCI_SCHEME "oci://"
#define FILE_SCHEME "file://"

enum { DEEPEST_DEPENDENCY = 8, MOST_DEPENDENCIES = 100 };

const char *fleet_chart_address(const Node *folder, const json_t *helm)
{
    const char *chart = json_text(helm, "chart");
    AUTO_NODE Node local = {0};
    Err absent;
    if (*json_text(helm, "repo"))
        return json_text(helm, "repo");
    bool is_local = node_find_from(folder, chart + strspn(chart, "/"), &local, &absent);
    return is_local || !local.missing ? NULL : chart;
}

static bool is_web(const char *url)
{
    return str_starts(url, "https://") || str_starts(url, "http://");
}

bool fleet_chart_check(const char *address, const json_t *helm, Err *err)
{
    bool has_repo = *json_text(helm, "repo");
    if (str_starts(address, OCI_SCHEME))
        return strchr(address + strlen(OCI_SCHEME), '/') ||
               err_input(err, "helm.%s: names a registry, and no chart in it",
                         has_repo ? "repo" : "chart");
    if (has_repo)
        return (is_web(address) || err_input(err, "helm.repo: is no http, https or oci URL")) &&
               (*json_text(helm, "chart") || err_input(err, "helm.chart: helm.repo needs it"));
    AUTO_FREE char *path = xstrndup(address, strcspn(address, "?"));
    return (is_web(address) && (str_ends(path, ".tgz") || str_ends(path, ".tar.gz"))) ||
           err_input(err, "helm.chart: is no folder of the bundle, oci:// URL or URL of a .tgz; "
                          "a chart in another Git repository is not fetched");
}

static Checkout *fetch_listed(const DependencyResolver *resolver, const char *repository,
                              const char *name, const char *version, Err *err)
{
    AUTO_REMOTE Remote *registry = resolver->remote_for(resolver->context, repository, err);
    if (!registry)
        return NULL;
    AUTO_JSON json_t *wanted = json_pack("[{ssss}]", "name", name, "version", version);
    Remote remote = *registry;
    remote.wanted = wanted;
    Listing *listing = source_list(resolver->cache, &remote, NULL, err);
    CLEANUP(revision_free) Revision revision = {0};
    bool pinned = listing && listing_resolve(listing, json_array_get(wanted, 0), &revision, err);
    listing_unref(listing);
    return pinned ? source_checkout(resolver->cache, registry, &revision, err) : NULL;
}

static Checkout *fetch_archive(const DependencyResolver *resolver, const char *url, Err *err)
{
    AUTO_FREE char *path = xstrndup(url, strcspn(url, "?"));
    AUTO_FREE char *folder = path_dir(path);
    AUTO_REMOTE Remote *server = resolver->remote_for(resolver->context, folder, err);
    char *name = (char *)basename(path);
    Revision revision = {.id = name, .name = name, .label = name, .url = (char *)url};
    return server ? source_checkout(resolver->cache, server, &revision, err) : NULL;
}

static Checkout *fetch(const DependencyResolver *resolver, const char *address, const json_t *helm,
                       Err *err)
{
    const char *version = json_text(helm, "version");
    if (str_starts(address, OCI_SCHEME)) {
        AUTO_FREE char *registry = path_dir(address);
        AUTO_FREE char *name = xstrdup(basename(address));
        char *tag = name + strcspn(name, ":@");
        if (*tag)
            *tag++ = '\0';
        return fetch_listed(resolver, registry, name, str_or(tag, version), err);
    }
    return *json_text(helm, "repo")
               ? fetch_listed(resolver, address, json_text(helm, "chart"), version, err)
               : fetch_archive(resolver, address, err);
}

bool fleet_chart_fetch(const DependencyResolver *resolver, const char *address, const json_t *helm,
                       View *view, const char *path, Err *err)
{
    if (!fleet_chart_check(address, helm, err))
        return false;
    if (!resolver)
        return err_input(err, "helm.chart: charts are not fetched here");
    Checkout *checkout = fetch(resolver, address, helm, err);
    AUTO_NODE Node files = {0};
    bool ok = checkout && node_find(checkout_dir(checkout), ".", &files, err) &&
              view_copy(view, &files, path, err);
    checkout_release(checkout);
    /* It was applied when the archive was made. */
    AUTO_FREE char *rules = path_join(path, ".helmignore");
    view_remove(view, rules);
    return ok || err_wrap(err, "helm.chart");
}

static json_t *read_dependencies(const Node *chart, Err *err)
{
    AUTO_JSON json_t *older = chart_read_yaml(chart, "requirements.yaml", err);
    return json_is_null(older) ? chart_read_yaml(chart, "Chart.yaml", err) : TAKE(older);
}

static bool is_vendored(const StrList *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *rest = str_starts(names->items[i], name) ? names->items[i] + strlen(name) : "?";
        if (!*rest || (rest[0] == '-' && strspn(rest + 1, "v0123456789") && str_ends(rest, ".tgz")))
            return true;
    }
    return false;
}

static bool copy_dependencies(const Node *chart, View *view, int depth, int *left, Err *err)
{
    AUTO_JSON json_t *definition = read_dependencies(chart, err);
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(definition, "dependencies"), i, entry) {
        const char *repository = json_text(entry, "repository");
        AUTO_NODE Node files = {0};
        /* Past its limits, resolving them gives the error. */
        if (!str_starts(repository, FILE_SCHEME) || depth == DEEPEST_DEPENDENCY || --*left < 0)
            continue;
        if (!node_find_from(chart, repository + strlen(FILE_SCHEME), &files, err))
            return false;
        const char *path = files.real + strlen(files.root);
        if (!view_copy(view, &files, path + strspn(path, "/"), err) ||
            !copy_dependencies(&files, view, depth + 1, left, err))
            return false;
    }
    return definition != NULL;
}

bool fleet_chart_prepare(const Node *chart, View *view, bool *missing, Err *err)
{
    AUTO_JSON json_t *definition = read_dependencies(chart, err);
    AUTO_NODE Node charts = {0};
    AUTO_STRLIST StrList names = {0};
    if (!definition ||
        (node_find_from(chart, "charts", &charts, err) && !entry_list(charts.real, &names, err)))
        return false;
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(definition, "dependencies"), i, entry)
        *missing |= !is_vendored(&names, json_text(entry, "name"));
    return !*missing || copy_dependencies(chart, view, 0, &(int){MOST_DEPENDENCIES}, err);
}
