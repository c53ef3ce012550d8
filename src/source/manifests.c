/* Plain manifest files and folders. */
#include "source/content.h"

#include "base/map.h"
#include "io/file.h"
#include "io/loop.h"
#include "io/stdin.h"
#include "source/fleet_settings.h"
#include "source/tree.h"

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

static bool wants_entry(void *context, const char *path, bool is_dir)
{
    (void)context;
    static const char *const extensions[] = {".yaml", ".yml", ".json"};
    static const char *const settings[] = {"kustomization.yaml", "kustomization.yml"};
    const char *name = basename(path);
    if (name[0] == '.')
        return false;
    return is_dir || (is_one_of(strrchr(name, '.'), extensions, COUNT(extensions)) &&
                      !is_one_of(name, settings, COUNT(settings)));
}

static bool first_time(Reading *reading, const char *key)
{
    return !map_put(&reading->seen, key, reading);
}

static bool read_file(void *context, const char *path, const Node *file, Err *err)
{
    Reading *reading = context;
    AUTO_BUF Buf text = {0};
    if (!first_time(reading, file->real))
        return true;
    if (!node_read(file, MANIFEST_MAX_BYTES, &text, err))
        return false;
    /* A broken one is not skipped, or its objects would drop out unnoticed. */
    if (is_fleet_file_name(path) && fleet_text_classify(&text) == FLEET_TEXT_SETTINGS)
        return true;
    return render_add_text(reading->render, file->shown, buf_text(&text), text.len, err);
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
    bool is_stdin = str_eq(path, "-");
    return (is_stdin ? stdin_read(MANIFEST_MAX_BYTES, &text, err)
                     : file_read(path, MANIFEST_MAX_BYTES, &text, err)) &&
           render_add_text(reading->render, is_stdin ? "stdin" : path, buf_text(&text), text.len,
                           err);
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

bool content_manifests(const char *root, const StrList *paths, Render *out, Err *err)
{
    Reading reading = {.render = out};
    out->pause = loop_let_others_run;
    bool ok = paths->count > 0 || read_path(&reading, root, "", err);
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = read_path(&reading, root, paths->items[i], err);
    map_free(&reading.seen);
    return ok;
}
