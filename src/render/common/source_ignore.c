#include "render/common/source_ignore.h"

void content_ignore_by_source(Content *content, const char *patterns)
{
    if (!patterns || !str_eq(json_str(content->spec, "ignore.type"), "sourceignore") ||
        json_at(content->spec, "ignore.patterns"))
        return;
    AUTO_JSON json_t *shared = content->spec;
    content->spec = json_deep_copy(shared);
    json_object_set_new(json_at(content->spec, "ignore"), "patterns", json_string(patterns));
}
