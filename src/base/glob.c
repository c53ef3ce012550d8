#include "base/glob.h"

#include <fnmatch.h>

/* The first of stops that is neither escaped nor inside brackets or further braces; or the end. */
static const char *find(const char *at, const char *stops)
{
    for (int depth = 0; *at && (depth || !strchr(stops, *at)); at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '[' && strchr(at, ']'))
            at = strchr(at, ']');
        else
            depth += (*at == '{') - (*at == '}' && depth > 0);
    }
    return at;
}

bool globs_add(StrList *globs, const char *pattern, Err *err)
{
    if (strlen(pattern) > GLOB_MAX_LENGTH)
        return err_input(err, "a pattern is longer than %d bytes", GLOB_MAX_LENGTH);
    AUTO_STRLIST StrList open = {0};
    strlist_add(&open, pattern);
    size_t choices = 1;
    for (size_t i = 0; i < open.count; i++) {
        const char *text = open.items[i], *left = find(text, "{");
        if (!*left) {
            strlist_add(globs, text);
            continue;
        }
        const char *right = find(left + 1, "}");
        if (!*right)
            return err_input(err, "\"%s\": a { is not closed", pattern);
        for (const char *at = left, *end; at < right; at = end) {
            end = find(at + 1, ",}");
            choices += at != left;
            if (choices > GLOB_MAX_CHOICES || open.count > 4 * GLOB_MAX_CHOICES)
                return err_input(err, "\"%s\": more than %d choices", pattern, GLOB_MAX_CHOICES);
            strlist_addf(&open, "%.*s%.*s%s", (int)(left - text), text, (int)(end - at - 1), at + 1,
                         right + 1);
        }
    }
    return true;
}

bool globs_match(const StrList *globs, const char *text)
{
    for (size_t i = 0; i < globs->count; i++)
        if (fnmatch(globs->items[i], text, 0) == 0)
            return true;
    return false;
}
