#include "source/files/view.h"

#include "io/file.h"
#include "io/loop.h"

bool view_open(View *out, Err *err)
{
    AUTO_FREE char *made = dir_make_temp("/dev/shm", err);
    *out = (View){.root = made ? realpath(made, NULL) : NULL};
    return out->root != NULL;
}

void view_close(View *view)
{
    if (view->root)
        dir_remove(view->root);
    free(view->root);
    *view = (View){0};
}

static char *locate(const View *view, const char *path, Err *err)
{
    AUTO_FREE char *names = xasprintf("/%s/", path);
    if (path[0] != '/' && !str_contains(names, "/../"))
        return path_join(view->root, path);
    err_input(err, "%s: must be a relative path without \"..\"", path);
    return NULL;
}

bool view_make_dir(View *view, const char *path, Err *err)
{
    AUTO_FREE char *dir = locate(view, path, err);
    return dir && dir_make(dir, err);
}

bool view_write(View *view, const char *path, const Buf *text, Err *err)
{
    view->bytes += text->len;
    if (view->bytes > VIEW_MAX_BYTES)
        return err_input(err, "%s: the files to render are larger than %zu MiB", path,
                         VIEW_MAX_BYTES / MIB);
    AUTO_FREE char *file = locate(view, path, err);
    AUTO_FREE char *dir = file ? path_dir(file) : NULL;
    return file && dir_make(dir, err) && file_write(file, buf_text(text), text->len, err);
}

typedef struct {
    View *view;
    const char *to;
} Copy;

static bool copy_file(void *context, const char *path, const Node *file, Err *err)
{
    const Copy *copy = context;
    AUTO_FREE char *to = *path ? path_join(copy->to, path) : xstrdup(copy->to);
    AUTO_BUF Buf text = {0};
    return node_read(file, VIEW_MAX_BYTES, &text, err) && view_write(copy->view, to, &text, err) &&
           loop_let_others_run(err);
}

bool view_copy(View *view, const Node *from, const char *path, Err *err)
{
    Copy copy = {view, path};
    if (!from->is_dir)
        return copy_file(&copy, "", from, err);
    return view_make_dir(view, path, err) &&
           tree_walk(from, &(Walker){NULL, copy_file, &copy}, err);
}

void view_remove(View *view, const char *path)
{
    Err outside;
    AUTO_FREE char *file = locate(view, path, &outside);
    if (file)
        dir_remove(file);
}
