#include "ops/plan/find_roots.h"

#include "io/file.h"
#include "manifest/object.h"
#include "manifest/yaml/yaml.h"
#include "source/files/tree.h"

/* Where `flux bootstrap` writes, within the folder of a cluster. */
#define BOOTSTRAPPED "flux-system"
#define LARGEST_FILE (8 * MIB)

typedef struct {
    const char *top, *path;
    json_t *apps;    /* the files with apps of other tools: the folders that those deploy */
    json_t *own;     /* as keys, the files with convoy's kinds */
    json_t *sources; /* by the name of a GitRepository: its URLs */
    json_t *used;    /* as keys, the names of those from which a folder that is here is deployed */
    json_t *urls;
} Search;

static void search_clear(Search *search)
{
    json_t *const owned[] = {search->apps, search->own, search->sources, search->used,
                             search->urls};
    for (size_t i = 0; i < COUNT(owned); i++)
        json_decref(owned[i]);
}

/* Without "./" and a last slash. */
static char *tidy_path(const char *path)
{
    while (str_starts(path, "./") || *path == '/')
        path += strspn(path + (*path == '.'), "/") + (*path == '.');
    char *tidy = xstrdup(str_eq(path, ".") ? "" : path);
    while (str_ends(tidy, "/"))
        tidy[strlen(tidy) - 1] = '\0';
    return tidy;
}

static bool is_here(const Search *search, const char *folder)
{
    AUTO_FREE char *plain = xstrndup(folder, strcspn(folder, "{*"));
    AUTO_FREE char *parent = str_eq(plain, folder) ? xstrdup(plain) : path_dir(plain);
    AUTO_NODE Node node = {0};
    return node_find(search->top, str_or(parent, "."), &node, &(Err){0});
}

static void add_once(json_t *list, const char *text)
{
    if (text && !json_has_text(list, text))
        json_array_append_new(list, json_string(text));
}

static json_t *list_at(json_t *map, const char *key)
{
    if (!json_object_get(map, key))
        json_object_set_new(map, key, json_array());
    return json_object_get(map, key);
}

static const char *folder_of_app(const json_t *spec)
{
    const json_t *content =
        json_object_get(json_at(spec, "content"), json_text(spec, "content.type"));
    const json_t *generator = json_array_get(json_at(spec, "generators"), 0);
    return json_str(spec, "path") ?: json_str(spec, "sync.path") ?: json_str(spec, "source.path")
           ?: json_string_value(json_array_get(json_at(spec, "paths") ?: json_at(content, "paths"), 0))
           ?: json_str(content, "path")
           ?: json_str(json_array_get(json_at(generator, "git.directories") ?: json_at(generator, "git.files"), 0), "path");
}

static bool note_object(void *context, json_t *value, int line UNUSED, Err *err UNUSED)
{
    Search *search = context;
    AUTO_JSON json_t *object = value;
    const json_t *spec = json_at(object, "spec");
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    bool is_own = str_ends(group, ".convoy.kumodo.io");
    if (is_own)
        json_object_set_new(search->own, search->path, json_true());
    if (str_eq(json_str(object, "kind"), "GitRepository"))
        add_once(list_at(search->sources, json_text(object, "metadata.name")),
                 json_str(spec, "url"));
    bool is_app = object_is(object, "kustomize.toolkit.fluxcd.io", "Kustomization") ||
                  object_is(object, "fluxcd.controlplane.io", "FluxInstance") ||
                  object_is(object, "argoproj.io", "Application") ||
                  object_is(object, "argoproj.io", "ApplicationSet") ||
                  object_is(object, "fleet.cattle.io", "GitRepo");
    AUTO_FREE char *folder = tidy_path(str_or(folder_of_app(spec), ""));
    if (is_app)
        add_once(list_at(search->apps, search->path), folder);
    if ((!is_app && !is_own) || !*folder || !is_here(search, folder))
        return true;
    const json_t *generator = json_array_get(json_at(spec, "generators"), 0);
    add_once(search->urls, json_str(spec, "sync.url") ?: json_str(spec, "source.repoURL")
                           ?: json_str(spec, "repo") ?: json_str(generator, "git.repoURL"));
    const char *source =
        json_str(spec, "sourceRef.name") ?: json_str(spec, "source.gitRepository.name");
    json_object_set_new(search->used, str_or(source, ""), json_true());
    return true;
}

