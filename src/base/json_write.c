/* jansson's own writer prints 0.1 as 0.10000000000000001, which Kubernetes rounds up to a quantity
 * of 101m. This one prints the shortest form, and is several times faster. */
#include "base/json.h"

#include <stdio.h>
#include <string.h>

static void write_char(char c, Buf *out)
{
    *buf_reserve(out, 1) = c;
    buf_resize(out, out->len + 1);
}

static void write_escape(char c, Buf *out)
{
    static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *found = c ? strchr(special, c) : NULL;
    if (found)
        buf_add(out, (char[]){'\\', letters[found - special]}, 2);
    else
        buf_addf(out, "\\u%04X", (unsigned)c);
}

static void write_string(const char *text, size_t len, Buf *out)
{
    write_char('"', out);
    size_t written = 0;
    for (size_t i = 0; i < len; i++) {
        if ((unsigned char)text[i] >= ' ' && text[i] != '"' && text[i] != '\\')
            continue;
        buf_add(out, text + written, i - written);
        write_escape(text[i], out);
        written = i + 1;
    }
    buf_add(out, text + written, len - written);
    write_char('"', out);
}

static void write_integer(json_int_t value, Buf *out)
{
    char text[32];
    snprintf(text, sizeof text, "%" JSON_INTEGER_FORMAT, value);
    buf_adds(out, text);
}

static void write_real(double value, Buf *out)
{
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    buf_adds(out, text);
    if (!strpbrk(text, ".e"))
        buf_adds(out, ".0");
}

typedef struct {
    const char *key;
    size_t key_len;
    const json_t *value;
} Member;

static int compare_members(const void *a, const void *b)
{
    return strcmp(((const Member *)a)->key, ((const Member *)b)->key);
}

static void write_object(json_t *object, Buf *out)
{
    AUTO_FREE Member *members = xreallocarray(NULL, json_object_size(object), sizeof *members);
    size_t count = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        members[count++] = (Member){json_object_iter_key(at), json_object_iter_key_len(at),
                                    json_object_iter_value(at)};
    qsort(members, count, sizeof *members, compare_members);
    write_char('{', out);
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            write_char(',', out);
        write_string(members[i].key, members[i].key_len, out);
        write_char(':', out);
        json_write(members[i].value, out);
    }
    write_char('}', out);
}

static void write_array(const json_t *array, Buf *out)
{
    write_char('[', out);
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i > 0)
            write_char(',', out);
        json_write(json_array_get(array, i), out);
    }
    write_char(']', out);
}

void json_write(const json_t *value, Buf *out)
{
    if (json_is_object(value))
        write_object((json_t *)value, out);
    else if (json_is_array(value))
        write_array(value, out);
    else if (json_is_string(value))
        write_string(json_string_value(value), json_string_length(value), out);
    else if (json_is_integer(value))
        write_integer(json_integer_value(value), out);
    else if (json_is_real(value))
        write_real(json_real_value(value), out);
    else if (value)
        buf_adds(out, json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false");
}

char *json_to_text(const json_t *value)
{
    Buf text = {0};
    json_write(value, &text);
    return buf_take(&text);
}
