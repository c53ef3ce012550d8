/* A value without placeholders is copied as it is, and a filled one has none left to fill. */
#include "manifest/template.h"
#include "manifest/yaml/yaml.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    Err err;
    AUTO_JSON json_t *value = yaml_read_one("input", text, strlen(text), &err);
    if (!value)
        return 0;
    AUTO_JSON json_t *cluster =
        json_pack("{s{sssss{ss}}s{s{ss}}}", "metadata", "name", "berlin", "namespace", "shops",
                  "labels", "a.b/c", "one", "spec", "metadata", "region", "eu");
    AUTO_JSON json_t *filled = template_fill(value, cluster, &err);
    AUTO_FREE char *written = json_to_text(value);
    assert(str_contains(written, ".Cluster") || !filled || json_equal(filled, value));
    if (!filled) {
        assert(err.kind == ERR_INPUT);
        return 0;
    }
    AUTO_JSON json_t *again = template_fill(filled, cluster, &err);
    assert(json_equal(again, filled));
    return 0;
}
