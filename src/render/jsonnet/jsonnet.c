/* Renders a file with the jsonnet program. The result may be an object, a List, or arrays and
 * mappings of them at any depth. */
#include "render/common/renderer.h"

#include "base/map.h"
#include "io/file.h"
#include "manifest/yaml/yaml.h"
#include "render/common/readable.h"
#include "render/jsonnet/imports.h"
#include "source/files/program.h"

enum { MAX_IMPORTED_FILES = 20000 };

/* A file's imports start from the folder that it was named in, even if it is a link. */
typedef struct {
    Node dir, file;
} Module;

typedef struct {
    Module *modules; /* to be read, in order */
    size_t count;
    Map seen;
    const Node *dir;   /* of the one being read */
    InputFiles *files; /* if set, collects them all, and faults are passed over */
} Search;

static bool add_module(Search *search, const Node *from, const char *path, Err *err)
{
    AUTO_FREE char *folder = path_dir(path);
    Module module = {0};
    bool found = node_find_from(from, folder, &module.dir, err) &&
                 node_find_from(from, path, &module.file, err);
    AUTO_FREE char *key = found ? xasprintf("%s//%s", module.dir.real, module.file.real) : NULL;
    if (found && !module.file.is_dir && !map_put(&search->seen, key, search)) {
        *ARRAY_PUSH(search->modules, search->count) = module;
        return search->count <= MAX_IMPORTED_FILES ||
               err_input(err, "more than %d files are imported", MAX_IMPORTED_FILES);
    }
    node_free(&module.dir);
    node_free(&module.file);
    return found;
}

static bool check_import(void *context, const char *path, bool is_code, Err *err)
{
    Search *search = context;
    AUTO_NODE Node target = {0};
    /* If it is missing and really is imported, jsonnet says so. */
    if (!node_find_from(search->dir, path, &target, err))
        return target.missing || search->files;
    if (search->files)
        input_files_add(search->files, &target);
    return !is_code || add_module(search, search->dir, path, err);
}

static bool check_module(Search *search, Module module, Err *err)
{
    AUTO_BUF Buf text = {0};
    search->dir = &module.dir;
    bool ok = node_read(&module.file, MANIFEST_MAX_BYTES, &text, err) &&
              (jsonnet_each_import(buf_text(&text), text.len, check_import, search, err) ||
               err_wrap(err, "%s: import", module.file.shown));
    search->dir = NULL;
    return ok;
}

static bool follow_imports(const char *root, const char *path, InputFiles *files, Err *err)
{
    AUTO_NODE Node top = {0};
    Search search = {.files = files};
    bool ok = node_find(root, ".", &top, err) && add_module(&search, &top, path, err);
    for (size_t i = 0; ok && i < search.count; i++)
        ok = check_module(&search, search.modules[i], err) || files;
    for (size_t i = 0; i < search.count; i++) {
        node_free(&search.modules[i].dir);
        node_free(&search.modules[i].file);
    }
    free(search.modules);
    map_free(&search.seen);
    return ok;
}

typedef struct {
    const char *root, *path;
    const Node *file;
} Program;

static void list_inputs(const void *source, InputFiles *out)
{
    const Program *program = source;
    Err ignored;
    input_files_add(out, program->file);
    follow_imports(program->root, program->path, out, &ignored);
}

static bool is_identifier(const char *name)
{
    static const char allowed[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return *name && !name[strspn(name, allowed)] && (*name < '0' || *name > '9');
}

static bool evaluate(const char *root, const char *path, const json_t *arguments, Buf *out,
                     Err *err)
{
    AUTO_STRLIST StrList argv = {0};
    strlist_add(&argv, "jsonnet");
    size_t i;
    const json_t *argument;
    json_array_foreach (arguments, i, argument) {
        const char *name = json_text(argument, "name"), *value = json_str(argument, "value");
        if (!value || !is_identifier(name))
            return err_input(err, "the top-level argument \"%s\" must be NAME=VALUE", name);
        strlist_add(&argv, "--tla-str");
        strlist_addf(&argv, "%s=%s", name, value);
    }
    strlist_add(&argv, "--");
    strlist_addf(&argv, "%s%s", path[0] == '-' ? "./" : "", path);
    /* The user's own files may need the user's JSONNET_PATH. */
    Command command = {.argv = (const char *const *)argv.items,
                       .dir = root,
                       .inherit_env = !root,
                       .timeout = 5 * MINUTE,
                       .limit = RENDER_MAX_BYTES,
                       .party = root};
    return program_run(PROGRAM_RENDERS, &command, out, NULL, err);
}

/* A mapping is an object or a List once it has a kind or an apiVersion, and otherwise a group. */
static bool add_objects(json_t *value, const char *place, Render *out, Err *err)
{
    bool is_group = json_is_object(value) && !json_is_string(json_object_get(value, "kind")) &&
                    !json_is_string(json_object_get(value, "apiVersion"));
    if (!is_group && !json_is_array(value))
        return render_add_document(out, value, place, err);
    for (size_t i = 0; i < json_array_size(value); i++) {
        AUTO_FREE char *inner = xasprintf("%s[%zu]", place, i);
        if (!add_objects(json_array_get(value, i), inner, out, err))
            return false;
    }
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        AUTO_FREE char *inner = xasprintf("%s.%s", place, key);
        if (!add_objects(member, inner, out, err))
            return false;
    }
    return true;
}

static bool render_program(const Program *program, const json_t *arguments, Render *out, Err *err)
{
    AUTO_BUF Buf output = {0};
    if ((program->root && !follow_imports(program->root, program->path, NULL, err)) ||
        !evaluate(program->root, program->path, arguments, &output, err))
        return false;
    AUTO_JSON json_t *value = json_parse(buf_text(&output), output.len, err);
    if (!value)
        return err_input(err, "%s: the result: %s", program->file->shown, err->text);
    AUTO_FREE char *place = xasprintf("%s $", program->file->shown);
    return add_objects(value, place, out, err);
}

static bool render(const Content *content, Render *out, Err *err)
{
    const char *root = content->root, *path = content->paths.items[0];
    AUTO_NODE Node file = {0};
    if (!node_find(root, path, &file, err))
        return false;
    if (file.is_dir)
        return err_input(err, "%s: a folder; give the file to evaluate", file.shown);
    Program program = {root, path, &file};
    return render_check_readable(render_program(&program, json_at(content->spec, "tla"), out, err),
                                 out, list_inputs, &program, err);
}

static bool recognizes(const char *path)
{
    return str_ends(path, ".jsonnet") || str_ends(path, ".libsonnet");
}

const Renderer jsonnet_renderer = {.type = "jsonnet",
                                   .namespace_key = "targetNamespace",
                                   .render = render,
                                   .recognizes = recognizes};
