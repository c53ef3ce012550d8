/* Any objects are translated or held. What results is valid, and can be translated back. */
#include "base/dns.h"
#include "manifest/check/own_schema.h"
#include "render/content.h"
#include "render/nested/nested.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Err err;
    AUTO_RENDER Render render = {0};
    if (!render_add_text(&render, "input", (const char *)data, size, &err))
        return 0;
    size_t count = render.count;
    AUTO_JSON json_t *parent = json_pack("{s{ssss}s{s{ss}}}", "metadata", "name", "parent",
                                         "namespace", "ns", "spec", "clusterRef", "name", "here");
    AUTO_CONTENT Content content = content_of_spec("manifests", NULL);
    content.release = parent;
    AUTO_JSON json_t *result = nested_translate(&(Nesting){.content = &content}, &render, &err);
    for (size_t i = render.count - (size_t)json_int(result, "added", 0); i < render.count; i++) {
        AUTO_JSON json_t *object = json_loads(render.objects[i].json, JSON_ALLOW_NUL, NULL);
        assert(is_dns_subdomain(json_text(object, "metadata.name")));
        assert(own_schema_check(object, &err));
    }
    assert(!result || (nested_undo(&render, result, &err) && render.count == count));
    return 0;
}
