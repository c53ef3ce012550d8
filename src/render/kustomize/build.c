#include "render/kustomize/build.h"

#include "io/file.h"
#include "render/common/shared.h"
#include "render/kustomize/settings.h"
#include "source/files/program.h"

static bool run(const Stage *stage, Buf *out, Err *err)
{
    const Node *dir = stage->job->dir;
    bool standalone = program_installed("kustomize");
    if (!standalone && !program_installed("kubectl"))
        return err_set(err, "the kustomize program (or kubectl) is needed for this, and is not in "
                            "PATH");
    AUTO_FREE char *folder = stage_path_of(stage, dir);
    AUTO_FREE char *copy = path_join(stage->view.root, folder);
    const char *argv[] = {standalone ? "kustomize" : "kubectl",
                          standalone ? "build" : "kustomize",
                          "--load-restrictor=LoadRestrictionsRootOnly",
                          stage->has_charts ? "--enable-helm=true" : "--enable-helm=false",
                          "--",
                          copy,
                          NULL};
    /* It writes a chart's values to a temporary file. */
    AUTO_FREE char *in_memory = xasprintf("TMPDIR=%s", stage->view.root);
    /* Behind the stage's checks: kustomize clones whatever looks like a repository, even if a
     * folder has that name. A proxy port that cannot exist is a second wall against downloads. */
    const char *const confined[] = {"GIT_ALLOW_PROTOCOL=none",
                                    "HTTP_PROXY=http://downloads-are-off:99999",
                                    "HTTPS_PROXY=http://downloads-are-off:99999",
                                    "NO_PROXY=",
                                    "no_proxy=",
                                    "HOME=/dev/null",
                                    "KUBECONFIG=/dev/null",
                                    "HELM_NO_PLUGINS=1",
                                    in_memory,
                                    NULL};
    /* The user's own remote bases may need the user's own git set-up. */
    Command command = {.argv = argv,
                       .env = dir->root ? confined : NULL,
                       .inherit_env = !dir->root,
                       .timeout = 5 * MINUTE,
                       .limit = RENDER_MAX_BYTES,
                       .party = stage->job->party};
    Digest inputs = stage->view.digest;
    digest_add_text(&inputs, folder);
    digest_add_text(&inputs, argv[0]);
    /* Charts may be random, and the user's own files may name what is remote. */
    if (dir->root && !stage->has_charts ? shared_program_run(&inputs, &command, out, err)
                                        : program_run(PROGRAM_RENDERS, &command, out, NULL, err)) {
        stage_restore_origins(stage, out);
        return true;
    }
    if (dir->root)
        node_hide_root(&(Node){.root = stage->view.root}, err);
    else
        err_reword(err, stage->view.root, "");
    return err_wrap(err, "%s", dir->shown);
}

static void list_inputs(const void *source, InputFiles *out)
{
    const InputFiles *staged = source;
    for (size_t i = 0; i < staged->real.count; i++)
        input_files_add(out,
                        &(Node){.real = staged->real.items[i], .shown = staged->shown.items[i]});
}

bool kustomize_build(const Kustomization *kustomization, Render *out, Err *err)
{
    AUTO_STAGE Stage stage = {0};
    AUTO_BUF Buf built = {0};
    AUTO_FREE char *place = xasprintf("%s (as built)", kustomization->dir->shown);
    bool ok = stage_fill(kustomization, &stage, err) && run(&stage, &built, err) &&
              render_add_text(out, place, buf_text(&built), built.len, err) &&
              decrypt_objects(kustomization->decryption, out, err);
    if (ok)
        render_set_metadata(out, json_at(kustomization->settings, "commonMetadata"));
    return render_check_readable(ok, out, list_inputs, &stage.inputs, err);
}

static bool digest_file(void *digest, const char *path, const Node *file, Err *err)
{
    AUTO_BUF Buf text = {0};
    if (!node_read(file, VIEW_MAX_BYTES, &text, err))
        return false;
    digest_add_text(digest, path);
    digest_add(digest, buf_text(&text), text.len);
    return true;
}

bool kustomize_digest(const Kustomization *kustomization, Digest *digest, Err *err)
{
    AUTO_STAGE Stage stage = {0};
    AUTO_NODE Node top = {0};
    return stage_fill(kustomization, &stage, err) && node_find(stage.view.root, ".", &top, err) &&
           tree_walk(&top, &(Walker){NULL, digest_file, digest}, err);
}
