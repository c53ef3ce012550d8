#include "ops/check/findings.h"

#include "base/str.h"

/* The colon of the first ":12" that ends a position, or NULL. *rest is what follows the number. */
static const char *find_line(const char *text, const char **rest)
{
    /* A quoted value comes after the position, and may be a time of day. */
    const char *quote = strchrnul(text, '"');
    for (const char *colon = strchr(text, ':'); colon && colon < quote;
         colon = strchr(colon + 1, ':')) {
        size_t digits = strspn(colon + 1, "0123456789");
        *rest = colon + 1 + digits;
        if (digits && (!**rest || str_starts(*rest, ": ") || str_starts(*rest, " items[")))
            return colon;
    }
    return NULL;
}

void findings_add(Findings *findings, const char *reason, const char *position, const char *object,
                  const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(message, format, args);
    va_end(args);
    Finding found = {.reason = reason,
                     .file = str_printable_copy(position),
                     .object = str_printable_copy(object),
                     .message = str_printable_copy(message),
                     .serial = findings->count};
    const char *rest, *colon = position ? find_line(found.file, &rest) : NULL;
    if (colon) {
        found.line = (int)strtol(colon + 1, NULL, 10);
        found.file[colon - found.file] = '\0';
    }
    *ARRAY_PUSH(findings->items, findings->count) = found;
}

void findings_add_error(Findings *findings, const char *error)
{
    const char *rest;
    AUTO_FREE char *position =
        find_line(error, &rest) ? xstrndup(error, (size_t)(rest - error)) : NULL;
    findings_add(findings, REASON_INVALID, position, NULL, "%s",
                 position ? rest + strspn(rest, ": ") : error);
}

static bool is_warning(const Finding *finding)
{
    return str_eq(finding->reason, REASON_WARNING);
}

static bool is_guard(const Finding *finding)
{
    return reason_is_about(finding->reason, TOPIC_GUARD);
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = left, *b = right;
    if (is_warning(a) != is_warning(b))
        return is_warning(a) - is_warning(b);
    if (is_guard(a) != is_guard(b))
        return is_guard(a) - is_guard(b);
    int by_file = strcmp(str_or(a->file, ""), str_or(b->file, ""));
    if (by_file)
        return by_file;
    return a->line != b->line ? a->line - b->line : a->serial < b->serial ? -1 : 1;
}

/* Errors begin with their field: "spec.ports[0]: ...", "annotation KEY: ..." or "label KEY: ...".
 */
static json_t *field_of(const char *message)
{
    bool is_key = str_starts(message, "annotation ") || str_starts(message, "label ");
    int word = (int)strcspn(message, " ");
    const char *start = is_key ? message + word + 1 : message;
    int len = (int)strcspn(start, ": ");
    if (!str_starts(start + len, ": "))
        return NULL;
    return is_key ? json_sprintf("metadata.%.*ss[%.*s]", word, message, len, start)
                  : json_sprintf("%.*s", len, start);
}

json_t *findings_report(Findings *findings, size_t objects)
{
    if (findings->count)
        qsort(findings->items, findings->count, sizeof *findings->items, compare_findings);
    json_t *list = json_array(), *warnings = json_array();
    for (size_t i = 0; i < findings->count; i++) {
        const Finding *found = &findings->items[i];
        json_array_append_new(
            is_warning(found) ? warnings : list,
            json_pack("{ssss*so*ss*so*ss}", "reason", found->reason, "file", found->file, "line",
                      found->line ? json_integer(found->line) : NULL, "object", found->object,
                      "field", found->object ? field_of(found->message) : NULL, "message",
                      found->message));
    }
    if (json_array_size(warnings) == 0)
        json_decref(TAKE(warnings));
    return json_pack("{sbsIsoso*}", "succeeded", json_array_size(list) == 0, "objects",
                     (json_int_t)objects, "findings", list, "warnings", warnings);
}

void findings_free(Findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].file);
        free(findings->items[i].object);
        free(findings->items[i].message);
    }
    free(findings->items);
}
