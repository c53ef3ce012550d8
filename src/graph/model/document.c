#include "graph/model/document.h"

#include "manifest/field.h"
#include "manifest/yaml/yaml.h"

#include <inttypes.h>

enum { LONGEST_WORD = 512, LONGEST_TEXT = 4096 };

bool document_read(const char *file, const Buf *bytes, GraphDocument *out, Err *err)
{
    *out = (GraphDocument){.file = file, .err = err};
    out->root = yaml_read_with_lines(file, buf_text(bytes), bytes->len, &out->lines, err);
    if (!out->root)
        return false;
    if (json_is_null(out->root))
        return err_input(err, "%s:1: the file is empty", file);
    return json_is_object(out->root) ||
           err_input(err, "%s:%d: %s, not a mapping", file, document_line(out, out->root),
                     field_type_name(out->root));
}

void document_free(GraphDocument *document)
{
    json_decref(TAKE(document->root));
    map_free(&document->lines);
}

int document_line(const GraphDocument *document, const json_t *value)
{
    return MAX(yaml_line_of(&document->lines, value), 1);
}

static int line_of_member(const GraphDocument *document, const json_t *object, const char *key)
{
    int line = yaml_line_of(&document->lines, json_object_get(object, key));
    return line ? line : document_line(document, object);
}

bool document_fail(const GraphDocument *document, const json_t *object, const char *key,
                   const char *format, ...)
{
    char problem[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(problem, format, args);
    va_end(args);
    return err_input(document->err, "%s:%d: %s: %s", document->file,
                     line_of_member(document, object, key), key, problem);
}

/* Puts the file position before an error that names the field already. */
static bool place_error(const GraphDocument *document, const json_t *object, const char *key)
{
    return err_wrap(document->err, "%s:%d", document->file, line_of_member(document, object, key));
}

bool document_has(const json_t *object, const char *key)
{
    return !field_is_unset(json_object_get(object, key));
}

bool document_require(const GraphDocument *document, const json_t *object, const char *key)
{
    return document_has(object, key) || document_fail(document, object, key, "missing");
}

bool document_member(const GraphDocument *document, const json_t *object, const char *key,
                     json_type type, const json_t **out)
{
    const json_t *value = json_object_get(object, key);
    if (!field_expect(value, type, key, document->err))
        return place_error(document, object, key);
    if (!field_is_unset(value))
        *out = value;
    return true;
}

bool document_text(const GraphDocument *document, const json_t *object, const char *key,
                   const char **out)
{
    const json_t *value = NULL;
    if (!document_member(document, object, key, JSON_STRING, &value))
        return false;
    if (!value)
        return true;
    if (json_string_length(value) > LONGEST_TEXT)
        return document_fail(document, object, key, "longer than %d bytes", LONGEST_TEXT);
    *out = json_string_value(value);
    return strlen(*out) == json_string_length(value) ||
           document_fail(document, object, key, "holds a NUL character");
}

bool document_word(const GraphDocument *document, const json_t *object, const char *key,
                   const char **out)
{
    const json_t *value = json_object_get(object, key);
    if (field_is_unset(value))
        return true;
    if (!field_require_word(value, key, document->err))
        return place_error(document, object, key);
    *out = json_string_value(value);
    return json_string_length(value) <= LONGEST_WORD ||
           document_fail(document, object, key, "longer than %d bytes", LONGEST_WORD);
}

bool document_list(const GraphDocument *document, const json_t *object, const char *key,
                   size_t most, const json_t **out)
{
    if (!document_member(document, object, key, JSON_ARRAY, out))
        return false;
    const json_t *list = json_object_get(object, key);
    if (json_array_size(list) > most)
        return document_fail(document, object, key, "more than %zu entries", most);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        int line = yaml_line_of(&document->lines, item);
        if (!json_is_object(item))
            return err_input(document->err, "%s:%d: %s[%zu]: %s, not a mapping", document->file,
                             line ? line : document_line(document, list), key, i,
                             field_type_name(item));
    }
    return true;
}

bool document_integer(const GraphDocument *document, const json_t *object, const char *key,
                      int64_t least, int64_t *out)
{
    const json_t *value = json_object_get(object, key);
    if (field_is_unset(value))
        return true;
    if (!json_is_integer(value))
        return document_fail(document, object, key, "not a whole number of at most 63 bits");
    *out = json_integer_value(value);
    return *out >= least ||
           document_fail(document, object, key, "%" PRId64 " is less than %" PRId64, *out, least);
}

bool document_fraction(const GraphDocument *document, const json_t *object, const char *key,
                       double *out)
{
    const json_t *value = json_object_get(object, key);
    if (field_is_unset(value))
        return true;
    if (!json_is_number(value))
        return document_fail(document, object, key, "%s, not a number from 0 to 1",
                             field_type_name(value));
    *out = json_number_value(value);
    return (*out >= 0 && *out <= 1) ||
           document_fail(document, object, key, "%g is not from 0 to 1; all clients are 1", *out);
}

bool document_only(const GraphDocument *document, const json_t *object, const char *const *known)
{
    size_t count = 0;
    while (known[count])
        count++;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        AUTO_JSON json_t *alone = json_pack("{sn}", key);
        if (!field_check_names(alone, "", known, count, document->err))
            return place_error(document, object, key);
    }
    return true;
}
