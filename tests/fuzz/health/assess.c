/* A status of any shape gives a verdict with a message that can go into JSON. */
#include "health/cause.h"
#include "health/health.h"
#include "manifest/object.h"
#include "manifest/yaml/yaml.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_message(const char *message)
{
    AUTO_JSON json_t *string = json_string(message);
    assert(string);
}

static bool assess(void *context, json_t *value, int line, Err *err)
{
    (void)line;
    (void)err;
    json_array_append_new(context, value);
    AUTO_FREE char *group = api_version_group(json_text(value, "apiVersion"));
    Verdict verdict = health_assess(group, json_text(value, "kind"), value);
    assert(verdict.health == HEALTH_HEALTHY || *verdict.message);
    check_message(verdict.message);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_JSON json_t *objects = json_array();
    Err err;
    yaml_read_all("f", (const char *)data, size, assess, objects, &err);
    Cause cause;
    cause_from_events(objects, &cause);
    check_message(cause.text);
    cause_from_pods(objects, &cause);
    AUTO_FREE char *log = xstrndup((const char *)data, size);
    cause_add_log(&cause, log);
    check_message(cause.text);
    return 0;
}
