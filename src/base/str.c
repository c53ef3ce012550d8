#include "base/str.h"

#include "base/unicode.h"

#include <ctype.h>
#include <errno.h>

bool str_empty(const char *text)
{
    return !text || !*text;
}

const char *str_or(const char *text, const char *fallback)
{
    return str_empty(text) ? fallback : text;
}

bool str_eq(const char *a, const char *b)
{
    return strcmp(str_or(a, ""), str_or(b, "")) == 0;
}

bool str_starts(const char *text, const char *prefix)
{
    prefix = str_or(prefix, "");
    return strncmp(str_or(text, ""), prefix, strlen(prefix)) == 0;
}

bool str_ends(const char *text, const char *suffix)
{
    text = str_or(text, "");
    size_t len = strlen(text), tail = strlen(str_or(suffix, ""));
    return len >= tail && str_eq(text + len - tail, suffix);
}

bool str_contains(const char *text, const char *part)
{
    return strstr(str_or(text, ""), str_or(part, "")) != NULL;
}

void str_assign(char **slot, const char *text)
{
    char *copy = xstrdup(text);
    free(*slot);
    *slot = copy;
}

bool str_is_one_of(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (str_eq(text, words[i]))
            return true;
    return false;
}

char *str_lower(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

char *str_trim(char *text)
{
    size_t start = 0, end = strlen(text);
    while (end > 0 && isspace((unsigned char)text[end - 1]))
        end--;
    while (start < end && isspace((unsigned char)text[start]))
        start++;
    memmove(text, text + start, end - start);
    text[end - start] = '\0';
    return text;
}

bool str_to_int(const char *text, int64_t *out)
{
    if (str_empty(text) || isspace((unsigned char)text[0]))
        return false;
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (errno || *end)
        return false;
    *out = value;
    return true;
}

void str_make_printable(char *text)
{
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code;
        size_t len = utf8_decode(text, (size_t)(end - text), &code);
        bool control = code < ' ' ? code != '\n' && code != '\t' : code >= 0x7f && code < 0xa0;
        bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
        if (len && !control && !reorders)
            text += len;
        else
            *text++ = code == '\r' ? ' ' : '?';
    }
}

char *str_printable_copy(const char *text)
{
    char *copy = xstrdup(text);
    if (copy)
        str_make_printable(copy);
    return copy;
}

const char *str_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void strlist_push(StrList *list, char *owned)
{
    size_t slots = list->count;
    if (!list->items)
        (void)ARRAY_PUSH(list->items, slots);
    slots = list->count + 1;
    (void)ARRAY_PUSH(list->items, slots);
    list->items[list->count++] = owned;
}

void strlist_add(StrList *list, const char *text)
{
    strlist_push(list, xstrdup(str_or(text, "")));
}

void strlist_addf(StrList *list, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    strlist_push(list, xvasprintf(format, args));
    va_end(args);
}

bool strlist_has(const StrList *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (str_eq(list->items[i], text))
            return true;
    return false;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strlist_sort(StrList *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, compare_strings);
}

void strlist_free(StrList *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (StrList){0};
}
