/* The shape of an encrypted file, for those who have no key. */
#include "base/codec.h"
#include "render/inputs/decryption.h"
#include "render/inputs/sops.h"

typedef struct {
    bool tell_apart;
    Buf *out;
} StandIns;

static void add_stand_in(const char *cipher, bool tell_apart, Buf *out)
{
    buf_adds(out, SOPS_STAND_IN);
    if (tell_apart)
        buf_addf(out, "-%.8s", digest_of_text(cipher).hex);
}

static json_t *text_for(const char *cipher, bool tell_apart, bool as_base64)
{
    AUTO_BUF Buf plain = {0};
    AUTO_BUF Buf encoded = {0};
    add_stand_in(cipher, tell_apart, &plain);
    base64_encode(plain.data, plain.len, &encoded);
    return json_string(buf_text(as_base64 ? &encoded : &plain));
}

static json_t *stand_in_for(json_t *value, bool tell_apart, bool as_base64)
{
    const char *cipher = json_string_value(value), *key;
    if (str_starts(cipher, "ENC["))
        return str_ends(cipher, ",type:str]")    ? text_for(cipher, tell_apart, as_base64)
               : str_ends(cipher, ",type:bool]") ? json_false()
                                                 : json_integer(0);
    json_t *member;
    json_object_foreach (value, key, member)
        json_object_set_new(value, key, stand_in_for(member, tell_apart, as_base64));
    for (size_t i = json_array_size(value); i-- > 0;)
        if (str_ends(json_string_value(json_array_get(value, i)), ",type:comment]"))
            json_array_remove(value, i);
        else
            json_array_set_new(value, i,
                               stand_in_for(json_array_get(value, i), tell_apart, as_base64));
    return json_incref(value);
}

static bool write_document(void *context, json_t *document, int line UNUSED, Err *err UNUSED)
{
    const StandIns *how = context;
    json_object_del(document, "sops");
    if (str_eq(json_str(document, "kind"), "Secret"))
        json_decref(stand_in_for(json_at(document, "data"), how->tell_apart, true));
    json_decref(stand_in_for(document, how->tell_apart, false));
    buf_adds(how->out, how->out->len ? "\n---\n" : "");
    json_write(document, how->out);
    json_decref(document);
    return true;
}

bool sops_stand_in(const Buf *text, SopsFormat format, bool tell_apart, Buf *out, Err *err)
{
    if (format >= SOPS_JSON && sops_format_found(text) >= SOPS_JSON)
        return yaml_read_all_as_helm("", buf_text(text), text->len, write_document,
                                     &(StandIns){tell_apart, out}, err);
    if (format != SOPS_DOTENV) {
        add_stand_in(buf_text(text), tell_apart, out);
        return true;
    }
    AUTO_FREE char *lines = xstrdup(buf_text(text));
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        if (!strchr(line, '=') || line[0] == '#' || str_starts(line, "sops_"))
            continue;
        buf_addf(out, "%.*s=", (int)strcspn(line, "="), line);
        add_stand_in(line, tell_apart, out);
        buf_adds(out, "\n");
    }
    return true;
}
