#include "render/helm/values.h"

#include "render/helm/set.h"
#include "render/inputs/decryption.h"
#include "source/files/tree.h"

/* From here on, Go prints a float with an exponent. */
enum { LEAST_EXPONENT_FORM = 1000000 };

typedef struct {
    const Content *content;
    Ignore *ignore;
    json_t *merged;
    json_t *typed; /* keeps the integers that were set alive, by their address */
} Merge;

static void merge_free(Merge *merge)
{
    json_decref(merge->merged);
    json_decref(merge->typed);
}

/* A null stays in the result: it is what tells helm to drop the chart's own default. */
static void merge_into(json_t *merged, json_t *layer)
{
    const char *key;
    json_t *value;
    json_object_foreach (layer, key, value) {
        json_t *earlier = json_object_get(merged, key);
        if (json_is_object(earlier) && json_is_object(value))
            merge_into(earlier, value);
        else
            json_object_set_new(merged, key, json_deep_copy(value));
    }
}

/* out->missing says that an optional file is not there. */
static bool read_file(const Merge *merge, const json_t *ref, Node *out, Buf *text, Err *err)
{
    if (!node_find_unless(merge->ignore, merge->content->root, json_text(ref, "path"), out, err))
        return out->missing && json_bool(ref, "optional", false);
    return node_read(out, MANIFEST_MAX_BYTES, text, err);
}

static bool merge_file(const Merge *merge, const json_t *ref, const Decryption *decryption,
                       json_t *into, Err *err)
{
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    if (!read_file(merge, ref, &file, &text, err))
        return false;
    AUTO_JSON json_t *layer = decrypt_values(decryption, file.shown, &text, err);
    merge_into(into, layer);
    return layer != NULL;
}

static json_t *text_of_file(const Merge *merge, const json_t *ref, Err *err)
{
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    bool changed;
    if (!read_file(merge, ref, &file, &text, err) ||
        !decrypt_file(merge->content->decryption, file.shown,
                      sops_format_of(file.shown, SOPS_BINARY), &text, &changed, err))
        return NULL;
    json_t *value = json_stringn(buf_text(&text), text.len);
    if (!value)
        err_input(err, "%s: is not UTF-8 text", file.shown);
    return value;
}

static void note_integers(Merge *merge, json_t *value)
{
    AUTO_FREE char *address = xasprintf("%p", (void *)value);
    if (json_is_integer(value))
        json_object_set(merge->typed, address, value);
    for (size_t i = 0; i < json_array_size(value); i++)
        note_integers(merge, json_array_get(value, i));
}

static bool take_set(Merge *merge, const json_t *set, bool may_be_secret, Err *err)
{
    const char *name = json_text(set, "name"), *text = json_str(set, "value");
    if (may_be_secret && !text)
        return err_input(err, "%s: its value is not UTF-8 text", name);
    AUTO_JSON json_t *value =
        json_str(set, "path") ? text_of_file(merge, set, err)
        : json_bool(set, "literal", false)
            ? json_copy(json_at(set, "value"))
            : helm_set_value(str_or(text, ""), json_bool(set, "forceString", false));
    if (!value)
        return false;
    /* A Secret stays out of helm's arguments, so only as text do its digits stay as they are. */
    json_int_t number = json_integer_value(value);
    if (may_be_secret && (number >= LEAST_EXPONENT_FORM || number <= -LEAST_EXPONENT_FORM)) {
        json_decref(value);
        value = json_string(text);
    }
    if (!may_be_secret)
        note_integers(merge, value);
    return helm_set(merge->merged, name, value, err);
}

static bool take_layer(Merge *merge, json_t *layer, Err *err)
{
    if (json_is_object(layer) || json_is_null(layer)) {
        merge_into(merge->merged, layer);
        return true;
    }
    const json_t *step = json_array_get(layer, 0);
    const char *type = json_text(step, "type");
    const json_t *block = json_object_get(step, type);
    if (!block)
        return err_input(err, "a layer must be a mapping");
    return str_eq(type, "file")
               ? merge_file(merge, block, merge->content->decryption, merge->merged, err)
               : take_set(merge, block, str_eq(type, "target"), err);
}

/* Those that no later layer has replaced. */
static void list_integers(const Merge *merge, json_t *value, Buf *name, StrList *out)
{
    AUTO_FREE char *address = xasprintf("%p", (void *)value);
    if (json_object_get(merge->typed, address))
        strlist_addf(out, "%s=%lld", buf_text(name), json_integer_value(value));
    size_t len = name->len, i;
    const char *key;
    json_t *member;
    json_array_foreach (value, i, member) {
        buf_addf(name, "[%zu]", i);
        list_integers(merge, member, name, out);
        buf_resize(name, len);
    }
    json_object_foreach (value, key, member) {
        buf_adds(name, len ? "." : "");
        for (const char *c = key; *c; c++)
            buf_addf(name, "%s%c", strchr(".[=,\\", *c) ? "\\" : "", *c);
        list_integers(merge, member, name, out);
        buf_resize(name, len);
    }
}

/* Not decrypted, as they go into the chart's copy on disk. */
static bool read_defaults(const Merge *merge, Buf *out, Err *err)
{
    AUTO_JSON json_t *defaults = json_object();
    size_t i;
    const json_t *ref;
    json_array_foreach (json_at(merge->content->spec, "defaultValuesFiles"), i, ref)
        if (!merge_file(merge, ref, NULL, defaults, err))
            return err_wrap(err, "defaultValuesFiles[%zu]", i);
    if (i > 0)
        yaml_write(defaults, out);
    return true;
}

bool helm_values_read(const Content *content, Ignore *ignore, HelmValues *out, Err *err)
{
    CLEANUP(merge_free) Merge merge = {content, ignore, json_object(), json_object()};
    for (size_t i = 0; i < json_array_size(content->values); i++)
        if (!take_layer(&merge, json_array_get(content->values, i), err))
            return err_wrap(err, "values");
    yaml_write(merge.merged, &out->document);
    AUTO_BUF Buf name = {0};
    if (json_object_size(merge.typed))
        list_integers(&merge, merge.merged, &name, &out->integers);
    return read_defaults(&merge, &out->defaults, err);
}

void helm_values_free(HelmValues *values)
{
    buf_free(&values->document);
    strlist_free(&values->integers);
    buf_free(&values->defaults);
}
