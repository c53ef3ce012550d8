#include "render/inputs/variables.h"

#include "manifest/annotation.h"
#include "render/inputs/envsubst.h"
#include "render/inputs/rewrite.h"

struct Variables {
    json_t *values;
    json_t *secret_names; /* as keys */
    bool always, allow_unset;
    Redactor *secrets;
};

void variables_free(Variables **slot)
{
    Variables *variables = TAKE(*slot);
    if (!variables)
        return;
    json_decref(variables->values);
    json_decref(variables->secret_names);
    free(variables);
}

/* Where it stands alone, YAML takes it apart: quotes go, and [a, b] becomes two strings. */
static void learn(Redactor *secrets, const char *text)
{
    redactor_add(secrets, text);
    Err not_yaml;
    AUTO_JSON json_t *parsed = yaml_read_one_as_helm("", text, strlen(text), &not_yaml);
    if (!str_eq(json_string_value(parsed), text))
        redactor_add_values(secrets, parsed);
}

static bool add_all(Variables *variables, json_t *entries, bool secret, Err *err)
{
    const char *name;
    json_t *value;
    json_object_foreach (entries, name, value) {
        if (!envsubst_is_name(name))
            return err_input(err,
                             "%s: a variable's name has letters, digits and _, and does not "
                             "begin with a digit",
                             name);
        const char *text = json_string_value(value);
        if (!text || strlen(text) != json_string_length(value))
            return err_input(err, "%s: not text", name);
        /* A line break would let a value add fields. */
        AUTO_BUF Buf line = {0};
        for (; *text; text++)
            if (*text != '\n')
                buf_add(&line, text, 1);
        if (json_object_set_new(variables->values, name, json_string(buf_text(&line))) != 0)
            return err_input(err, "%s: not UTF-8", name);
        if (secret) {
            json_object_set_new(variables->secret_names, name, json_true());
            learn(variables->secrets, buf_text(&line));
        }
    }
    return true;
}

static bool add_holder(Variables *variables, const json_t *ref, const Holders *holders, Err *err)
{
    const char *kind = json_text(ref, "kind"), *name = json_text(ref, "name");
    AUTO_JSON json_t *entries =
        holder_read(holders, kind, name, json_bool(ref, "optional", false), err);
    return entries && (add_all(variables, entries, str_eq(kind, "Secret"), err) ||
                       err_wrap(err, "%s %s", kind, name));
}

Variables *variables_read(const json_t *post_build, const Holders *holders, Redactor *secrets,
                          Err *err)
{
    AUTO_VARIABLES Variables *variables = NEW(Variables);
    *variables = (Variables){json_object(), json_object(),
                             str_eq(json_str(post_build, "substituteStrategy"), "Always"),
                             json_bool(post_build, "allowUnset", false), secrets};
    size_t i;
    const json_t *ref;
    json_array_foreach (json_at(post_build, "substituteFrom"), i, ref)
        if (!add_holder(variables, ref, holders, err))
            return NULL;
    return add_all(variables, json_at(post_build, "substitute"), false, err) ? TAKE(variables)
                                                                             : NULL;
}

void variables_hide_secrets(Variables *variables)
{
    AUTO_JSON json_t *real = variables->values;
    variables->values = redactor_substitute(variables->secrets, real);
}

Digest variables_digest(const Variables *variables)
{
    AUTO_FREE char *text = json_to_text(variables->values);
    return digest_of_text(text);
}

static void learn_derived(void *context, const char *name, const char *result)
{
    const Variables *variables = context;
    if (json_object_get(variables->secret_names, name))
        learn(variables->secrets, result);
}

/* Whether one string below value fails by itself. If so, err and field tell of it. */
static bool find_fault(const Envsubst *settings, json_t *value, Buf *field, Err *err)
{
    const Variables *variables = settings->context;
    const char *key, *text = json_string_value(value);
    AUTO_BUF Buf unused = {0};
    if (text && !envsubst(settings, text, &unused, err)) {
        AUTO_FREE char *masked = redactor_mask(variables->secrets, text);
        /* What looks like a variable's name may be part of a password. */
        if (!str_eq(masked, text))
            err_input(err, "a ${...} in a secret value is malformed or not set; write $${ for a "
                           "plain ${");
        return true;
    }
    size_t len = field->len, i;
    json_t *member;
    json_array_foreach (value, i, member) {
        buf_addf(field, "[%zu]", i);
        if (find_fault(settings, member, field, err))
            return true;
        buf_resize(field, len);
    }
    json_object_foreach (value, key, member) {
        buf_addf(field, "%s%s", len ? "." : "", key);
        if (find_fault(settings, member, field, err))
            return true;
        buf_resize(field, len);
    }
    return false;
}

/* The object is written as Flux writes it and read again, which is what gives a result its type. */
static json_t *substitute(const void *context, json_t *object, Err *err)
{
    const Variables *variables = context;
    if (object_has_mark(object, MARK_NO_SUBSTITUTION))
        return json_incref(object);
    Envsubst settings = {variables->values, variables->allow_unset, learn_derived,
                         (void *)variables};
    AUTO_BUF Buf text = {0};
    AUTO_BUF Buf filled = {0};
    AUTO_BUF Buf field = {0};
    yaml_write_folded(object, &text);
    if (!envsubst(&settings, buf_text(&text), &filled, err)) {
        if (find_fault(&settings, object, &field, err))
            err_wrap(err, "%s", buf_text(&field));
        return NULL;
    }
    json_t *result = yaml_read_one_as_helm("as YAML", buf_text(&filled), filled.len, err);
    if (!result)
        err_wrap(err, "a variable's value breaks the object");
    return result;
}

static bool may_have_variables(const char *json)
{
    return strstr(json, "${") || strstr(json, "$$");
}

bool variables_substitute(const Variables *variables, Render *render, Err *err)
{
    if (!variables || (!variables->always && json_object_size(variables->values) == 0))
        return true;
    return render_rewrite(render, &(Rewriter){may_have_variables, substitute, variables}, err);
}
