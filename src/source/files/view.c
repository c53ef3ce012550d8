#include "source/files/view.h"

#include "io/file.h"
#include "io/loop.h"
#include "source/files/trail.h"

#include <errno.h>
#include <unistd.h>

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

static char *locate(View *view, const char *deed, const char *path, Err *err)
{
    digest_add_text(&view->digest, deed);
    digest_add_text(&view->digest, path);
    AUTO_FREE char *names = xasprintf("/%s/", path);
    if (path[0] != '/' && !str_contains(names, "/../"))
        return path_join(view->root, path);
    err_input(err, "%s: must be a relative path without \"..\"", path);
    return NULL;
}

bool view_make_dir(View *view, const char *path, Err *err)
{
    AUTO_FREE char *dir = locate(view, "folder", path, err);
    return dir && dir_make(dir, err);
}

bool view_write(View *view, const char *path, const Buf *text, Err *err)
{
    view->bytes += text->len;
    if (view->bytes > VIEW_MAX_BYTES)
        return err_input(err, "%s: the files to render are larger than %zu MiB", path,
                         VIEW_MAX_BYTES / MIB);
    AUTO_FREE char *file = locate(view, "file", path, err);
    digest_add(&view->digest, buf_text(text), text->len);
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

static bool copy_link(View *view, const char *from, const char *path, Err *err)
{
    AUTO_BUF Buf target = {0};
    AUTO_FREE char *link = locate(view, "link", path, err);
    if (!link || !entry_read_link(from, &target, err))
        return false;
    digest_add_text(&view->digest, buf_text(&target));
    return symlink(buf_text(&target), link) == 0 || err_set(err, "%s: %s", path, strerror(errno));
}

bool view_copy_trail(View *view, const char *root, Err *err)
{
    AUTO_STRLIST StrList files = {0};
    AUTO_STRLIST StrList folders = {0};
    trail_list(root, &files, &folders);
    bool ok = true;
    for (size_t i = 0; ok && i < folders.count; i++)
        ok = view_make_dir(view, folders.items[i], err);
    for (size_t i = 0; ok && i < files.count; i++) {
        AUTO_FREE char *from = path_join(root, files.items[i]);
        Node file = {.real = from, .shown = files.items[i]};
        ok = entry_type(from) == ENTRY_LINK ? copy_link(view, from, files.items[i], err)
                                            : view_copy(view, &file, files.items[i], err);
    }
    return ok;
}

void view_remove(View *view, const char *path)
{
    Err outside;
    AUTO_FREE char *file = locate(view, "remove", path, &outside);
    if (file)
        dir_remove(file);
}
