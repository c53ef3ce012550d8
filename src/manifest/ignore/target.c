#include "manifest/ignore/target.h"

#include "base/regex.h"
#include "base/str.h"

#define SPACE " \t"

static bool whole_matches(const char *pattern, const char *text, bool *matches, Err *err)
{
    *matches = true;
    AUTO_FREE char *whole = xasprintf("^(?:%s)$", pattern);
    return !*pattern || regex_search(whole, text, strlen(text), matches, err);
}

static char *take_word(const char **text)
{
    *text += strspn(*text, SPACE);
    size_t len = strcspn(*text, SPACE "!=,()<>");
    char *word = xstrndup(*text, len);
    *text += len + strspn(*text + len, SPACE);
    return word;
}

static bool take(const char **text, const char *token)
{
    *text += strspn(*text, SPACE);
    bool found = str_starts(*text, token);
    *text += found ? strlen(token) : 0;
    return found;
}

/* Reads one of: key, !key, key=a, key==a, key!=a, key in (a,b), key notin (a,b). */
static bool read_requirement(const char **text, const json_t *labels, bool *holds)
{
    bool lacks = take(text, "!");
    AUTO_FREE char *key = take_word(text);
    const char *value = json_string_value(json_object_get(labels, key));
    *holds = !value == lacks;
    if (!*key || lacks || !**text || **text == ',')
        return *key;
    bool negated = take(text, "!="), listed = false;
    bool single = negated || take(text, "==") || take(text, "=");
    if (!single && !(((negated = take(text, "notin")) || take(text, "in")) && take(text, "(")))
        return false;
    do {
        AUTO_FREE char *word = take_word(text);
        listed |= value && str_eq(word, value);
    } while (!single && take(text, ","));
    *holds = listed != negated;
    return single || take(text, ")");
}

static bool selector_holds(const char *selector, const json_t *labels, bool *matches, Err *err)
{
    const char *text = selector;
    bool ok = true, holds;
    *matches = true;
    if (!*text)
        return true;
    do {
        ok = read_requirement(&text, labels, &holds);
        *matches &= holds;
    } while (ok && take(&text, ","));
    return (ok && !text[strspn(text, SPACE)]) ||
           err_input(err, "\"%s\" is not a selector, such as a=b,c in (d,e)", selector);
}

bool ignore_target_matches(const json_t *target, const json_t *object, bool *matches, Err *err)
{
    const char *api_version = json_text(object, "apiVersion"), *slash = strchr(api_version, '/');
    AUTO_FREE char *group = xstrndup(api_version, slash ? (size_t)(slash - api_version) : 0);
    const struct {
        const char *field, *text;
        const char *labels; /* where a selector looks */
    } parts[] = {
        {"group", !slash && str_eq(json_str(target, "group"), "core") ? "core" : group, NULL},
        {"version", slash ? slash + 1 : api_version, NULL},
        {"kind", json_text(object, "kind"), NULL},
        {"name", json_text(object, "metadata.name"), NULL},
        {"namespace", json_text(object, "metadata.namespace"), NULL},
        {"labelSelector", NULL, "metadata.labels"},
        {"annotationSelector", NULL, "metadata.annotations"}};
    size_t known = 0;
    *matches = true;
    for (size_t i = 0; i < COUNT(parts); i++) {
        const char *wanted = json_text(target, parts[i].field);
        known += json_str(target, parts[i].field) != NULL;
        bool holds;
        if (!(parts[i].text
                  ? whole_matches(wanted, parts[i].text, &holds, err)
                  : selector_holds(wanted, json_at(object, parts[i].labels), &holds, err)))
            return err_wrap(err, "target.%s", parts[i].field);
        *matches &= holds;
    }
    return !target || (json_is_object(target) && known == json_object_size(target)) ||
           err_input(err, "target: it takes the strings group, version, kind, name, namespace, "
                          "labelSelector and annotationSelector");
}
