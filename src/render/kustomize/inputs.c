#include "render/kustomize/inputs.h"

#include "render/kustomize/bounds.h"

typedef struct {
    Node *dirs; /* to be read, in order */
    size_t count;
    Map seen; /* real paths */
    InputFiles *files;
} Search;

static void add_path(Search *search, const Node *dir, const char *path)
{
    AUTO_NODE Node node = {0};
    Err ignored;
    if (!node_find_from(dir, path, &node, &ignored) || map_put(&search->seen, node.real, search))
        return;
    if (node.is_dir) {
        *ARRAY_PUSH(search->dirs, search->count) = node;
        node = (Node){0};
    } else {
        input_files_add(search->files, &node);
    }
}

static void add_named(Search *search, const Node *dir, const char *field, json_t *value)
{
    const char *text = json_string_value(value);
    if (text && kustomize_field_names_files(field)) {
        add_path(search, dir, text);
        /* A generator's file may be given as KEY=PATH. */
        if (strchr(text, '='))
            add_path(search, dir, strchr(text, '=') + 1);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        add_named(search, dir, field, json_array_get(value, i));
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        add_named(search, dir, key, member);
}

static bool add_file(void *context, const char *path, const Node *file, Err *err)
{
    (void)path, (void)err;
    Search *search = context;
    if (!map_put(&search->seen, file->real, search))
        input_files_add(search->files, file);
    return true;
}

static void read_kustomization(Search *search, const Node *dir, const char *name)
{
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    Err ignored;
    if (!node_find_from(dir, name, &file, &ignored) ||
        !node_read(&file, MANIFEST_MAX_BYTES, &text, &ignored))
        return;
    add_file(search, name, &file, &ignored);
    AUTO_JSON json_t *kustomization = yaml_read_one(name, buf_text(&text), text.len, &ignored);
    add_named(search, dir, "", kustomization);
    /* Their settings name further files, which must lie below the kustomization. */
    if (json_array_size(json_at(kustomization, "generators")) ||
        json_array_size(json_at(kustomization, "transformers")))
        tree_walk(dir, &(Walker){NULL, add_file, search}, &ignored);
}

void kustomize_list_inputs(const void *dir, InputFiles *out)
{
    static const char *const names[] = {"kustomization.yaml", "kustomization.yml", "Kustomization"};
    Search search = {.files = out};
    add_path(&search, dir, "");
    for (size_t i = 0; i < search.count; i++) {
        AUTO_NODE Node next = search.dirs[i];
        for (size_t k = 0; k < COUNT(names); k++)
            read_kustomization(&search, &next, names[k]);
    }
    free(search.dirs);
    map_free(&search.seen);
}