static bool is_wanted(void *context, const char *path, bool is_dir)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    AUTO_NODE Node node = {0};
    return *name != '.' && (is_dir || str_ends(name, ".yaml") || str_ends(name, ".yml")) &&
           node_find(((const Search *)context)->top, path, &node, &(Err){0});
}

/* A file that is no YAML, such as a chart's template, holds no root. */
static bool search_file(void *context, const char *path, const Node *file, Err *err UNUSED)
{
    Search *search = context;
    AUTO_BUF Buf text = {0};
    Err passed_over;
    search->path = path;
    if (node_read(file, LARGEST_FILE, &text, &passed_over) &&
        (str_contains(buf_text(&text), "fluxcd.") ||
         str_contains(buf_text(&text), "argoproj.io/") ||
         str_contains(buf_text(&text), "cattle.io/") ||
         str_contains(buf_text(&text), "kumodo.io/")))
        yaml_read_all_as_helm(path, buf_text(&text), text.len, note_object, search, &passed_over);
    return true;
}

static bool is_in(const char *path, const char *folder)
{
    return *folder && str_starts(path, folder) && path[strlen(folder)] == '/';
}

/* That of its cluster. The caller frees it. */
static char *home_of(const char *file)
{
    char *dir = path_dir(file), *bootstrapped = strstr(dir, "/" BOOTSTRAPPED);
    if (bootstrapped && str_ends(dir, "/" BOOTSTRAPPED))
        *bootstrapped = '\0';
    return dir;
}

/* An app that deploys the folder that it stands in is a root all the same. */
static bool is_deployed_by_another(const Search *search, const char *file)
{
    AUTO_FREE char *home = home_of(file);
    const char *other;
    json_t *folders, *folder;
    size_t i;
    json_object_foreach (search->apps, other, folders) {
        AUTO_FREE char *others_home = home_of(other);
        json_array_foreach (folders, i, folder)
            if (!str_eq(home, others_home) && is_in(file, json_string_value(folder)))
                return true;
    }
    return false;
}

static bool is_named_for_clusters(const char *home)
{
    AUTO_FREE char *framed = xasprintf("/%s/", home);
    return strstr(framed, "/cluster/") || strstr(framed, "/clusters/");
}

static json_t *installations_of(const Search *search)
{
    json_t *all = json_object(), *named = json_object(), *unused;
    const char *file;
    json_object_foreach (search->apps, file, unused) {
        AUTO_FREE char *home = home_of(file);
        if (is_deployed_by_another(search, file))
            continue;
        add_once(list_at(all, home), file);
        if (is_named_for_clusters(home))
            json_object_set_new(named, home, json_pack("[s]", home));
    }
    json_t *chosen = json_object_size(named) ? named : all;
    json_decref(chosen == named ? all : named);
    json_object_foreach (search->own, file, unused)
        if (!is_deployed_by_another(search, file))
            add_once(list_at(chosen, ""), file);
    return chosen;
}

json_t *roots_find(const char *top, const StrList *given, Err *err)
{
    CLEANUP(search_clear)
    Search search = {top,           NULL,          json_object(), json_object(),
                     json_object(), json_object(), json_array()};
    AUTO_NODE Node folder = {0};
    if (!node_find(top, ".", &folder, err) ||
        !tree_walk(&folder, &(Walker){is_wanted, search_file, &search}, err))
        return NULL;
    const char *name;
    json_t *each, *url;
    size_t i;
    json_object_foreach (search.used, name, each)
        json_array_foreach (json_object_get(search.sources, name), i, url)
            add_once(search.urls, json_string_value(url));
    json_t *installations = given->count ? json_object() : installations_of(&search);
    for (i = 0; i < given->count; i++) {
        AUTO_FREE char *path = tidy_path(given->items[i]);
        add_once(list_at(installations, ""), path);
    }
    return json_pack("{sosO}", "installations", installations, "urls", search.urls);
}
