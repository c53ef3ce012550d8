#include "render/kustomize/stage.h"

#include "io/file.h"
#include "io/loop.h"
#include "render/kustomize/entries.h"
#include "render/kustomize/paths.h"
#include "render/kustomize/settings.h"
#include "render/kustomize/top.h"

#include <strings.h>

#define PRIVATE ".convoy-private-"
enum { MAX_BASES = 10000 };

typedef struct Base {
    Node dir;
    Node user; /* as in Place */
} Base;

static const char *below_root(const Node *dir)
{
    const char *below = dir->real + (dir->root ? strlen(dir->root) : 0);
    return below + (*below == '/');
}

char *stage_path_of(const Stage *stage, const Node *dir)
{
    const char *mount = dir->root ? map_get(&stage->mounts, dir->root) : NULL;
    return xasprintf("%s/%s", str_or(mount, "."), below_root(dir));
}

char *stage_private_name(Stage *stage)
{
    return xasprintf(PRIVATE "%zu", ++stage->private_names);
}

static bool write_in(Stage *stage, const Node *dir, const char *path, const Buf *text, Err *err)
{
    AUTO_FREE char *folder = stage_path_of(stage, dir);
    AUTO_FREE char *whole = path_join(folder, path);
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
    if (str_contains(below_root(dir), PRIVATE))
        return err_input(err, "%s: names with " PRIVATE " in them are reserved", dir->shown);
    AUTO_FREE char *key = xasprintf("base %s//%s", dir->real, user ? user->real : "");
    if (!map_put(&stage->seen, key, stage))
        *ARRAY_PUSH(stage->bases, stage->count) = (Base){copy_of(dir), copy_of(user)};
    return stage->count <= MAX_BASES || err_input(err, "more than %d kustomizations", MAX_BASES);
}

bool stage_base_of(Stage *stage, const Node *dir, const Node *base, const Node *user, json_t *entry,
                   Err *err)
{
    AUTO_FREE char *from = stage_path_of(stage, dir);
    AUTO_FREE char *to = stage_path_of(stage, base);
    AUTO_FREE char *way = path_relative(from, to);
    set_entry(entry, "./", way);
    return add_base(stage, base, user, err);
}

/* As kustomize gives it: from the folder that is built. */
static char *origin_of(const Stage *stage, const Node *dir, const char *path)
{
    AUTO_FREE char *top = stage_path_of(stage, stage->job->dir);
    AUTO_FREE char *folder = stage_path_of(stage, dir);
    AUTO_FREE char *way = path_relative(top, folder);
    AUTO_FREE char *whole = path_join(way, path);
    return path_clean(whole);
}

static void note_origin(Stage *stage, const Node *dir, const json_t *entry, const char *path)
{
    AUTO_FREE char *copy = origin_of(stage, dir, json_string_value(entry));
    free(map_put(&stage->origins, copy, origin_of(stage, dir, path)));
}

void stage_restore_origins(const Stage *stage, Buf *built)
{
    if (!stage->origins.count || !str_contains(buf_text(built), PRIVATE))
        return;
    AUTO_FREE char *lines = buf_take(built);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        const char *key = line + strspn(line, " "), *path = key + strlen("path: ");
        const char *origin = str_starts(key, "path: ") ? map_get(&stage->origins, path) : NULL;
        if (origin && !strchr(origin, '\n'))
            buf_addf(built, "%.*s%s\n", (int)(path - line), line, origin);
        else
            buf_addf(built, "%s%s", line, rest ? "\n" : "");
    }
}

bool stage_write(Stage *stage, const Node *dir, const char *path, const Buf *text, bool edited,
                 const char *prefix, json_t *entry, Err *err)
{
    AUTO_FREE char *clean = path_clean(path);
    /* A kustomization's name is taken by the one that was checked. */
    if (edited || *clean == '/' || str_starts(clean, "../") || str_contains(clean, PRIVATE) ||
        is_kustomization_name(basename(clean))) {
        bool ok = stage_write_private(stage, dir, basename(clean), text, prefix, entry, err);
        note_origin(stage, dir, entry, clean);
        return ok;
    }
    return write_in(stage, dir, clean, text, err);
}

void stage_hold(Stage *stage, Checkout *checkout, const Node *top)
{
    *ARRAY_PUSH(stage->checkouts, stage->checkout_count) = checkout;
    if (top->root && !map_get(&stage->mounts, top->root) &&
        !str_eq(top->root, stage->job->dir->root))
        map_put(&stage->mounts, top->root, stage_private_name(stage));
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
    for (size_t i = 0; i < stage->checkout_count; i++)
        checkout_release(stage->checkouts[i]);
    free(stage->checkouts);
    MAP_FREE_VALUES(&stage->mounts, free);
    MAP_FREE_VALUES(&stage->origins, free);
    map_free(&stage->seen);
    input_files_free(&stage->inputs);
    view_close(&stage->view);
}
