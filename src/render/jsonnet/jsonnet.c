/* Renders a file with the jsonnet program. The result may be an object, a List, or arrays and
 * mappings of them at any depth. */
#include "render/jsonnet/jsonnet.h"

#include "base/map.h"
#include "io/file.h"
#include "manifest/yaml/yaml.h"
#include "render/common/readable.h"
#include "render/common/shared.h"
#include "render/inputs/decryption.h"
#include "render/jsonnet/imports.h"
#include "source/files/program.h"
#include "source/files/trail.h"
#include "source/files/view.h"

enum { MAX_IMPORTED_FILES = 20000 };

/* A file's imports start from the folder that it was named in, even if it is a link. */
typedef struct {
    Node dir, file;
} Module;

typedef struct {
    const char *root, *path;
    const Node *file;
    const json_t *settings;
    StrList libs; /* a later one wins */
} Program;

typedef struct {
    const Program *program;
    const Node *top;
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

static bool check_import_from(Search *search, const Node *dir, const char *path, bool is_code,
                              bool *found, Err *err)
{
    AUTO_NODE Node target = {0};
    if (!node_find_from(dir, path, &target, err))
        return target.missing || search->files;
    *found = true;
    if (search->files)
        input_files_add(search->files, &target);
    return !is_code || add_module(search, dir, path, err);
}

/* In jsonnet's order. If it is missing and really is imported, jsonnet says so. */
static bool check_import(void *context, const char *path, bool is_code, Err *err)
{
    Search *search = context;
    const StrList *libs = &search->program->libs;
    bool found = false, ok = check_import_from(search, search->dir, path, is_code, &found, err);
    for (size_t i = libs->count; ok && !found && i-- > 0;) {
        AUTO_NODE Node lib = {0};
        ok = node_find_from(search->top, libs->items[i], &lib, err)
                 ? check_import_from(search, &lib, path, is_code, &found, err)
                 : lib.missing;
    }
    return ok;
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

static bool follow_imports(const Program *program, InputFiles *files, Err *err)
{
    AUTO_NODE Node top = {0};
    Search search = {.program = program, .top = &top, .files = files};
    bool ok =
        node_find(program->root, ".", &top, err) && add_module(&search, &top, program->path, err);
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

static void list_inputs(const void *source, InputFiles *out)
{
    const Program *program = source;
    Err ignored;
    input_files_add(out, program->file);
    follow_imports(program, out, &ignored);
}

static bool is_identifier(const char *name)
{
    static const char allowed[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return *name && !name[strspn(name, allowed)] && (*name < '0' || *name > '9');
}

static bool refuse_import(void *context UNUSED, const char *path, bool is_code UNUSED, Err *err)
{
    return err_input(err, "its code may not import \"%s\"", path);
}

static bool add_variables(StrList *argv, const json_t *variables, bool top_level, Err *err)
{
    const char *what = top_level ? "top-level argument" : "external variable";
    size_t i;
    const json_t *variable;
    json_array_foreach (variables, i, variable) {
        const char *name = json_text(variable, "name"), *value = json_str(variable, "value");
        bool is_code = json_bool(variable, "code", false);
        if (!value || (top_level ? !is_identifier(name) : !*name || strchr(name, '=')))
            return err_input(err, "the %s \"%s\" must be NAME=VALUE", what, name);
        if (is_code && !jsonnet_each_import(value, strlen(value), refuse_import, NULL, err))
            return err_wrap(err, "the %s %s", what, name);
        strlist_addf(argv, "--%s-%s", top_level ? "tla" : "ext", is_code ? "code" : "str");
        strlist_addf(argv, "%s=%s", name, value);
    }
    return true;
}

/* jsonnet gets only the files that were checked here. */
static bool copy_imports(const Program *program, View *view, Err *err)
{
    AUTO_FREE char *root = entry_resolve(program->root);
    Trail imports;
    trail_begin(&imports);
    bool ok = follow_imports(program, NULL, err) && view_open(view, err) &&
              view_copy_trail(view, root, err);
    trail_end(&imports);
    return ok;
}

static bool evaluate(const Program *program, Buf *out, Err *err)
{
    AUTO_VIEW View view = {0};
    if (program->root && !copy_imports(program, &view, err))
        return false;
    const char *root = program->root, *path = program->path;
    AUTO_STRLIST StrList argv = {0};
    strlist_add(&argv, "jsonnet");
    if (!add_variables(&argv, json_at(program->settings, "tla"), true, err) ||
        !add_variables(&argv, json_at(program->settings, "extVars"), false, err))
        return false;
    for (size_t i = 0; i < program->libs.count; i++) {
        const char *lib = program->libs.items[i];
        AUTO_NODE Node node = {0};
        if (!node_find(root, lib, &node, err) && !node.missing)
            return err_wrap(err, "libs");
        strlist_add(&argv, "--jpath");
        strlist_addf(&argv, "%s%s", lib[0] == '/' ? "" : "./", lib);
    }
    strlist_add(&argv, "--");
    strlist_addf(&argv, "%s%s", path[0] == '-' ? "./" : "", path);
    /* The user's own files may need the user's JSONNET_PATH. */
    Command command = {.argv = (const char *const *)argv.items,
                       .dir = view.root,
                       .inherit_env = !root,
                       .timeout = 5 * MINUTE,
                       .limit = RENDER_MAX_BYTES,
                       .party = root};
    for (size_t i = 0; i < argv.count; i++)
        digest_add_text(&view.digest, argv.items[i]);
    return root ? shared_program_run(&view.digest, &command, out, err)
                : program_run(PROGRAM_RENDERS, &command, out, NULL, err);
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

static bool render_program(const Program *program, Render *out, Err *err)
{
    AUTO_BUF Buf output = {0};
    if (!evaluate(program, &output, err))
        return false;
    AUTO_JSON json_t *value = json_parse(buf_text(&output), output.len, err);
    if (!value)
        return err_input(err, "%s: the result: %s", program->file->shown, err->text);
    AUTO_FREE char *place = xasprintf("%s $", program->file->shown);
    return add_objects(value, place, out, err);
}

bool jsonnet_render_file(const Content *content, const char *path, const json_t *settings,
                         const char *folder, Render *out, Err *err)
{
    const char *root = content->root;
    AUTO_NODE Node file = {0};
    if (!node_find(root, path, &file, err))
        return false;
    if (file.is_dir)
        return err_input(err, "%s: a folder; give the file to evaluate", file.shown);
    Program program = {root, path, &file, settings, {0}};
    if (folder)
        strlist_add(&program.libs, folder);
    size_t i;
    const json_t *lib;
    json_array_foreach (json_at(settings, "libs"), i, lib)
        strlist_add(&program.libs, str_or(json_string_value(lib), "."));
    bool ok = render_program(&program, out, err) && decrypt_objects(content->decryption, out, err);
    ok = render_check_readable(ok, out, list_inputs, &program, err);
    strlist_free(&program.libs);
    return ok;
}

static bool render(const Content *content, Render *out, Err *err)
{
    return jsonnet_render_file(content, content->paths.items[0], content->spec, NULL, out, err);
}

static bool recognizes(const char *path)
{
    return str_ends(path, ".jsonnet") || str_ends(path, ".libsonnet");
}

const Renderer jsonnet_renderer = {.type = "jsonnet",
                                   .namespace_key = "targetNamespace",
                                   .render = render,
                                   .recognizes = recognizes};
