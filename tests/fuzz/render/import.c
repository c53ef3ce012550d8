/* Any objects are converted or skipped, and each Release that results is complete. */
#include "render/translate/import.h"
#include "base/dns.h"
#include "base/str.h"
#include "manifest/yaml/yaml.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    Import *import;
    json_t *held;
} Input;

static bool add(void *context, json_t *object, int line, Err *err)
{
    (void)line;
    const Input *input = context;
    json_array_append_new(input->held, object);
    return import_add(input->import, object, "input", false, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ImportRules rules = {.namespace = "default"};
    AUTO_JSON json_t *held = json_array();
    Input input = {import_new(&rules), held};
    Err err;
    yaml_read_all("input", (const char *)data, size, add, &input, &err);
    AUTO_JSON json_t *result = import_run(input.import);
    size_t i;
    const json_t *object;
    json_array_foreach (json_at(result, "objects"), i, object) {
        assert(is_dns_subdomain(json_text(object, "metadata.name")));
        assert(!str_eq(json_str(object, "kind"), "Release") ||
               (json_at(object, "spec.clusterRef.name") && json_at(object, "spec.source.type") &&
                json_at(object, "spec.content.type")));
    }
    import_free(input.import);
    return 0;
}
