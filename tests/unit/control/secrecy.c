#include "unit.h"

#include "control/plan/secrecy.h"
#include "manifest/yaml/yaml.h"

/* The data of a ConfigMap: in the cluster, as rendered, and as rendered with stand-ins. Whatever is
 * made from a Secret has "leak" in it. */
typedef struct {
    const char *name, *before, *real, *twin;
    const char *shown; /* NULL if nothing is */
} Case;

#define NINE(v)                                                                                    \
    "{a: " v ", b: " v ", c: " v ", d: " v ", e: " v ", f: " v ", g: " v ", h: " v ", i: " v "}"

static const Case cases[] = {
    {"what both renders share is shown", "{a: x}", "{a: z}", "{a: z}", "{a: z}"},
    {"a derived value is masked", "{}", "{a: leak, b: z}", "{a: q, b: z}", "{a: '***', b: z}"},
    {"with its old value", "{a: leak1}", "{a: leak2}", "{a: q}", "{a: '*** (new value)'}"},
    {"also if it stays", "{a: leak}", "{a: leak, b: z}", "{a: q, b: z}", "{a: '***', b: z}"},
    {"a derived key", "{}", "{leak: z}", "{q: z}", "{'***': '***'}"},
    {"an element of a list", "{}", "{a: [z, leak]}", "{a: [z, q]}", "{a: [z, '***']}"},
    {"the length of a list", "{}", "{a: [leak, leak]}", "{a: [q]}", "{a: '***'}"},
    {"a name in a list", "{}", "{a: [{name: leak}]}", "{a: [{name: q}]}", "{a: [{name: '***'}]}"},
    {"so many that the masks could spell", "{}", NINE("leak"), NINE("q"), NULL},
    {"a render that fails with stand-ins", "{}", "{a: leak}", NULL, NULL},
};

static json_t *parsed(const char *text)
{
    Err err;
    AUTO_MAP Map lines = {0};
    return yaml_read_with_lines("case", text, strlen(text), &lines, &err);
}

static json_t *config_map(const char *data)
{
    return json_pack("{sssss{ssss}so}", "apiVersion", "v1", "kind", "ConfigMap", "metadata",
                     "namespace", "a", "name", "app", "data", parsed(data));
}

static void check(void **state)
{
    const Case *c = *state;
    AUTO_JSON json_t *real = json_pack("[o]", config_map(c->real));
    AUTO_JSON json_t *twin = c->twin ? json_pack("[o]", config_map(c->twin)) : NULL;
    AUTO_JSON json_t *steps = json_pack(
        "[{sssssssssssoso}]", "action", "update", "group", "", "kind", "ConfigMap", "namespace",
        "a", "name", "app", "before", config_map(c->before), "after", config_map(c->real));
    AUTO_JSON json_t *derived = json_object(), *shown = c->shown ? parsed(c->shown) : NULL;
    Redactor none = {0};
    Gate gate = {.answer = GATE_GO};
    bool is_little = steps_hide_derived(steps, &(Secrecy){&none, real, twin}, &gate, derived);

    const json_t *after = json_at(json_array_get(steps, 0), "after.data");
    AUTO_FREE char *all = json_dumps(steps, 0);
    assert_false(str_contains(all, "leak"));
    assert_int_equal(is_little, shown != NULL);
    assert_true(shown ? json_equal(after, shown) : !after);
    assert_int_equal(json_object_size(derived), str_contains(c->real, "leak"));
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
