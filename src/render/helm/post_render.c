#include "render/helm/post_render.h"

#include "render/kustomize/build.h"
#include "render/kustomize/settings.h"

/* Objects that go through the post-renderers together, or not at all. */
typedef enum { PART_CRDS, PART_MAIN, PART_HOOKS, PART_COUNT } Part;

typedef struct {
    View empty; /* stands in for the source where no path is given */
    Node dir;
    Kustomization job;
} Step;

static void step_close(Step *step)
{
    node_free(&step->dir);
    view_close(&step->empty);
}

static bool step_open(const HelmInput *input, size_t index, const Buf *objects, Step *out, Err *err)
{
    const json_t *settings =
        json_at(json_array_get(json_at(input->settings, "postRenderers"), index), "kustomize");
    const char *path = json_str(settings, "path");
    out->job = (Kustomization){
        .dir = &out->dir, .settings = settings, .first_resource = objects, .party = input->root};
    if (path)
        return node_find_unless(input->ignore, input->root, path, &out->dir, err);
    if (!view_open(&out->empty, err) ||
        !view_write(&out->empty, "kustomization.yaml", &(Buf){0}, err) ||
        !node_find(out->empty.root, ".", &out->dir, err))
        return false;
    str_assign(&out->dir.shown, "the chart's output");
    return true;
}

static void move_object(RenderedObject *object, Render *to)
{
    to->bytes += strlen(object->json);
    *ARRAY_PUSH(to->objects, to->count) = *object;
    *object = (RenderedObject){0};
}

static void empty_out(Render *render)
{
    Render settings = {.faults = render->faults, .pause = render->pause};
    render_free(render);
    *render = settings;
}

static bool run_step(const HelmInput *input, size_t index, Render *objects, Err *err)
{
    AUTO_BUF Buf text = {0};
    CLEANUP(step_close) Step step = {0};
    if (!step_open(input, index, &text, &step, err))
        return false;
    const json_t *metadata = json_at(step.job.settings, "commonMetadata");
    if (json_object_size(step.job.settings) == (metadata != NULL)) {
        render_set_metadata(objects, metadata);
        return true;
    }
    for (size_t i = 0; i < objects->count; i++) {
        AUTO_JSON json_t *object = json_loads(objects->objects[i].json, JSON_ALLOW_NUL, NULL);
        buf_adds(&text, "---\n");
        yaml_write(object, &text);
    }
    empty_out(objects);
    return kustomize_build(&step.job, objects, err);
}

static bool run_steps(const HelmInput *input, Render *objects, Err *err)
{
    for (size_t i = 0; i < json_array_size(json_at(input->settings, "postRenderers")); i++)
        if (!run_step(input, i, objects, err))
            return err_wrap(err, "postRenderers[%zu]", i);
    return true;
}

static Part part_of(const RenderedObject *rendered, bool hooks_apart)
{
    if (rendered->shared_crd)
        return PART_CRDS;
    AUTO_JSON json_t *object =
        hooks_apart ? json_loads(rendered->json, JSON_ALLOW_NUL, NULL) : NULL;
    return json_annotation(object, "helm.sh/hook") ? PART_HOOKS : PART_MAIN;
}

bool helm_post_render(const HelmInput *input, Render *render, Err *err)
{
    const char *strategy = str_or(json_str(input->settings, "postRenderStrategy"), "combined");
    const char *crds = json_str(input->settings, "crds");
    bool hooks_apart = !str_eq(strategy, "combined") && json_at(input->settings, "postRenderers");
    Render parts[PART_COUNT];
    for (size_t i = 0; i < PART_COUNT; i++)
        parts[i] = (Render){.faults = render->faults, .pause = render->pause};
    for (size_t i = 0; i < render->count; i++)
        move_object(&render->objects[i], &parts[part_of(&render->objects[i], hooks_apart)]);
    empty_out(render);

    if (str_eq(crds, "skip"))
        render_free(&parts[PART_CRDS]);
    if (str_eq(crds, "create")) {
        AUTO_JSON json_t *if_absent = json_pack("{s:{s:s}}", "annotations",
                                                "kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent");
        render_set_metadata(&parts[PART_CRDS], if_absent);
    }
    bool ok = run_steps(input, &parts[PART_MAIN], err) &&
              (!str_eq(strategy, "separate") || !parts[PART_HOOKS].count ||
               run_steps(input, &parts[PART_HOOKS], err));
    for (size_t i = 0; i < PART_COUNT; i++) {
        for (size_t k = 0; k < parts[i].count; k++)
            move_object(&parts[i].objects[k], render);
        render_free(&parts[i]);
    }
    return ok;
}

bool helm_post_render_digest(const HelmInput *input, Digest *digest, Err *err)
{
    const json_t *steps = json_at(input->settings, "postRenderers");
    const char *crds = str_or(json_str(input->settings, "crds"), "apply");
    if (!str_eq(crds, "apply"))
        digest_add_text(digest, crds);
    if (!json_array_size(steps))
        return true;
    AUTO_FREE char *text = json_to_text(steps);
    digest_add_text(digest, text);
    digest_add_text(digest, str_or(json_str(input->settings, "postRenderStrategy"), "combined"));
    for (size_t i = 0; i < json_array_size(steps); i++) {
        CLEANUP(step_close) Step step = {0};
        if (!step_open(input, i, &(Buf){0}, &step, err) ||
            !kustomize_digest(&step.job, digest, err))
            return err_wrap(err, "postRenderers[%zu]", i);
    }
    return true;
}
