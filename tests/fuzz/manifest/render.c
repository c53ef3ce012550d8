/* Any file either fails with a place, or gives objects that survive every later step. */
#include "manifest/render.h"
#include "base/str.h"
#include "manifest/check/normalize.h"
#include "manifest/object.h"
#include "manifest/redact.h"
#include "manifest/yaml/yaml.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_yaml_reads_back(const json_t *object)
{
    AUTO_BUF Buf text = {0};
    Err err;
    yaml_write(object, &text);
    AUTO_JSON json_t *back = yaml_read_one("f", text.data, text.len, &err);
    assert(json_equal(object, back));
}

static void check_normalizing_settles(json_t *object)
{
    Err err;
    if (!object_normalize(object, &err)) {
        assert(err.kind == ERR_INPUT);
        return;
    }
    AUTO_JSON json_t *again = json_deep_copy(object);
    bool accepted = object_normalize(again, &err);
    assert(accepted && json_equal(object, again));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_RENDER Render render = {0};
    Err err;
    if (!render_add_text(&render, "f", (const char *)data, size, &err))
        assert(err.kind == ERR_INPUT && str_starts(err.text, "f:"));
    CLEANUP(redactor_free) Redactor redactor = {0};
    for (size_t i = 0; i < render.count; i++) {
        const char *json = render.objects[i].json;
        AUTO_JSON json_t *object = json_parse(json, strlen(json), &err);
        assert(object);
        check_yaml_reads_back(object);
        WaveRule rule;
        object_wave(object, &rule, &err);
        object_keep(object);
        object_may_replace(object);
        assert(object_phase(object) < PHASE_COUNT);
        check_normalizing_settles(object);
        redactor_add_object(&redactor, object);
        message_format(err.text, "%s", json);
        redactor_apply(&redactor, err.text);
    }
    return 0;
}
