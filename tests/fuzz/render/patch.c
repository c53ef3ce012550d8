/* The first document is a list of mutations, and the rest are objects. Each object either fails
 * naming a mutation, or keeps its identity and can be read back. The mutations never change. */
#include "manifest/yaml/yaml.h"
#include "render/mutate/mutation.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool collect(void *documents, json_t *value, int line, Err *err)
{
    (void)line;
    (void)err;
    json_array_append_new(documents, value);
    return true;
}

static void mutate(const json_t *mutations, json_t *object)
{
    AUTO_JSON json_t *before = json_deep_copy(object);
    AUTO_FREE bool *matched = xcalloc(json_array_size(mutations), sizeof *matched);
    Err err;
    if (!mutations_apply(mutations, object, "shop", matched, &err)) {
        assert(err.kind == ERR_INPUT && str_starts(err.text, "mutations["));
        return;
    }
    assert(str_eq(json_str(object, "kind"), json_str(before, "kind")));
    assert(str_eq(json_str(object, "metadata.name"), json_str(before, "metadata.name")));
    AUTO_FREE char *text = json_to_text(object);
    AUTO_JSON json_t *back = yaml_read_one("f", text, strlen(text), &err);
    assert(back);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_JSON json_t *documents = json_array();
    AUTO_STRLIST StrList faults = {0};
    Err err;
    yaml_read_past_faults("f", (const char *)data, size, collect, documents, &faults, &err);
    const json_t *mutations = json_array_get(documents, 0);
    if (!mutations || !mutations_check(mutations, &err))
        return 0;
    AUTO_JSON json_t *untouched = json_deep_copy(mutations);
    AUTO_BUF Buf description = {0};
    for (size_t i = 0; i < json_array_size(mutations); i++) {
        mutation_describe_target(json_array_get(mutations, i), &description);
        mutation_describe_change(json_array_get(mutations, i), &description);
    }
    for (size_t i = 1; i < json_array_size(documents); i++)
        if (json_is_object(json_array_get(documents, i)))
            mutate(mutations, json_array_get(documents, i));
    assert(json_equal(mutations, untouched));
    return 0;
}
