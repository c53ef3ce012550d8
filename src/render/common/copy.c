#include "render/common/copy.h"

#include "io/file.h"
#include "source/files/ignore.h"
#include "source/files/view.h"

static bool copy_step(View *view, Ignore *ignore, const char *root, const json_t *step, Err *err)
{
    AUTO_FREE char *from = xstrdup(json_text(step, "from"));
    const char *to = json_text(step, "to");
    bool contents = str_eq(from, "**") || str_ends(from, "/**");
    size_t len = strlen(from) - (contents ? strlen("**") : 0);
    while (len > 0 && from[len - 1] == '/')
        len--;
    from[len] = '\0';
    AUTO_NODE Node node = {0};
    if (!node_find_unless(ignore, root, str_or(from, "."), &node, err))
        return false;
    if (contents && !node.is_dir)
        return err_input(err, "%s: not a folder", node.shown);
    AUTO_FREE char *existing = path_join(view->root, to);
    bool into = !contents && (node.is_dir || str_ends(to, "/") || file_is_dir(existing));
    AUTO_FREE char *path = into ? path_join(to, basename(from)) : xstrdup(to);
    return view_copy(view, &node, path, err);
}

bool render_with_copies(const Content *content, Render *out, Err *err)
{
    const json_t *steps = json_at(content->spec, "copy"), *step;
    if (!steps)
        return content->renderer->render(content, out, err);
    AUTO_VIEW View view = {0};
    AUTO_IGNORE Ignore *ignore = ignore_new(content->root, json_at(content->spec, "ignore"));
    if (!view_open(&view, err))
        return false;
    size_t i;
    json_array_foreach (steps, i, step)
        if (!copy_step(&view, ignore, content->root, step, err))
            return err_wrap(err, "copy[%zu]", i);
    /* The rules were written for the source's own paths. */
    AUTO_JSON json_t *spec = json_copy(content->spec);
    json_object_del(spec, "ignore");
    Content copied = *content;
    copied.spec = spec;
    copied.root = view.root;
    copied.checkout = NULL;
    return copied.renderer->render(&copied, out, err);
}
