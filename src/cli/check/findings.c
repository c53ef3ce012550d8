#include "cli/check/findings.h"

#include "cli/term/output.h"

/* The colon of the first ":12" that ends a place, or NULL. *rest is what follows the number. */
static const char *find_line(const char *text, const char **rest)
{
    /* A quoted value comes after the place, and may be a time of day. */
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

void findings_add(Findings *findings, const char *reason, const char *place, const char *object,
                  const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(message, format, args);
    va_end(args);
    Finding found = {.reason = reason,
                     .file = str_printable_copy(place),
                     .object = str_printable_copy(object),
                     .message = str_printable_copy(message),
                     .serial = findings->count};
    const char *rest, *colon = place ? find_line(found.file, &rest) : NULL;
    if (colon) {
        found.line = (int)strtol(colon + 1, NULL, 10);
        found.file[colon - found.file] = '\0';
    }
    *ARRAY_PUSH(findings->items, findings->count) = found;
}

void findings_add_error(Findings *findings, const char *error)
{
    const char *rest;
    AUTO_FREE char *place =
        find_line(error, &rest) ? xstrndup(error, (size_t)(rest - error)) : NULL;
    findings_add(findings, REASON_INVALID, place, NULL, "%s",
                 place ? rest + strspn(rest, ": ") : error);
}

static bool is_warning(const Finding *finding)
{
    return str_eq(finding->reason, REASON_WARNING);
}

static bool is_guard(const Finding *finding)
{
    return !str_eq(finding->reason, REASON_INVALID) && !is_warning(finding);
}

static size_t count_warnings(const Findings *findings)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++)
        count += is_warning(&findings->items[i]);
    return count;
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

static void print_json(const Findings *findings, size_t objects)
{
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
    AUTO_JSON json_t *report = json_pack("{sbsIso}", "succeeded", json_array_size(list) == 0,
                                         "objects", (json_int_t)objects, "findings", list);
    if (json_array_size(warnings))
        json_object_set(report, "warnings", warnings);
    json_decref(warnings);
    output_json(report);
}

static void print_text(const Findings *findings, size_t objects)
{
    AUTO_TEXT Text text = output_text(stdout);
    for (size_t i = 0; i < findings->count; i++) {
        const Finding *found = &findings->items[i];
        if (found->line)
            text_add(&text, BOLD, "%s:%d: ", found->file, found->line);
        else if (found->file)
            text_add(&text, BOLD, "%s: ", found->file);
        if (is_guard(found))
            text_add(&text, RED, "%s: ", found->reason);
        if (is_warning(found))
            text_add(&text, YELLOW, "warning: ");
        if (found->object)
            text_add(&text, PLAIN, "%s: ", found->object);
        text_add(&text, PLAIN, "%s\n", found->message);
    }
    text_add(&text, PLAIN, "%zu object%s checked: ", objects, str_plural(objects));
    size_t warnings = count_warnings(findings), failures = findings->count - warnings;
    if (failures)
        text_add(&text, RED, "%zu finding%s%s", failures, str_plural(failures),
                 warnings ? ", " : "\n");
    if (warnings)
        text_add(&text, YELLOW, "%zu warning%s\n", warnings, str_plural(warnings));
    if (findings->count == 0)
        text_add(&text, GREEN, "no findings\n");
    output_write(stdout, &text);
}

Outcome findings_report(Findings *findings, size_t objects, bool as_json)
{
    if (findings->count)
        qsort(findings->items, findings->count, sizeof *findings->items, compare_findings);
    (as_json ? print_json : print_text)(findings, objects);
    if (findings->count == count_warnings(findings))
        return OUTCOME_DONE;
    /* As in a sync, which refuses bad input before it comes to the guards. */
    return is_guard(&findings->items[0]) ? OUTCOME_GUARDED : OUTCOME_BAD_INPUT;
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
