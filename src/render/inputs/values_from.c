#include "render/inputs/values_from.h"

#include "manifest/unreadable.h"
#include "manifest/values.h"

static bool add_single(const json_t *ref, const char *place, const Buf *text, Redactor *secrets,
                       json_t *layers, Err *err)
{
    if (!unreadable_refuse(unreadable_file(buf_text(text), text->len), place, err))
        return false;
    if (secrets) {
        /* As `helm --set` reads it, quotes and escapes go, and {a,b} is a list. */
        AUTO_BUF Buf bare = {0};
        for (const char *at = buf_text(text); *at; at++) {
            at += at[0] == '\\' && at[1];
            buf_add(&bare, at, 1);
        }
        redactor_add(secrets, buf_text(text));
        redactor_add(secrets, buf_text(&bare));
        for (char *rest = bare.data, *part;
             !json_bool(ref, "literal", false) && (part = strsep(&rest, "{,}'\""));)
            redactor_add(secrets, part);
    }
    json_array_append_new(layers, helm_values_at(ref, text));
    return true;
}

bool values_from_holder(const json_t *entry, const Holders *holders, const Decryption *decryption,
                        Redactor *secrets, json_t *layers, Err *err)
{
    bool secret = str_eq(json_str(entry, "type"), "secret");
    const json_t *ref = json_at(entry, secret ? "secret" : "configMap");
    const char *kind = secret ? "Secret" : "ConfigMap", *name = json_text(ref, "name");
    const char *key = str_or(json_str(ref, "key"), "values.yaml");
    bool optional = json_bool(ref, "optional", false);
    AUTO_JSON json_t *entries = holder_read(holders, kind, name, optional, err);
    if (!entries)
        return false;
    const json_t *stored = json_object_get(entries, key);
    if (!stored)
        return optional || err_input(err, "%s %s has no key %s", kind, name, key);
    AUTO_BUF Buf text = {0};
    buf_add(&text, json_string_value(stored), json_string_length(stored));
    AUTO_FREE char *place = xasprintf("%s %s, %s", kind, name, key);
    if (json_str(ref, "targetPath"))
        return add_single(ref, place, &text, secret ? secrets : NULL, layers, err);
    AUTO_JSON json_t *value = decrypt_values(decryption, place, &text, err);
    if (!value)
        return false;
    if (secret)
        redactor_add_values(secrets, value);
    if (json_is_object(value))
        json_array_append(layers, value);
    return true;
}

bool project_read(const json_t *block, const Holders *holders, json_t **out, Err *err)
{
    const json_t *ref = json_at(block, "projectRef");
    const char *name = json_text(ref, "name");
    AUTO_JSON json_t *holder = NULL;
    if (ref && !holders->get(holders->context, "ConfigMap", name, &holder, err))
        return false;
    if (!holder)
        return !ref || json_bool(ref, "optional", false) ||
               err_input(err,
                         "AppProject %s has not been deployed or imported: ConfigMap %s does "
                         "not exist",
                         json_text(block, "application.project"), name);
    AUTO_BUF Buf text = {0};
    buf_adds(&text,
             str_or(json_string_value(json_object_get(json_at(holder, "data"), PROJECT_KEY)), ""));
    AUTO_JSON json_t *project = values_read(PROJECT_KEY, &text, err);
    if (!json_is_object(project))
        return err_input(err, "ConfigMap %s: " PROJECT_KEY " must hold a mapping", name);
    *out = TAKE(project);
    return true;
}
