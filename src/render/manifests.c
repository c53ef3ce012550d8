/* Files, or folders read recursively for .yaml, .yml and .json. Without a root, "-" is stdin. */
#include "render/common/renderer.h"

#include "base/glob.h"
#include "base/map.h"
#include "io/file.h"
#include "io/stdin.h"
#include "manifest/unreadable.h"
#include "render/common/readable.h"
#include "render/inputs/decryption.h"
#include "render/jsonnet/jsonnet.h"
#include "source/files/fleet_settings.h"
#include "source/files/ignore.h"

#include <strings.h>
#include <sys/stat.h>

#define ARGOCD_SKIP_MARK "+argocd:skip-file-rendering"

typedef struct {
    const Content *content;
    Render *render;
    Map seen; /* real paths */
    Ignore *ignore;
    StrList include, exclude;
    bool recurse, as_argocd, evaluates_jsonnet;
    const Node *folder; /* that is being walked; NULL for a file that was named */
} Reading;

static void reading_free(Reading *reading)
{
    map_free(&reading->seen);
    ignore_free(&reading->ignore);
    strlist_free(&reading->include);
    strlist_free(&reading->exclude);
}

static bool is_one_of(const char *text, const char *const *choices, size_t count)
{
    for (size_t i = 0; text && i < count; i++)
        if (strcasecmp(text, choices[i]) == 0)
            return true;
    return false;
}

static bool has_manifest_extension(const char *name)
{
    static const char *const extensions[] = {".yaml", ".yml", ".json"};
    return is_one_of(strrchr(name, '.'), extensions, COUNT(extensions));
}

/* "nginx.conf.erb" is no template of a manifest. */
static bool is_krane_template(const char *name)
{
    const char *extension = strrchr(name, '.');
    if (!extension || strcasecmp(extension, ".erb") != 0)
        return false;
    AUTO_FREE char *rendered = xstrndup(name, (size_t)(extension - name));
    return has_manifest_extension(rendered) || !strchr(rendered, '.');
}

static bool is_krane_secrets(const char *name)
{
    return strcasecmp(name, "secrets.ejson") == 0;
}

/* Skipping them would deploy half of an app. */
static bool refuse_krane_file(const char *path, const Node *file, Err *err)
{
    static const char way_on[] = "`krane render -f FOLDER | convoy apply NAME -f -`";
    if (is_krane_template(basename(path)))
        return err_input(err, "%s: is an ERB template, which convoy does not render; use %s",
                         file->shown, way_on);
    return !is_krane_secrets(basename(path)) ||
           err_input(err,
                     "%s: holds krane's encrypted Secrets, which convoy does not decrypt; make "
                     "them another way, and deploy the rest with %s",
                     file->shown, way_on);
}

static bool is_link(const Node *folder, const char *path)
{
    AUTO_FREE char *whole = path_join(folder->real, path);
    return entry_type(whole) == ENTRY_LINK;
}

static bool is_program(const Reading *reading, const char *path)
{
    return reading->evaluates_jsonnet && str_ends(path, ".jsonnet");
}

static bool wants_entry(void *context, const char *path, bool is_dir)
{
    const Reading *reading = context;
    static const char *const settings[] = {"kustomization.yaml", "kustomization.yml"};
    const char *name = basename(path);
    if (reading->as_argocd ? str_eq(name, ".git") : name[0] == '.')
        return false;
    if (is_dir)
        return reading->recurse && !(reading->as_argocd && is_link(reading->folder, path));
    if (is_one_of(name, settings, COUNT(settings)) || globs_match(&reading->exclude, path) ||
        (reading->include.count && !globs_match(&reading->include, path)))
        return false;
    if (is_program(reading, name))
        return true;
    return reading->as_argocd
               ? str_ends(name, ".yaml") || str_ends(name, ".yml") || str_ends(name, ".json")
               : is_krane_template(name) || is_krane_secrets(name) || has_manifest_extension(name);
}

static bool note_kind(void *has_kind, json_t *document, int line UNUSED, Err *err)
{
    *(bool *)has_kind = *json_text(document, "kind");
    json_decref(document);
    return err_input(err, "only the first document counts");
}

/* Argo CD passes over a file that it cannot read, unless it looks like a manifest. */
static bool argocd_skips(const char *path, const Buf *text)
{
    const char *chars = buf_text(text);
    Unreadable kind = unreadable_file(chars, text->len);
    if (str_contains(chars, ARGOCD_SKIP_MARK))
        return true;
    if (str_ends(path, ".jsonnet") || (kind != UNREADABLE_NO && kind != UNREADABLE_SOPS) ||
        (str_contains(chars, "apiVersion:") && str_contains(chars, "kind:") &&
         str_contains(chars, "metadata:")))
        return false;
    bool has_kind = false;
    Err ignored;
    yaml_read_all_as_helm(path, chars, text->len, note_kind, &has_kind, &ignored);
    /* Broken JSON and UTF-16 do not show those words, and must not drop out unnoticed. */
    return !has_kind && !str_contains(chars, "\"apiVersion\"") && strlen(chars) == text->len;
}

