/* New text for a splice, in flow style. */
#include "graph/edit/splice_layout.h"

#include "manifest/yaml/yaml.h"

#include <ctype.h>

static bool may_be_plain(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) &&
            (at == text || !strchr(isdigit((unsigned char)at[1]) ? " ._+/-:" : " ._+/-", *at)))
            return false;
    /* The reader knows which words are numbers or booleans. */
    AUTO_FREE char *probe = xasprintf("[%s]", text);
    Err ignored;
    AUTO_JSON json_t *read = yaml_read_one("", probe, strlen(probe), &ignored);
    return *text && str_eq(json_string_value(json_array_get(read, 0)), text);
}

static void write_scalar(const json_t *value, const FlowStyle *style, Buf *out)
{
    if (!style->json && json_is_string(value) && may_be_plain(json_string_value(value))) {
        buf_adds(out, json_string_value(value));
        return;
    }
    AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    buf_adds(out, str_or(text, "null"));
}

void splice_write_member(const char *key, const json_t *value, const FlowStyle *style,
                         const char *margin, Buf *out)
{
    AUTO_JSON json_t *name = json_string(key);
    write_scalar(name, style, out);
    buf_adds(out, style->tight ? ":" : ": ");
    splice_write_flow(value, style, margin, out);
}

void splice_write_flow(const json_t *value, const FlowStyle *style, const char *margin, Buf *out)
{
    bool is_list = json_is_array(value);
    if (!is_list && !json_is_object(value)) {
        write_scalar(value, style, out);
        return;
    }
    size_t count = is_list ? json_array_size(value) : json_object_size(value);
    AUTO_FREE char *inner = xasprintf("%s%s", margin, str_or(style->step, ""));
    void *member = json_object_iter((json_t *)value);
    buf_adds(out, is_list ? "[" : "{");
    for (size_t i = 0; i < count; i++, member = json_object_iter_next((json_t *)value, member)) {
        buf_adds(out, i == 0 ? "" : style->tight || style->step ? "," : ", ");
        if (style->step)
            buf_addf(out, "\n%s", inner);
        if (is_list)
            splice_write_flow(json_array_get(value, i), style, inner, out);
        else
            splice_write_member(json_object_iter_key(member), json_object_iter_value(member), style,
                                inner, out);
    }
    if (style->step && count > 0)
        buf_addf(out, "\n%s", margin);
    buf_adds(out, is_list ? "]" : "}");
}
