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
