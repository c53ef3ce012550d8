/* The shape of an encrypted file, for those who have no key. */
#include "manifest/yaml/yaml.h"
#include "render/inputs/sops.h"

#include "base/str.h"

#define STAND_IN "encrypted"
#define STAND_IN_BASE64 "ZW5jcnlwdGVk"

static json_t *stand_in_for(json_t *value, const char *text)
{
    const char *cipher = json_string_value(value), *key;
    if (str_starts(cipher, "ENC["))
        return str_ends(cipher, ",type:str]")    ? json_string(text)
               : str_ends(cipher, ",type:bool]") ? json_false()
                                                 : json_integer(0);
    json_t *member;
    json_object_foreach (value, key, member)
        json_object_set_new(value, key, stand_in_for(member, text));
    for (size_t i = json_array_size(value); i-- > 0;)
        if (str_ends(json_string_value(json_array_get(value, i)), ",type:comment]"))
            json_array_remove(value, i);
        else
            json_array_set_new(value, i, stand_in_for(json_array_get(value, i), text));
    return json_incref(value);
}

static bool write_document(void *context, json_t *document, int line UNUSED, Err *err UNUSED)
{
    Buf *out = context;
    json_object_del(document, "sops");
    if (str_eq(json_str(document, "kind"), "Secret"))
        json_decref(stand_in_for(json_at(document, "data"), STAND_IN_BASE64));
    json_decref(stand_in_for(document, STAND_IN));
    buf_adds(out, out->len ? "\n---\n" : "");
    json_write(document, out);
    json_decref(document);
    return true;
}

bool sops_stand_in(const Buf *text, SopsFormat format, Buf *out, Err *err)
{
    if (format >= SOPS_JSON && sops_format_found(text) >= SOPS_JSON)
        return yaml_read_all_as_helm("", buf_text(text), text->len, write_document, out, err);
    AUTO_FREE char *lines = xstrdup(buf_text(text));
    for (char *rest = lines, *line; format == SOPS_DOTENV && (line = strsep(&rest, "\n"));)
        if (strchr(line, '=') && line[0] != '#' && !str_starts(line, "sops_"))
            buf_addf(out, "%.*s=" STAND_IN "\n", (int)strcspn(line, "="), line);
    buf_adds(out, format == SOPS_DOTENV ? "" : STAND_IN);
    return true;
}
