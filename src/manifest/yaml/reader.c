#include "manifest/yaml/reader.h"

#include "base/unicode.h"

#include <stdio.h>
#include <string.h>

bool reader_fail(Reader *reader, int line, const char *format, ...)
{
    char problem[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(problem, format, args);
    va_end(args);
    return err_input(reader->err, "%s:%d: %s", reader->file, line, problem);
}

bool reader_check_depth(Reader *reader, int depth, int line)
{
    return depth <= READER_MAX_DEPTH ||
           reader_fail(reader, line, "nested more than %d levels deep", READER_MAX_DEPTH);
}

bool reader_count_value(Reader *reader, int line)
{
    return ++reader->values <= READER_MAX_VALUES ||
           reader_fail(reader, line, "more than %d values in one document", READER_MAX_VALUES);
}

bool reader_check_text(Reader *reader, const char *text, size_t len, int line)
{
    if (reader->repaired && memmem(text, len, REPLACEMENT_CHARACTER, strlen(REPLACEMENT_CHARACTER)))
        return reader_fail(reader, line, "text is not valid UTF-8; save the file as UTF-8");
    return true;
}

typedef struct {
    char text[24];
} Address;

static Address address_of(const json_t *value)
{
    Address address;
    snprintf(address.text, sizeof address.text, "%p", (const void *)value);
    return address;
}

json_t *reader_note_line(Reader *reader, json_t *value, int line)
{
    if (reader->lines && value && !json_is_null(value) && !json_is_boolean(value))
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds numbers
        map_put(reader->lines, address_of(value).text, (void *)(intptr_t)line);
    return value;
}

int yaml_line_of(const Map *lines, const json_t *value)
{
    return (int)(intptr_t)map_get(lines, address_of(value).text);
}

bool reader_deliver(Reader *reader, json_t *value, int line)
{
    return json_is_null(value) || reader->each(reader->context, value, line, reader->err);
}

static int line_of_key(const Mapping *mapping, const char *key)
{
    void *entry = json_object_iter(mapping->object);
    for (size_t i = 0; i < mapping->count; i++) {
        if (strcmp(json_object_iter_key(entry), key) == 0)
            return mapping->lines[i];
        entry = json_object_iter_next(mapping->object, entry);
    }
    return 0;
}

bool mapping_admit(Mapping *mapping, Reader *reader, const Buf *key, int line)
{
    const char *name = buf_text(key);
    if (strlen(name) != key->len)
        return reader_fail(reader, line, "a key holds a NUL character");
    if (json_object_getn(mapping->object, name, key->len))
        return reader->last_key_wins ||
               reader_fail(reader, line, "duplicate key \"%.200s\", first set on line %d", name,
                           line_of_key(mapping, name));
    *ARRAY_PUSH(mapping->lines, mapping->count) = line;
    return true;
}

void mapping_set(Mapping *mapping, const Buf *key, json_t *value)
{
    json_object_setn_new_nocheck(mapping->object, buf_text(key), key->len, value);
}

void mapping_free(Mapping *mapping)
{
    json_decref(mapping->object);
    free(mapping->lines);
}
