#include "render/kustomize/stage.h"

#include "io/file.h"
#include "io/loop.h"
#include "render/kustomize/fields.h"
#include "render/kustomize/paths.h"
#include "render/kustomize/settings.h"
#include "render/kustomize/top.h"

#include <strings.h>

#define PRIVATE ".convoy-private-"
enum { MAX_BASES = 10000 };

typedef struct Base {
    Node dir;
    Node user; /* if its output configures plugins, the folder from which those name files */
} Base;

/* Whose paths are being staged. */
typedef struct {
    Stage *stage;
    const Node *dir;
    const Node *user; /* as in Base, or NULL */
    bool is_top;
} Place;

static PathFieldFn stage_entry;

const char *stage_path_of(const Node *dir)
{
    const char *below = dir->real + (dir->root ? strlen(dir->root) : 0);
    return below + (*below == '/');
}

char *stage_private_name(Stage *stage)
{
    return xasprintf(PRIVATE "%zu", ++stage->private_names);
}

static bool write_in(Stage *stage, const Node *dir, const char *path, const Buf *text, Err *err)
{
    AUTO_FREE char *whole = path_join(stage_path_of(dir), path);
    return view_write(&stage->view, whole, text, err) && loop_let_others_run(err);
}

static void set_entry(json_t *entry, const char *prefix, const char *path)
{
    AUTO_FREE char *text = xasprintf("%s%s", prefix, path);
    json_string_set_nocheck(entry, text);
}

bool stage_write_private(Stage *stage, const Node *dir, const char *name, const Buf *text,
                         const char *prefix, json_t *entry, Err *err)
{
    AUTO_FREE char *folder = stage_private_name(stage);
    AUTO_FREE char *path = path_join(folder, name);
    set_entry(entry, prefix, path);
    return write_in(stage, dir, path, text, err);
}

bool stage_read(Stage *stage, const Node *dir, const char *path, Node *out, Buf *text, Err *err)
{
    AUTO_FREE char *clean = path_clean(path);
    if (!node_find_from(dir, clean, out, err))
        return false;
    if (!out->is_dir && !map_put(&stage->seen, out->real, stage))
        input_files_add(&stage->inputs, out);
    return out->is_dir || node_read(out, MANIFEST_MAX_BYTES, text, err);
}

static Node copy_of(const Node *dir)
{
    return dir ? (Node){xstrdup(dir->root), xstrdup(dir->real), xstrdup(dir->shown), dir->ignore,
                        .is_dir = true}
               : (Node){0};
}

static bool add_base(Stage *stage, const Node *dir, const Node *user, Err *err)
{
    if (str_contains(stage_path_of(dir), PRIVATE))
        return err_input(err, "%s: names with " PRIVATE " in them are reserved", dir->shown);
    AUTO_FREE char *key = xasprintf("base %s//%s", dir->real, user ? user->real : "");
    if (!map_put(&stage->seen, key, stage))
        *ARRAY_PUSH(stage->bases, stage->count) = (Base){copy_of(dir), copy_of(user)};
    return stage->count <= MAX_BASES || err_input(err, "more than %d kustomizations", MAX_BASES);
}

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
    Plugins plugins = {.place = {place->stage, place->user ?: place->dir}};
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
    AUTO_FREE char *clean = path_clean(path);
    AUTO_FREE char *prefix = xasprintf("%s%s", key, *key ? "=" : "");
    /* A kustomization's name is taken by the one that was checked. */
    if (changed || *clean == '/' || str_starts(clean, "../") || str_contains(clean, PRIVATE) ||
        is_kustomization_name(basename(clean)))
        return stage_write_private(place->stage, place->dir, basename(clean), text, prefix, entry,
                                   err);
    return write_in(place->stage, place->dir, clean, text, err);
}

static bool stage_entry(void *context, const char *field, FieldKind kind, json_t *entry, Err *err)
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
        return !dir->root || refuse_remote(field, err);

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
        return !dir->root || refuse_remote(field, err);
    if (!found)
        return is_inline || !*path;
    if (!node.is_dir)
        return kind == NAMES_PLUGIN || (kind == NAMES_BASE && place->user)
                   ? stage_plugins(place, node.shown, &text, entry, err)
                   : stage_file(place, kind, key, path, &node, &text, entry, err);
    if (kind < NAMES_BASE)
        return err_input(err, "%s: %s is a folder", field, node.shown);
    AUTO_FREE char *way = path_relative(dir->real, node.real);
    set_entry(entry, "./", way);
    return add_base(place->stage, &node, place->user ?: kind == NAMES_PLUGIN ? dir : NULL, err);
}

