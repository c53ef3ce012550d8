#include "manifest/values.h"

#include "manifest/unreadable.h"
#include "manifest/yaml/yaml.h"

json_t *values_read(const char *name, const Buf *text, Err *err)
{
    AUTO_JSON json_t *values = yaml_read_one_as_helm(name, buf_text(text), text->len, err);
    Unreadable kind = unreadable_file(buf_text(text), text->len);
    /* Plain values may hold a SopsSecret for the chart to pass on. */
    if (kind == UNREADABLE_SOPS && json_is_object(values) && !document_is_sops(values))
        kind = UNREADABLE_NO;
    if (!unreadable_refuse(kind, name, err))
        return NULL;
    if (!values || json_is_object(values) || json_is_null(values))
        return TAKE(values);
    err_input(err, "%s: values must be a mapping", name);
    return NULL;
}

json_t *helm_values_step(const json_t *entry)
{
    return json_pack("[O]", entry);
}

json_t *helm_values_at(const json_t *ref, const Buf *text)
{
    const char *start = buf_text(text), *end = start + text->len;
    bool literal = json_bool(ref, "literal", false);
    bool quoted = !literal && text->len && strchr("'\"", *start) && end[-1] == *start;
    while (quoted && start < end && strchr("'\"", *start))
        start++;
    while (quoted && start < end && strchr("'\"", end[-1]))
        end--;
    /* Bytes that are no UTF-8 leave it without a value, which the renderer refuses. */
    return json_pack("[{s:s,s:{s:s,s:o*,s:b,s:b}}]", "type", "target", "target", "name",
                     json_text(ref, "targetPath"), "value",
                     json_stringn(start, (size_t)(end - start)), "forceString", quoted, "literal",
                     literal);
}
