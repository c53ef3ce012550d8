#include "render/inputs/rewrite.h"

static bool add_rewritten(Render *render, const RenderedObject *old, const Rewriter *rewriter,
                          Err *err)
{
    AUTO_JSON json_t *object = json_parse(old->json, strlen(old->json), err);
    if (!object || (render->pause && !render->pause(err)))
        return false;
    AUTO_JSON json_t *result = rewriter->rewrite(rewriter->context, object, err);
    if (result)
        return render_add_document(render, result, old->place, err);
    const char *kind = json_text(object, "kind"), *name = json_text(object, "metadata.name");
    if (!str_starts(kind, "ENC[") && !str_starts(name, "ENC["))
        err_wrap(err, "%s %s", kind, name);
    err_wrap(err, "%s", old->place);
    return err->kind == ERR_INPUT && render_tolerates(render, err);
}

bool render_rewrite(Render *render, const Rewriter *rewriter, Err *err)
{
    AUTO_RENDER Render old = {.objects = TAKE(render->objects), .count = render->count};
    render->count = render->bytes = 0;
    for (size_t i = 0; i < old.count; i++) {
        RenderedObject *object = &old.objects[i];
        if (rewriter->concerns(object->json)) {
            if (!add_rewritten(render, object, rewriter, err))
                return false;
            continue;
        }
        render->bytes += strlen(object->json);
        *ARRAY_PUSH(render->objects, render->count) = *object;
        *object = (RenderedObject){0};
    }
    return true;
}
