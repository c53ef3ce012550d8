/* JSON trees to YAML for people to read. */
#include "manifest/yaml/scalar.h"
#include "manifest/yaml/yaml.h"

#include <yaml.h>

static void emit_value(yaml_emitter_t *emitter, const json_t *value);

static int append_output(void *out, unsigned char *bytes, size_t len)
{
    buf_add(out, bytes, len);
    return 1;
}

static void emit_scalar(yaml_emitter_t *emitter, const char *text, size_t len,
                        yaml_scalar_style_t style)
{
    yaml_event_t event;
    if (yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, (int)len, 1, 1,
                                     style))
        yaml_emitter_emit(emitter, &event);
}

/* Dates, base 60 and "=" are strings to kubectl, but not to other readers of YAML 1.1. */
static bool reads_as_string(const char *text, size_t len)
{
    bool date_or_time = text[0] >= '0' && text[0] <= '9' && strpbrk(text, ":-") &&
                        !text[strspn(text, "0123456789:-+.TZ ")];
    return scalar_resolve(text, len).type == SCALAR_STRING && !date_or_time &&
           !str_eq(text, "<<") && !str_eq(text, "=");
}

static bool has_unicode_break(const char *text)
{
    return strstr(text, "\xc2\x85") || strstr(text, "\u2028") || strstr(text, "\u2029");
}

/* libyaml falls back to quotes by itself where a style cannot hold the text. */
static void emit_string(yaml_emitter_t *emitter, const char *text, size_t len)
{
    yaml_scalar_style_t style = YAML_PLAIN_SCALAR_STYLE;
    if (!reads_as_string(text, len) || has_unicode_break(text))
        style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    else if (strchr(text, '\n'))
        style = YAML_LITERAL_SCALAR_STYLE;
    emit_scalar(emitter, text, len, style);
}

static void emit_mapping(yaml_emitter_t *emitter, const json_t *object)
{
    AUTO_STRLIST StrList keys = {0};
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)object, key, member)
        strlist_add(&keys, key);
    strlist_sort(&keys);
    yaml_event_t event;
    yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE);
    yaml_emitter_emit(emitter, &event);
    for (size_t i = 0; i < keys.count; i++) {
        emit_string(emitter, keys.items[i], strlen(keys.items[i]));
        emit_value(emitter, json_object_get(object, keys.items[i]));
    }
    yaml_mapping_end_event_initialize(&event);
    yaml_emitter_emit(emitter, &event);
}

static void emit_sequence(yaml_emitter_t *emitter, const json_t *array)
{
    yaml_event_t event;
    yaml_sequence_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_SEQUENCE_STYLE);
    yaml_emitter_emit(emitter, &event);
    for (size_t i = 0; i < json_array_size(array); i++)
        emit_value(emitter, json_array_get(array, i));
    yaml_sequence_end_event_initialize(&event);
    yaml_emitter_emit(emitter, &event);
}

static void emit_value(yaml_emitter_t *emitter, const json_t *value)
{
    if (json_is_object(value)) {
        emit_mapping(emitter, value);
    } else if (json_is_array(value)) {
        emit_sequence(emitter, value);
    } else if (json_is_string(value)) {
        emit_string(emitter, json_string_value(value), json_string_length(value));
    } else {
        AUTO_FREE char *text = json_to_text(value ? value : json_null());
        emit_scalar(emitter, text, strlen(text), YAML_PLAIN_SCALAR_STYLE);
    }
}

static void write_document(const json_t *value, int width, Buf *out)
{
    yaml_emitter_t emitter;
    if (!yaml_emitter_initialize(&emitter))
        abort();
    yaml_emitter_set_output(&emitter, append_output, out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, width);
    yaml_event_t event;
    yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING);
    yaml_emitter_emit(&emitter, &event);
    yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1);
    yaml_emitter_emit(&emitter, &event);
    emit_value(&emitter, value);
    /* This flushes. The stream is not ended, since that can add a "..." line. */
    yaml_document_end_event_initialize(&event, 1);
    yaml_emitter_emit(&emitter, &event);
    yaml_emitter_delete(&emitter);
}

void yaml_write(const json_t *value, Buf *out)
{
    write_document(value, -1, out);
}

void yaml_write_folded(const json_t *value, Buf *out)
{
    write_document(value, 80, out);
}
