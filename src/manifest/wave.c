#include "manifest/wave.h"

#include "manifest/annotation.h"
#include "manifest/field.h"
#include "manifest/object.h"

bool wave_read_timeout(const char *text, Millis *out, Err *err)
{
    return duration_parse(text, out, err) && (*out > 0 || err_input(err, "must be more than 0"));
}

static bool read_number(const char *text, WaveRule *rule, Err *err)
{
    int64_t number;
    if (!str_to_int(text, &number) || number < INT32_MIN || number > INT32_MAX)
        return err_input(err, "\"%s\" is not a 32-bit integer", text);
    rule->number = (int32_t)number;
    return true;
}

static bool read_strategy(const char *text, WaveRule *rule, Err *err)
{
    return wave_strategy_parse(text, &rule->strategy, err);
}

static bool read_timeout(const char *text, WaveRule *rule, Err *err)
{
    return wave_read_timeout(text, &rule->timeout, err);
}

static bool read_annotation(const json_t *annotations, const char *key,
                            bool (*read)(const char *, WaveRule *, Err *), WaveRule *rule, Err *err)
{
    const json_t *value = json_object_get(annotations, key);
    if (!value)
        return true;
    char name[64];
    snprintf(name, sizeof name, "annotation %s", key);
    if (!field_expect(value, JSON_STRING, name, err))
        return false;
    const char *text = str_or(json_string_value(value), "");
    if (strlen(text) != json_string_length(value))
        return err_input(err, "%s: holds a NUL character", name);
    return read(text, rule, err) || err_wrap(err, "%s", name);
}

bool object_wave(const json_t *object, WaveRule *out, Err *err)
{
    const json_t *annotations = json_at(object, "metadata.annotations");
    const Annotation *wave = mark_find(object, MARK_WAVE, NULL);
    bool argo = wave && wave->tool == TOOL_ARGO;
    *out = (WaveRule){.strategy = argo ? WAIT_FOR_HEALTHY : WAIT_FOR_APPLIED,
                      .timeout = WAVE_DEFAULT_TIMEOUT};
    return (!wave || read_annotation(annotations, wave->key, read_number, out, err)) &&
           read_annotation(annotations, ANNOTATION_STRATEGY, read_strategy, out, err) &&
           read_annotation(annotations, ANNOTATION_TIMEOUT, read_timeout, out, err);
}
