#include "render/inputs/decryption.h"

#include "base/codec.h"
#include "manifest/unreadable.h"
#include "manifest/values.h"
#include "render/inputs/rewrite.h"
#include "render/inputs/sops.h"

struct Decryption {
    SopsKeys keys;
    char *secret_name; /* NULL for the user's own keys */
    bool *stood_in;
    bool tells_apart;
    Redactor *secrets;
};

Decryption *decryption_of_user(Redactor *secrets)
{
    Decryption *decryption = NEW(Decryption);
    *decryption = (Decryption){.secrets = secrets};
    return decryption;
}

Decryption *decryption_without_keys(bool *used)
{
    Decryption *decryption = NEW(Decryption);
    decryption->stood_in = used;
    return decryption;
}

Decryption *decryption_for_comparing(bool *used)
{
    Decryption *decryption = decryption_without_keys(used);
    decryption->tells_apart = true;
    return decryption;
}

Decryption *decryption_read(const json_t *spec, const Holders *holders, Redactor *secrets, Err *err)
{
    const char *name = json_text(spec, "secretRef.name");
    bool optional = json_bool(spec, "secretRef.optional", false);
    AUTO_JSON json_t *entries = holder_read(holders, "Secret", name, optional, err);
    if (!entries)
        return NULL;
    AUTO_DECRYPTION Decryption *decryption = NEW(Decryption);
    decryption->secrets = secrets;
    decryption->secret_name = xstrdup(name);
    if ((optional && !json_object_size(entries)) || sops_keys_add(&decryption->keys, entries, err))
        return TAKE(decryption);
    err_wrap(err, "Secret %s", name);
    return NULL;
}

void decryption_free(Decryption **slot)
{
    if (*slot) {
        sops_keys_free(&(*slot)->keys);
        free((*slot)->secret_name);
    }
    free(TAKE(*slot));
}

Digest decryption_digest(const Decryption *decryption)
{
    Digest digest = digest_of_text(buf_text(&decryption->keys.age));
    digest_add(&digest, buf_text(&decryption->keys.pgp), decryption->keys.pgp.len);
    return digest;
}

static void learn_encrypted(Redactor *secrets, json_t *encrypted, json_t *plain)
{
    const char *key;
    size_t i;
    json_t *member;
    if (str_starts(json_string_value(encrypted), "ENC["))
        redactor_add_values(secrets, plain);
    json_object_foreach (encrypted, key, member)
        learn_encrypted(secrets, member, json_object_get(plain, key));
    /* A comment in a list is encrypted as one more item. */
    size_t comments = 0;
    json_array_foreach (encrypted, i, member) {
        if (str_ends(json_string_value(member), ",type:comment]"))
            comments++;
        else
            learn_encrypted(secrets, member, json_array_get(plain, i - comments));
    }
}

/* What names an object is no secret, also where the whole file is encrypted. */
static void learn_document(Redactor *secrets, const json_t *encrypted, json_t *plain)
{
    AUTO_JSON json_t *rest = json_deep_copy(encrypted);
    if (json_at(rest, "apiVersion") && json_at(rest, "kind")) {
        json_object_del(rest, "apiVersion");
        json_object_del(rest, "kind");
        json_object_del(json_at(rest, "metadata"), "name");
        json_object_del(json_at(rest, "metadata"), "namespace");
    }
    learn_encrypted(secrets, rest, plain);
}

static bool collect(void *documents, json_t *document, int line UNUSED, Err *err UNUSED)
{
    json_array_append_new(documents, document);
    return true;
}

static json_t *documents_of(const Buf *text)
{
    AUTO_JSON json_t *documents = json_array();
    Err ignored;
    return yaml_read_all_as_helm("", buf_text(text), text->len, collect, documents, &ignored)
               ? TAKE(documents)
               : NULL;
}

