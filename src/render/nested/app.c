/* content.type app: one app of another tool, which is translated with this source's files. */
#include "render/nested/nested.h"

static bool render_app(const Content *content, Render *out, Err *err)
{
    if (!nested_is_followed(content->release))
        return err_input(err, "spec.content.app needs spec.nestedApps.follow");
    return render_add_document(out, json_at(content->spec, "object"), "spec.content.app.object",
                               err);
}

const Renderer app_renderer = {
    .type = "app", .namespace_key = "targetNamespace", .render = render_app};
