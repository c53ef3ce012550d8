#include "manifest/check/name_list.h"

#include "base/unicode.h"

#include <ctype.h>

#define KIND_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789.-"

/* With those that text picks up unseen when it is pasted or joined. */
static bool is_space(uint32_t code)
{
    return code == ' ' || code == '\t' || code == 0xa0 || code == 0x200b || code == 0xfeff;
}

/* Keeps only the spaces inside a part, where a role's name may have them. */
static char *tidy_line(const char *at, const char *end)
{
    Buf text = {0};
    bool spaced = false;
    for (size_t width; at < end; at += width) {
        uint32_t code = '?';
        width = MAX(utf8_decode(at, (size_t)(end - at), &code), 1);
        if (code == '#' && (spaced || text.len == 0))
            break;
        if (!is_space(code)) {
            if (spaced && text.len && code != '/' && text.data[text.len - 1] != '/')
                buf_adds(&text, " ");
            buf_add(&text, *at ? at : "?", width);
        }
        spaced = is_space(code);
    }
    return buf_take(&text);
}

static bool is_well_formed(const char *text)
{
    AUTO_FREE char *key = name_list_key(text);
    const char *slash = key + strspn(key, KIND_CHARACTERS), *last = strrchr(key, '/');
    return isalpha((unsigned char)*key) && *slash == '/' && slash[1] != '/' && last[1] &&
           (last == slash || last == strchr(slash + 1, '/')) && !strpbrk(key, ",;\"");
}

void name_list_read(NameList *list, const char *bytes, size_t len)
{
    AUTO_BUF Buf storage = {0};
    Utf8Text decoded = utf8_from_file(bytes, len, &storage);
    const char *at = decoded.text, *end = at + decoded.len;
    for (int line = 1; at < end; line++) {
        const char *start = at;
        while (at < end && *at != '\n' && *at != '\r')
            at++;
        AUTO_FREE char *text = tidy_line(start, at);
        at += end - at > 1 && at[0] == '\r' && at[1] == '\n' ? 2 : at < end;
        if (!*text)
            continue;
        bool well_formed = is_well_formed(text);
        *ARRAY_PUSH(list->names, list->count) = (ListedName){line, TAKE(text), well_formed};
    }
}

void name_list_free(NameList *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->names[i].text);
    free(list->names);
    *list = (NameList){0};
}

static void lower_kind(char *text)
{
    for (; *text && *text != '/'; text++)
        *text = (char)tolower((unsigned char)*text);
}

char *name_list_key(const char *text)
{
    char *key = xstrdup(text);
    lower_kind(key);
    return key;
}

void name_list_keys_of(const char *group, const char *kind, const char *namespace, const char *name,
                       StrList *out)
{
    size_t first = out->count;
    strlist_addf(out, "%s/%s", kind, name);
    strlist_addf(out, "%s/%s/%s", kind, namespace, name);
    strlist_addf(out, "%s.%s/%s", kind, str_or(group, "core"), name);
    strlist_addf(out, "%s.%s/%s/%s", kind, str_or(group, "core"), namespace, name);
    for (size_t i = first; i < out->count; i++)
        lower_kind(out->items[i]);
}
