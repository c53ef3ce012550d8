#include "render/helm/dependencies.h"

#include "base/semver.h"
#include "render/helm/files.h"

enum { MAX_DEPENDENCIES = 100, MAX_DEPTH = 8 };

#define FILE_SCHEME "file://"

/* helm takes `version: 2` for "2". The caller frees it. */
static char *version_of(const json_t *entry)
{
    const json_t *version = json_object_get(entry, "version");
    return json_is_number(version) ? json_to_text(version) : xstrdup(json_text(entry, "version"));
}

static bool satisfies(const char *version, const char *wanted)
{
    AUTO_RANGE VersionRange range = {0};
    Version parsed;
    Err invalid;
    return !*wanted || str_eq(version, wanted) ||
           (version_range_parse(wanted, &range, &invalid) && version_parse(version, &parsed) &&
            version_range_allows(&range, &parsed));
}

const char *chart_repository_alias(const char *repository)
{
    if (str_starts(repository, "alias:"))
        return repository + strlen("alias:");
    return *repository == '@' ? repository + 1 : NULL;
}

/* helm locks the URL that an alias stood for, on the machine where it ran. */
static bool is_pin_of(const json_t *pin, const json_t *entry)
{
    const char *repository = json_text(entry, "repository");
    return str_eq(json_str(pin, "name"), json_str(entry, "name")) &&
           (chart_repository_alias(repository) || str_eq(json_str(pin, "repository"), repository));
}

/* Aliases let one chart stand twice, so the search begins at the entry's own position. */
static char *locked_version(const json_t *lock, const json_t *entry, size_t position, Err *err)
{
    AUTO_FREE char *wanted = version_of(entry);
    if (json_is_null(lock))
        return TAKE(wanted);
    const json_t *pins = json_at(lock, "dependencies");
    size_t count = json_array_size(pins);
    for (size_t i = 0; i < count; i++) {
        const json_t *pin = json_array_get(pins, (position + i) % count);
        AUTO_FREE char *version = version_of(pin);
        if (is_pin_of(pin, entry) && satisfies(version, wanted))
            return TAKE(version);
    }
    err_input(err, "the lock file has no version that fits; run `helm dependency update`");
    return NULL;
}

static bool find_inside(const Node *chart, const char *path, const char *version,
                        Dependency *dependency, Err *err)
{
    if (!node_find_from(chart, path, &dependency->files, err))
        return false;
    AUTO_JSON json_t *definition = chart_read_yaml(&dependency->files, "Chart.yaml", err);
    if (!definition)
        return false;
    AUTO_FREE char *found = version_of(definition);
    if (!str_eq(json_str(definition, "name"), dependency->name))
        return err_input(err, "%s holds no chart of that name", dependency->files.shown);
    return satisfies(found, version) ||
           err_input(err, "%s has version %s, not %s", dependency->files.shown, found, version);
}

bool dependency_fetch(const DependencyResolver *resolver, const char *repository,
                      const char *version, Dependency *dependency, Err *err)
{
    AUTO_REMOTE Remote *registry = resolver->remote_for(resolver->context, repository, err);
    if (!registry)
        return false;
    AUTO_JSON json_t *wanted =
        json_pack("[{s:s,s:s}]", "name", dependency->name, "version", version);
    Remote remote = *registry;
    remote.wanted = wanted;
    Listing *listing = source_list(resolver->cache, &remote, NULL, err);
    CLEANUP(revision_free) Revision revision = {0};
    bool pinned = listing && listing_resolve(listing, json_array_get(wanted, 0), &revision, err);
    listing_unref(listing);
    if (pinned)
        dependency->checkout = source_checkout(resolver->cache, registry, &revision, err);
    return dependency->checkout &&
           node_find(checkout_dir(dependency->checkout), ".", &dependency->files, err);
}

static bool resolve_chart(const Node *chart, const char *folder, int depth,
                          const DependencyResolver *resolver, Dependencies *out, Err *err);

/* helm takes the older file where it finds one, whatever the chart's apiVersion. */
static json_t *read_either(const Node *chart, const char *older, const char *newer, Err *err)
{
    json_t *document = chart_read_yaml(chart, older, err);
    return json_is_null(document) ? chart_read_yaml(chart, newer, err) : document;
}

static bool resolve_entry(const Node *chart, const char *folder, int depth, const json_t *entry,
                          const char *version, const DependencyResolver *resolver,
                          Dependencies *out, Err *err)
{
    if (out->count == MAX_DEPENDENCIES || depth == MAX_DEPTH)
        return err_input(err, "over the limit of %d dependencies, nested %d deep", MAX_DEPENDENCIES,
                         MAX_DEPTH);
    Dependency *dependency = ARRAY_PUSH(out->items, out->count);
    dependency->name = xstrdup(json_text(entry, "name"));
    dependency->parent = xstrdup(folder);
    dependency->folder = xasprintf("%s/charts/" RESOLVED_PREFIX "%03zu", folder, out->count);
    const char *repository = json_text(entry, "repository");
    /* A packaged chart carries its own dependencies, and one in the source may not. */
    if (!str_starts(repository, FILE_SCHEME))
        return dependency_fetch(resolver, repository, version, dependency, err);
    if (!find_inside(chart, repository + strlen(FILE_SCHEME), version, dependency, err))
        return false;
    Node files = dependency->files; /* the array may move */
    return resolve_chart(&files, dependency->folder, depth + 1, resolver, out, err);
}

static bool resolve_chart(const Node *chart, const char *folder, int depth,
                          const DependencyResolver *resolver, Dependencies *out, Err *err)
{
    AUTO_JSON json_t *definition = read_either(chart, "requirements.yaml", "Chart.yaml", err);
    AUTO_JSON json_t *lock =
        definition ? read_either(chart, "requirements.lock", "Chart.lock", err) : NULL;
    if (!lock)
        return false;
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(definition, "dependencies"), i, entry) {
        if (!*json_text(entry, "repository"))
            continue; /* it is in charts/ */
        AUTO_FREE char *version = locked_version(lock, entry, i, err);
        if (!version || !resolve_entry(chart, folder, depth, entry, version, resolver, out, err))
            return err_wrap(err, "dependency %s", json_text(entry, "name"));
    }
    return true;
}

bool chart_dependencies_resolve(const char *root, const char *path,
                                const DependencyResolver *resolver, Dependencies *out, Err *err)
{
    AUTO_NODE Node chart = {0};
    return node_find(root, path, &chart, err) &&
           (!chart.is_dir || resolve_chart(&chart, ".", 0, resolver, out, err));
}

void dependencies_free(Dependencies *dependencies)
{
    for (size_t i = 0; i < dependencies->count; i++) {
        Dependency *dependency = &dependencies->items[i];
        free(dependency->name);
        free(dependency->parent);
        free(dependency->folder);
        node_free(&dependency->files);
        checkout_release(dependency->checkout);
    }
    free(dependencies->items);
    *dependencies = (Dependencies){0};
}
