#include "render/kustomize/entries.h"

#include "render/kustomize/remote.h"
#include "render/kustomize/top.h"

enum { MAX_REMOTES = 100 };

typedef struct {
    Place place;
    Buf text;
} Plugins;

static bool stage_plugin(Place *place, json_t *settings, Err *err)
{
    const char *key;
    json_t *value;
    json_object_foreach (settings, key, value)
        if (field_is_named(key, "kind") && str_starts(json_string_value(value), "HelmChart"))
            return err_input(err, "%s: use helmCharts in its place", json_string_value(value));
    for (size_t i = 0; i < json_array_size(json_at(settings, "items")); i++)
        if (!stage_plugin(place, json_array_get(json_at(settings, "items"), i), err))
            return false;
    return plugin_each_path(settings, stage_entry, place, err);
}

static bool add_plugin(void *context, json_t *value, int line UNUSED, Err *err)
{
    Plugins *plugins = context;
    AUTO_JSON json_t *settings = json_deep_copy(value);
    json_decref(value);
    if (!json_is_object(settings))
        return err_input(err, "the settings of a generator or transformer must be a mapping");
    if (!stage_plugin(&plugins->place, settings, err))
        return false;
    buf_adds(&plugins->text, "---\n");
    yaml_write(settings, &plugins->text);
    return true;
}

static bool stage_plugins(const Place *place, const char *shown, const Buf *text, json_t *entry,
                          Err *err)
{
    Plugins plugins = {.place = {.stage = place->stage, .dir = place->user ?: place->dir}};
    bool ok = yaml_read_all_as_helm(shown, buf_text(text), text->len, add_plugin, &plugins, err) &&
              stage_write_private(place->stage, place->dir, basename(shown), &plugins.text, "",
                                  entry, err);
    buf_free(&plugins.text);
    return ok;
}

/* The files that Flux decrypts before a build. key may be empty. */
static bool decrypt(const Stage *stage, FieldKind kind, const char *key, const Node *file,
                    Buf *text, bool *changed, Err *err)
{
    if (kind != NAMES_PATCH && kind != NAMES_SECRET_ENV && kind != NAMES_SECRET_FILE)
        return true;
    SopsFormat fallback = kind == NAMES_PATCH        ? SOPS_YAML
                          : kind == NAMES_SECRET_ENV ? SOPS_DOTENV
                                                     : SOPS_BINARY;
    return decrypt_file(stage->job->decryption, file->shown,
                        sops_format_of(str_or(key, file->shown), fallback), text, changed, err);
}

static bool stage_file(const Place *place, FieldKind kind, const char *key, const char *path,
                       const Node *file, Buf *text, json_t *entry, Err *err)
{
    bool changed = false;
    if (!decrypt(place->stage, kind, key, file, text, &changed, err))
        return false;
    AUTO_FREE char *prefix = xasprintf("%s%s", key, *key ? "=" : "");
    return stage_write(place->stage, place->dir, path, text, changed, prefix, entry, err);
}

static bool stage_remote(const Place *place, const char *path, json_t *entry, Err *err)
{
    Stage *stage = place->stage;
    AUTO_REMOTE_BASE RemoteBase remote = {0};
    AUTO_BUF Buf text = {0};
    if (!remote_base_parse(path, &remote, err))
        return false;
    if (++stage->remotes > MAX_REMOTES)
        return err_input(err, "more than %d remote files and bases", MAX_REMOTES);
    if (!remote.path)
        return source_download(stage->job->cache, remote.url, MANIFEST_MAX_BYTES, &text, err) &&
               stage_write_private(stage, place->dir, "download.yaml", &text, "", entry, err);
    Checkout *checkout = remote_base_checkout(stage->job->cache, &remote, err);
    if (!checkout)
        return false;
    AUTO_NODE Node top = {0};
    AUTO_NODE Node node = {0};
    bool found = node_find(checkout_dir(checkout), ".", &top, err);
    stage_hold(stage, checkout, &top);
    str_assign(&top.shown, remote.url);
    if (!found || !stage_read(stage, &top, remote.path, &node, &text, err))
        return false;
    return node.is_dir
               ? stage_base_of(stage, place->dir, &node, NULL, entry, err)
               : stage_write_private(stage, place->dir, "remote.yaml", &text, "", entry, err);
}

/* Among the user's own files, kustomize fetches it. */
static bool take_remote(const Place *place, const char *field, FieldKind kind, const char *path,
                        json_t *entry, Err *err)
{
    if (!place->dir->root)
        return true;
    if (kind != NAMES_BASE || place->user)
        return refuse_remote(field, err);
    if (!place->stage->job->cache)
        return err_input(err,
                         "%s: names something remote; copy it into the source, or set "
                         "allowRemoteBases in a Release",
                         field);
    return stage_remote(place, path, entry, err) || err_wrap(err, "%s", field);
}

bool stage_entry(void *context, const char *field, FieldKind kind, json_t *entry, Err *err)
{
    const Place *place = context;
    const Node *dir = place->dir;
    AUTO_FREE char *given = xstrdup(json_string_value(entry));
    char *equals =
        kind == NAMES_KEYED_FILE || kind == NAMES_SECRET_FILE ? strchr(given, '=') : NULL;
    const char *key = equals ? given : "", *path = equals ? equals + 1 : given;
    if (equals)
        *equals = '\0';
    const Buf *first = place->is_top ? place->stage->job->first_resource : NULL;
    if (first && kind == NAMES_BASE && str_eq(path, FIRST_RESOURCE))
        return stage_write_private(place->stage, dir, "chart.yaml", first, "", entry, err);
    if (path_is_download(path))
        return take_remote(place, field, kind, path, entry, err);

    AUTO_NODE Node node = {0};
    AUTO_BUF Buf text = {0};
    bool is_inline = (kind == NAMES_PLUGIN || kind == NAMES_PATCH) && strpbrk(path, "\n{");
    bool found =
        (*path || kind >= NAMES_BASE) && stage_read(place->stage, dir, path, &node, &text, err);
    if (!found && is_inline && kind == NAMES_PLUGIN) {
        buf_adds(&text, path);
        return stage_plugins(place, field, &text, entry, err);
    }
    if (!found && kind >= NAMES_BASE && path_looks_remote(path))
        return take_remote(place, field, kind, path, entry, err);
    if (!found)
        return is_inline || !*path;
    if (!node.is_dir)
        return kind == NAMES_PLUGIN || (kind == NAMES_BASE && place->user)
                   ? stage_plugins(place, node.shown, &text, entry, err)
                   : stage_file(place, kind, key, path, &node, &text, entry, err);
    if (kind < NAMES_BASE)
        return err_input(err, "%s: %s is a folder", field, node.shown);
    const Node *user = place->user ?: kind == NAMES_PLUGIN ? dir : NULL;
    return stage_base_of(place->stage, dir, &node, user, entry, err);
}