static void learn_file(Redactor *secrets, SopsFormat format, const Buf *text, const Buf *plain)
{
    SopsFormat found = sops_format_found(text);
    bool has_tree = format >= SOPS_JSON && found >= SOPS_JSON;
    AUTO_JSON json_t *before = has_tree ? documents_of(text) : NULL;
    AUTO_JSON json_t *after = has_tree ? documents_of(plain) : NULL;
    if (before && json_array_size(before) == json_array_size(after)) {
        for (size_t i = 0; i < json_array_size(before); i++)
            learn_document(secrets, json_array_get(before, i), json_array_get(after, i));
        return;
    }
    redactor_add(secrets, buf_text(plain));
    AUTO_FREE char *lines = xstrdup(buf_text(plain));
    for (char *rest = lines, *line; format != SOPS_BINARY && (line = strsep(&rest, "\n"));)
        if (strchr(line, '='))
            redactor_add(secrets, str_trim(strchr(line, '=') + 1));
}

static bool decrypt(const Decryption *decryption, SopsFormat format, Buf *text, Err *err)
{
    AUTO_BUF Buf plain = {0};
    const SopsKeys *keys = decryption->secret_name ? &decryption->keys : NULL;
    if (keys && !keys->age.len && !keys->pgp.len)
        return err_input(err, "is encrypted with SOPS, and there is no Secret %s with its keys",
                         decryption->secret_name);
    if (decryption->stood_in ? !sops_stand_in(text, format, decryption->tells_apart, &plain, err)
                             : !sops_decrypt(keys, text, format, &plain, err))
        return false;
    if (decryption->stood_in)
        *decryption->stood_in = true;
    else
        learn_file(decryption->secrets, format, text, &plain);
    buf_resize(text, 0);
    buf_add(text, buf_text(&plain), plain.len);
    return true;
}

/* A plain file may hold an encrypted one, for an operator or a workload. */
static bool is_encrypted(const Buf *text)
{
    if (unreadable_file(buf_text(text), text->len) != UNREADABLE_SOPS)
        return false;
    AUTO_JSON json_t *documents = sops_format_found(text) >= SOPS_JSON ? documents_of(text) : NULL;
    return !documents || document_is_sops(json_array_get(documents, 0));
}

bool decrypt_file(const Decryption *decryption, const char *shown, SopsFormat format, Buf *text,
                  bool *changed, Err *err)
{
    *changed = decryption && is_encrypted(text);
    return !*changed || decrypt(decryption, format, text, err) || err_wrap(err, "%s", shown);
}

json_t *decrypt_values(const Decryption *decryption, const char *name, const Buf *text, Err *err)
{
    AUTO_BUF Buf plain = {0};
    bool changed;
    buf_add(&plain, buf_text(text), text->len);
    return decrypt_file(decryption, name, SOPS_YAML, &plain, &changed, err)
               ? values_read(name, &plain, err)
               : NULL;
}

static bool decrypt_data(const Decryption *decryption, json_t *data, Err *err)
{
    const char *key;
    json_t *value;
    json_object_foreach (data, key, value) {
        AUTO_BUF Buf text = {0};
        AUTO_BUF Buf encoded = {0};
        bool changed = false;
        if (base64_decode(str_or(json_string_value(value), ""), &text) &&
            !decrypt_file(decryption, key, sops_format_of(key, SOPS_BINARY), &text, &changed, err))
            return false;
        if (changed) {
            base64_encode(buf_text(&text), text.len, &encoded);
            json_string_set(value, buf_text(&encoded));
        }
    }
    return true;
}

static json_t *decrypt_object(const void *decryption, json_t *object, Err *err)
{
    if (object_may_hold_ciphertext(object))
        return json_incref(object);
    if (document_is_sops(object)) {
        AUTO_BUF Buf text = {0};
        json_write(object, &text);
        return decrypt(decryption, SOPS_JSON, &text, err)
                   ? yaml_read_one("as decrypted", buf_text(&text), text.len, err)
                   : NULL;
    }
    return !object_is(object, "", "Secret") ||
                   decrypt_data(decryption, json_at(object, "data"), err)
               ? json_incref(object)
               : NULL;
}

bool decrypt_objects(const Decryption *decryption, Render *render, Err *err)
{
    return !decryption ||
           render_rewrite(render, &(Rewriter){unreadable_is_possible, decrypt_object, decryption},
                          err);
}
