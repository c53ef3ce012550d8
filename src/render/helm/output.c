#include "render/helm/output.h"

#include "io/file.h"
#include "source/files/tree.h"

bool chart_path_is_crd(const char *path)
{
    while (str_starts(path, "charts/") && (path = strchr(path + strlen("charts/"), '/')))
        path++;
    return str_starts(path, "crds/");
}

/* A file of the output is "CHART/" and its path in the chart. */
static bool is_crd_file(const char *file)
{
    const char *slash = strchr(file, '/');
    return slash && chart_path_is_crd(slash + 1);
}

typedef struct {
    Render *render;
    const char *file;
} Reading;

static bool add_document(void *context, json_t *value, int line, Err *err)
{
    (void)line;
    const Reading *reading = context;
    AUTO_JSON json_t *document = value;
    return render_add_document(reading->render, document, reading->file, err);
}

static bool add_file(const char *dir, const char *file, Render *out, Err *err)
{
    AUTO_FREE char *path = path_join(dir, file);
    AUTO_FREE char *shown = xasprintf("%s (as rendered)", file);
    AUTO_BUF Buf text = {0};
    size_t first = out->count;
    if (!file_read(path, MANIFEST_MAX_BYTES, &text, err) ||
        !yaml_read_all_as_helm(shown, buf_text(&text), text.len, add_document,
                               &(Reading){out, file}, err))
        return false;
    for (size_t i = first; i < out->count; i++)
        out->objects[i].shared_crd = is_crd_file(file);
    return true;
}

static bool list_file(void *files, const char *path, const Node *file, Err *err)
{
    (void)file, (void)err;
    strlist_add(files, path);
    return true;
}

/* CRDs first, and a chart's own before its subcharts': of two with one name, Helm takes that. */
static int compare_files(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    return is_crd_file(b) - is_crd_file(a)
               ?: str_contains(a, "/charts/") - str_contains(b, "/charts/") ?: strcmp(a, b);
}

bool helm_output_read(const char *dir, Render *out, Err *err)
{
    AUTO_NODE Node top = {0};
    AUTO_STRLIST StrList files = {0};
    bool ok =
        node_find(dir, ".", &top, err) && tree_walk(&top, &(Walker){NULL, list_file, &files}, err);
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, compare_files);
    for (size_t i = 0; ok && i < files.count; i++)
        ok = add_file(top.real, files.items[i], out, err);
    if (!ok)
        node_hide_root(&top, err);
    return ok;
}
