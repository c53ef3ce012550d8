/* The two syntaxes of a set's templates. */
#include "render/appset/run.h"

#include "render/template/go_template.h"

#include <ctype.h>

enum { LONGEST_NAME = 253, USUAL_SLUG = 50 };
#define MOST_FILLED (64 * MIB)

json_t *appset_normalized(const char *text)
{
    AUTO_BUF Buf name = {0};
    for (; *text && name.len < LONGEST_NAME; text++) {
        unsigned char byte = (unsigned char)*text;
        if ((byte & 0xc0) != 0x80) /* one dash for each character */
            buf_addf(&name, "%c",
                     byte < 128 && (isalnum(byte) || byte == '.') ? tolower(byte) : '-');
    }
    while (name.len && strchr("-.", name.data[name.len - 1]))
        buf_resize(&name, name.len - 1);
    return json_string(buf_text(&name) + strspn(buf_text(&name), "-."));
}

static void flatten_into(json_t *flat, const char *prefix, const json_t *value)
{
    const char *key;
    size_t i;
    const json_t *part;
    json_object_foreach ((json_t *)value, key, part) {
        AUTO_FREE char *name = xasprintf("%s%s%s", prefix, *prefix ? "." : "", key);
        flatten_into(flat, name, part);
    }
    json_array_foreach (value, i, part) {
        AUTO_FREE char *name = xasprintf("%s.%zu", prefix, i);
        flatten_into(flat, name, part);
    }
    if (json_is_object(value) || json_is_array(value))
        return;
    AUTO_FREE char *written = json_to_text(value);
    json_object_set_new(
        flat, prefix,
        json_string(json_is_null(value) ? "<nil>" : json_string_value(value) ?: written));
}

json_t *appset_flatten(const json_t *item)
{
    json_t *flat = json_object();
    flatten_into(flat, "", item);
    return flat;
}

/* A name that is no parameter stays as it is, and may be meant for a chart. */
static json_t *fill_plain(const char *text, const json_t *item)
{
    AUTO_BUF Buf out = {0};
    for (const char *open, *close;
         out.len <= MOST_FILLED && (open = strstr(text, "{{")) && (close = strstr(open + 2, "}}"));
         text = close + 2) {
        AUTO_FREE char *name = xstrndup(open + 2, (size_t)(close - open - 2));
        const char *value = json_string_value(json_object_get(item, str_trim(name)));
        buf_add(&out, text, (size_t)((value ? open : close + 2) - text));
        buf_adds(&out, str_or(value, ""));
    }
    buf_adds(&out, text);
    return json_string(buf_text(&out));
}

#define NORMAL "(regexReplaceAll `[^-a-z0-9.]` (lower .) `-` | trunc 253 | trimAll `-.`)"

/* Argo CD has two functions that helm lacks. Each call becomes an `include` of a definition, which
 * also takes its argument from a pipeline. at is after the function's name; it gives the rest. */
static const char *add_slugify(const char *at, Buf *out, Buf *definitions)
{
    char *end;
    long size = strtol(at, &end, 10);
    bool sized = end != at && size > 0 && size <= LONGEST_NAME;
    at = sized ? end : at;
    const char *word = at + strspn(at, " ");
    bool cuts_words = sized && str_starts(word, "false");
    if (cuts_words || (sized && str_starts(word, "true")))
        at = word + strlen(cuts_words ? "false" : "true");
    size = sized ? size : USUAL_SLUG;
    AUTO_FREE char *name = xasprintf("`slugify %ld %d`", size, cuts_words);
    buf_addf(out, "include %s", name);
    if (str_contains(buf_text(definitions), name))
        return at;
    buf_addf(definitions,
             "{{define %s}}{{$s := regexReplaceAll `[-.]+` " NORMAL " `-`}}"
             "{{if and %s (gt (len $s) %ld)}}{{$s = regexReplaceAll `-[^-]*$` (trunc %ld $s) ``}}"
             "{{end}}{{trunc %ld $s}}{{end}}",
             name, cuts_words ? "false" : "true", size, size + 1, size);
    return at;
}

static size_t token_length(const char *at)
{
    size_t len = 1;
    if (str_starts(at, "/*"))
        return (size_t)((strstr(at, "*/") ?: at + strlen(at)) - at);
    if (strchr("\"`'", *at)) {
        while (at[len] && at[len] != *at)
            len += at[len] == '\\' && *at != '`' && at[len + 1] ? 2 : 1;
        return len + (at[len] != '\0');
    }
    if (isalnum((unsigned char)*at) || strchr("_.$", *at))
        while (isalnum((unsigned char)at[len]) || at[len] == '_')
            len++;
    return len;
}

