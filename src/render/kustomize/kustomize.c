/* Renders a kustomization with the kustomize program, or with the copy inside kubectl. */
#include "render/content.h"

#include "io/loop.h"
#include "render/kustomize/bounds.h"
#include "render/kustomize/inputs.h"
#include "source/program.h"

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
    out->pause = loop_let_others_run;
    return render_add_text(out, place, buf_text(&built), built.len, err);
}

bool content_kustomize(const char *root, const char *path, Render *out, Err *err)
{
    AUTO_NODE Node dir = {0};
    if (!node_find(root, path, &dir, err))
        return false;
    if (!dir.is_dir)
        return err_input(err, "%s: not a folder; give the one that holds the kustomization",
                         dir.shown);
    return render_check_readable(render_dir(&dir, out, err), out, kustomize_list_inputs, &dir, err);
}