/* Anything else could put together a URL that no file shows. */
static bool leaves_paths_alone(const char *field)
{
    static const char *const harmless[] = {"apiVersion", "kind",      "metadata",   "resources",
                                           "bases",      "namespace", "namePrefix", "nameSuffix"};
    return STR_IN(field, harmless);
}

static bool stage_fields(Place *place, json_t *kustomization, Err *err)
{
    const Kustomization *job = place->stage->job;
    const char *field;
    json_t *value;
    json_object_foreach (kustomization, field, value) {
        if (place->user && place->dir->root && !leaves_paths_alone(field))
            return err_input(err,
                             "%s: a folder of generators or transformers may only list and "
                             "rename them",
                             field);
        /* Other spellings would reach helm unchecked. */
        if (strncasecmp(field, "helm", 4) == 0 && !str_eq(field, "helmCharts") &&
            !str_eq(field, "helmGlobals"))
            return err_input(err, "%s: use helmCharts in its place", field);
    }
    if (!kustomization_each_path(kustomization, stage_entry, place, err))
        return false;
    if (!json_array_size(json_at(kustomization, "helmCharts")))
        return true;
    place->stage->has_charts = true;
    return job->stage_charts
               ? job->stage_charts(job->context, place->stage, place->dir, kustomization, err)
               : err_input(err, "helmCharts: needs the setting enableHelm");
}

static bool stage_base(Stage *stage, const Base *base, bool is_top, Err *err)
{
    const Kustomization *job = stage->job;
    AUTO_NODE Node file = {0};
    if (!kustomization_find(&base->dir, &file, err))
        return false;
    if (!file.real && !(is_top && json_bool(job->settings, "generate", false)))
        return err_input(err, "%s: has no kustomization.yaml", base->dir.shown);
    if (file.real)
        input_files_add(&stage->inputs, &file);
    AUTO_JSON json_t *own = file.real ? kustomization_read(&file, err) : NULL;
    if (file.real && !own)
        return false;
    AUTO_JSON json_t *kustomization =
        is_top ? kustomization_with_settings(&base->dir, own, job->settings, err) : TAKE(own);
    if (!kustomization)
        return false;
    json_t *resources =
        is_top && job->first_resource ? kustomization_list(kustomization, "resources") : NULL;
    if (resources && !json_has_text(resources, FIRST_RESOURCE))
        json_array_insert_new(resources, 0, json_string(FIRST_RESOURCE));
    Place place = {stage, &base->dir, base->user.real ? &base->user : NULL, is_top};
    if (!stage_fields(&place, kustomization, err))
        return err_wrap(err, "%s", file.shown ?: base->dir.shown);
    AUTO_BUF Buf text = {0};
    yaml_write(kustomization, &text);
    return write_in(stage, &base->dir, file.real ? basename(file.shown) : "kustomization.yaml",
                    &text, err);
}

bool stage_fill(const Kustomization *job, Stage *out, Err *err)
{
    *out = (Stage){.job = job};
    bool ok = view_open(&out->view, err) && add_base(out, job->dir, NULL, err);
    /* Folders of plugins come last: one that is also a base must keep its checked form. */
    for (int of_plugins = 0; of_plugins <= 1; of_plugins++)
        for (size_t i = 0; ok && i < out->count; i++) {
            Base next = out->bases[i]; /* the array may move */
            ok = (next.user.real != NULL) != of_plugins || stage_base(out, &next, i == 0, err);
        }
    return ok;
}

void stage_free(Stage *stage)
{
    for (size_t i = 0; i < stage->count; i++) {
        node_free(&stage->bases[i].dir);
        node_free(&stage->bases[i].user);
    }
    free(stage->bases);
    map_free(&stage->seen);
    input_files_free(&stage->inputs);
    view_close(&stage->view);
}