static void add_for_helm(const char *text, StrList *texts)
{
    AUTO_BUF Buf out = {0};
    AUTO_BUF Buf definitions = {0};
    bool in_action = false, normalizes = false;
    for (const char *at = text; *at;) {
        bool turns = str_starts(at, in_action ? "}}" : "{{");
        size_t len = turns ? 2 : in_action ? token_length(at) : 1;
        in_action ^= turns;
        if (len == strlen("slugify") && str_starts(at, "slugify")) {
            at = add_slugify(at + len, &out, &definitions);
            continue;
        }
        bool is_call = len == strlen("normalize") && str_starts(at, "normalize");
        buf_addf(&out, is_call ? "include `%.*s`" : "%.*s", (int)len, at);
        normalizes |= is_call;
        at += len;
    }
    strlist_addf(texts, "%s%s%s", buf_text(&out), buf_text(&definitions),
                 normalizes ? "{{define `normalize`}}{{" NORMAL "}}{{end}}" : "");
}

/* Adds each text that is a template, with the first field that has it. */
static void collect(const json_t *value, const char *field, json_t *found)
{
    const char *key;
    size_t i;
    const json_t *part;
    if (str_contains(json_string_value(value), "{{") &&
        !json_object_get(found, json_string_value(value)))
        json_object_set_new(found, json_string_value(value), json_string(field));
    json_object_foreach ((json_t *)value, key, part) {
        AUTO_FREE char *inner = xasprintf("%s.%s", field, key);
        AUTO_JSON json_t *name = json_string(key);
        collect(name, field, found);
        collect(part, inner, found);
    }
    json_array_foreach (value, i, part) {
        AUTO_FREE char *inner = xasprintf("%s[%zu]", field, i);
        collect(part, inner, found);
    }
}

static json_t *run_go(json_t *found, const json_t *items, Err *err)
{
    AUTO_STRLIST StrList texts = {0};
    AUTO_FREE GoTemplate *templates = xcalloc(json_object_size(found), sizeof *templates);
    const char *text;
    const json_t *field;
    json_object_foreach (found, text, field) {
        add_for_helm(text, &texts);
        templates[texts.count - 1] =
            (GoTemplate){json_string_value(field), texts.items[texts.count - 1]};
    }
    return go_templates_run(templates, texts.count, items, err);
}

static json_t *replaced(const json_t *value, const json_t *results)
{
    if (json_is_string(value))
        return json_copy(json_object_get(results, json_string_value(value)) ?: (json_t *)value);
    json_t *copy = json_is_object(value)  ? json_object()
                   : json_is_array(value) ? json_array()
                                          : json_deep_copy(value);
    const char *key;
    size_t i;
    const json_t *part;
    json_object_foreach ((json_t *)value, key, part)
        json_object_set_new(copy, json_string_value(json_object_get(results, key)) ?: key,
                            replaced(part, results));
    json_array_foreach (value, i, part)
        json_array_append_new(copy, replaced(part, results));
    return copy;
}

/* Each of found, to its result for one item. by_go is helm's row for the item, or NULL. */
static json_t *results_of(json_t *found, const json_t *item, const json_t *by_go, size_t *bytes,
                          Err *err)
{
    AUTO_JSON json_t *results = json_object();
    const char *text;
    const json_t *field;
    json_object_foreach (found, text, field) {
        json_t *result = by_go ? json_incref(json_array_get(by_go, json_object_size(results)))
                               : fill_plain(text, item);
        json_object_set_new(results, text, result);
        bool lacks_key = by_go && str_contains(json_string_value(result), GO_NO_VALUE);
        if (lacks_key || (*bytes += json_string_length(result)) > MOST_FILLED) {
            err_input(err, "%s: %s", json_string_value(field),
                      lacks_key ? "it prints a parameter that the generator does not give"
                                : "the templates give more than 64 MiB");
            return NULL;
        }
    }
    return TAKE(results);
}

json_t *appset_fill(const Run *run, const json_t *value, const json_t *items, const char *field,
                    Err *err)
{
    AUTO_JSON json_t *found = json_object();
    collect(value, field, found);
    bool needs_helm = run->go && json_object_size(found) && json_array_size(items);
    AUTO_JSON json_t *by_go = needs_helm ? run_go(found, items, err) : NULL;
    if (needs_helm && !by_go)
        return NULL;
    AUTO_JSON json_t *filled = json_array();
    size_t i, bytes = 0, size = json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
    const json_t *item;
    json_array_foreach (items, i, item) {
        bytes += size;
        AUTO_JSON json_t *results = results_of(found, item, json_array_get(by_go, i), &bytes, err);
        if (!results)
            return NULL;
        json_array_append_new(filled, replaced(value, results));
    }
    return TAKE(filled);
}