static bool first_time(Reading *reading, const char *key)
{
    return !map_put(&reading->seen, key, reading);
}

static bool add_text(Render *render, const char *name, const Buf *text, Err *err)
{
    Unreadable kind = unreadable_file(buf_text(text), text->len);
    /* Objects are judged one by one later, as some are meant to hold ciphertext. */
    if (kind == UNREADABLE_SOPS &&
        (strlen(buf_text(text)) != text->len || str_contains(buf_text(text), "apiVersion")))
        kind = UNREADABLE_NO;
    return unreadable_refuse(kind, name, err)
               ? render_add_text(render, name, buf_text(text), text->len, err)
               : render_tolerates(render, err);
}

/* Apart, so that what came before is not checked again for each program. */
static bool add_program(Reading *reading, const Node *file, Err *err)
{
    const Content *content = reading->content;
    AUTO_RENDER Render result = {.faults = reading->render->faults};
    bool ok = jsonnet_render_file(content, file->shown, json_at(content->spec, "jsonnet"),
                                  reading->folder ? reading->folder->shown : NULL, &result, err);
    for (size_t i = 0; ok && i < result.count; i++) {
        AUTO_JSON json_t *object = json_loads(result.objects[i].json, JSON_ALLOW_NUL, NULL);
        ok = render_add_document(reading->render, object, result.objects[i].place, err);
    }
    return ok;
}

static bool read_file(void *context, const char *path, const Node *file, Err *err)
{
    Reading *reading = context;
    AUTO_BUF Buf text = {0};
    if (!first_time(reading, file->real))
        return true;
    if (!refuse_krane_file(path, file, err))
        return render_tolerates(reading->render, err);
    if (!node_read(file, MANIFEST_MAX_BYTES, &text, err))
        return false;
    if (reading->as_argocd && reading->folder && argocd_skips(path, &text))
        return true;
    if (is_program(reading, path))
        return add_program(reading, file, err);
    /* A broken one is not skipped, or its objects would drop out unnoticed. */
    if (is_fleet_file_name(path) && fleet_text_classify(&text) == FLEET_TEXT_SETTINGS)
        return true;
    return add_text(reading->render, file->shown, &text, err);
}

/* Standard input, or a pipe such as the shell's <(...). */
static bool is_stream(const char *path)
{
    struct stat info;
    return str_eq(path, "-") || (stat(path, &info) == 0 && S_ISFIFO(info.st_mode));
}

static bool read_stream(Reading *reading, const char *path, Err *err)
{
    if (!first_time(reading, path))
        return true;
    AUTO_BUF Buf text = {0};
    return stdin_or_file_read(path, MANIFEST_MAX_BYTES, &text, err) &&
           add_text(reading->render, stdin_or_file_name(path), &text, err);
}

static bool read_path(Reading *reading, const char *root, const char *path, Err *err)
{
    /* An unset shell variable must not mean "everything here". */
    if (!root && str_empty(path))
        return err_input(err, "a path is empty");
    if (!root && is_stream(path))
        return read_stream(reading, path, err);
    AUTO_NODE Node node = {0};
    if (!node_find_unless(reading->ignore, root, path, &node, err))
        return false;
    Walker walker = {wants_entry, read_file, reading};
    reading->folder = node.is_dir ? &node : NULL;
    bool ok = node.is_dir ? tree_walk(&node, &walker, err) : read_file(reading, path, &node, err);
    reading->folder = NULL;
    return ok;
}

static bool read_patterns(const json_t *spec, const char *key, StrList *out, Err *err)
{
    size_t i;
    const json_t *pattern;
    json_array_foreach (json_at(spec, key), i, pattern)
        if (!globs_add(out, str_or(json_string_value(pattern), ""), err))
            return err_wrap(err, "%s[%zu]", key, i);
    return true;
}

static bool render(const Content *content, Render *out, Err *err)
{
    const json_t *spec = content->spec;
    bool as_argocd = str_eq(json_str(spec, "style"), "argocd");
    CLEANUP(reading_free)
    Reading reading = {.content = content,
                       .render = out,
                       .ignore = ignore_new(content->root, json_at(spec, "ignore")),
                       .recurse = json_bool(spec, "recurse", true),
                       .as_argocd = as_argocd,
                       .evaluates_jsonnet = as_argocd || json_at(spec, "jsonnet")};
    bool ok = read_patterns(spec, "include", &reading.include, err) &&
              read_patterns(spec, "exclude", &reading.exclude, err);
    for (size_t i = 0; ok && i < content->paths.count; i++)
        ok = read_path(&reading, content->root, content->paths.items[i], err);
    ok = ok && decrypt_objects(content->decryption, out, err);
    return render_check_readable(ok, out, NULL, NULL, err);
}

const Renderer manifests_renderer = {
    .type = "manifests", .namespace_key = "targetNamespace", .render = render};
