#include "render/inputs/holder.h"

#include "base/codec.h"
#include "base/str.h"

static bool add_entries(json_t *all, json_t *entries, bool encoded, Err *err)
{
    const char *key;
    json_t *value;
    json_object_foreach (entries, key, value) {
        AUTO_BUF Buf bytes = {0};
        if (!json_is_string(value) && !json_is_null(value))
            return err_input(err, "%s: not a string", key);
        const char *text = str_or(json_string_value(value), "");
        if (!encoded)
            buf_adds(&bytes, text);
        else if (!base64_decode(text, &bytes))
            return err_input(err, "%s: not base64", key);
        json_object_set_new(all, key, json_stringn_nocheck(buf_text(&bytes), bytes.len));
    }
    return true;
}

json_t *holder_read(const Holders *holders, const char *kind, const char *name, bool optional,
                    Err *err)
{
    AUTO_JSON json_t *holder = NULL;
    if (!holders->get(holders->context, kind, name, &holder, err))
        return NULL;
    if (!holder && !optional) {
        err_input(err, "%s %s does not exist", kind, name);
        return NULL;
    }
    AUTO_JSON json_t *all = json_object();
    if (add_entries(all, json_at(holder, "data"), str_eq(kind, "Secret"), err) &&
        add_entries(all, json_at(holder, "stringData"), false, err))
        return TAKE(all);
    err_wrap(err, "%s %s", kind, name);
    return NULL;
}
