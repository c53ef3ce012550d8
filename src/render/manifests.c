/* Files, or folders read recursively for .yaml, .yml and .json. Without a root, "-" is stdin. */
#include "render/common/renderer.h"

#include "base/map.h"
#include "io/stdin.h"
#include "manifest/unreadable.h"
#include "render/common/readable.h"
#include "source/files/fleet_settings.h"

#include <strings.h>
#include <sys/stat.h>

typedef struct {
    Render *render;
    Map seen; /* real paths */
} Reading;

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

static bool wants_entry(void *context, const char *path, bool is_dir)
{
    (void)context;
    static const char *const settings[] = {"kustomization.yaml", "kustomization.yml"};
    const char *name = basename(path);
    if (name[0] == '.')
        return false;
    return is_dir || is_krane_template(name) || is_krane_secrets(name) ||
           (has_manifest_extension(name) && !is_one_of(name, settings, COUNT(settings)));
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
    if (!node_find(root, path, &node, err))
        return false;
    Walker walker = {wants_entry, read_file, reading};
    return node.is_dir ? tree_walk(&node, &walker, err) : read_file(reading, path, &node, err);
}

static bool render(const Content *content, Render *out, Err *err)
{
    Reading reading = {.render = out};
    bool ok = true;
    for (size_t i = 0; ok && i < content->paths.count; i++)
        ok = read_path(&reading, content->root, content->paths.items[i], err);
    map_free(&reading.seen);
    return render_check_readable(ok, out, NULL, NULL, err);
}

const Renderer manifests_renderer = {
    .type = "manifests", .namespace_key = "targetNamespace", .render = render};
