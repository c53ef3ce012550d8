/* Renders a kustomization with the kustomize program, or with the copy inside kubectl. */
#include "render/common/renderer.h"

#include "io/file.h"
#include "render/kustomize/bounds.h"
#include "render/kustomize/inputs.h"
#include "source/files/program.h"

static bool build(const Node *dir, Buf *out, Err *err)
{
    bool standalone = program_installed("kustomize");
    if (!standalone && !program_installed("kubectl"))
        return err_set(err, "the kustomize program (or kubectl) is needed for this, and is not in "
                            "PATH");
    const char *argv[] = {standalone ? "kustomize" : "kubectl",
                          standalone ? "build" : "kustomize",
                          "--load-restrictor=LoadRestrictionsRootOnly",
                          "--",
                          dir->real,
                          NULL};
    /* Behind the check of bounds: kustomize clones whatever looks like a repository, even if a
     * folder has that name. A proxy port that cannot exist is a second wall against downloads. */
    static const char *const confined[] = {"GIT_ALLOW_PROTOCOL=none",
                                           "HTTP_PROXY=http://downloads-are-off:99999",
                                           "HTTPS_PROXY=http://downloads-are-off:99999",
                                           "NO_PROXY=",
                                           "no_proxy=",
                                           "HOME=/dev/null",
                                           "KUBECONFIG=/dev/null",
                                           NULL};
    /* The user's own remote bases may need the user's own git set-up. */
    Command command = {.argv = argv,
                       .env = dir->root ? confined : NULL,
                       .inherit_env = !dir->root,
                       .timeout = 5 * MINUTE,
                       .limit = RENDER_MAX_BYTES,
                       .party = dir->root};
    return program_run(PROGRAM_RENDERS, &command, out, NULL, err);
}

static bool render_dir(const Node *dir, Render *out, Err *err)
{
    if (dir->root) {
        if (!kustomize_check_bounds(dir, err))
            return false;
        /* Finding them puts them on the trail, so that a change in the cache is noticed. */
        AUTO_INPUT_FILES InputFiles files = {0};
        kustomize_list_inputs(dir, &files);
    }
    AUTO_BUF Buf built = {0};
    if (!build(dir, &built, err)) {
        node_hide_root(dir, err);
        return err_wrap(err, "%s", dir->shown);
    }
    AUTO_FREE char *place = xasprintf("%s (as built)", dir->shown);
    return render_add_text(out, place, buf_text(&built), built.len, err);
}

static bool render(const Content *content, Render *out, Err *err)
{
    AUTO_NODE Node dir = {0};
    if (!node_find(content->root, content->paths.items[0], &dir, err))
        return false;
    if (!dir.is_dir)
        return err_input(err, "%s: not a folder; give the one that holds the kustomization",
                         dir.shown);
    return render_check_readable(render_dir(&dir, out, err), out, kustomize_list_inputs, &dir, err);
}

static bool recognizes(const char *path)
{
    return dir_holds(path, "kustomization.yaml") || dir_holds(path, "kustomization.yml") ||
           dir_holds(path, "Kustomization");
}

const Renderer kustomize_renderer = {.type = "kustomize",
                                     .namespace_key = "targetNamespace",
                                     .render = render,
                                     .recognizes = recognizes};
