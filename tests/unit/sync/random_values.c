#include "sync/produce/random_values.h"

#include "unit.h"

typedef struct {
    const char *name, *fresh, *twin, *deployed;
    const char *want; /* NULL: as fresh */
} Case;

#define SECRET(name, rest)                                                                         \
    "{apiVersion: v1, kind: Secret, metadata: {name: " name "}, " rest "}\n---\n"
#define HOOK(name)                                                                                 \
    "{apiVersion: v1, kind: Pod, metadata: {name: " name                                           \
    ", annotations: {helm.sh/hook: test}}}\n---\n"

static Case cases[] = {
    {"a random value is kept, and no other", SECRET("a", "data: {key: x, fixed: new}"),
     SECRET("a", "data: {key: z, fixed: new}"),
     SECRET("a", "data: {key: old, fixed: old, more: old}"),
     SECRET("a", "data: {key: old, fixed: new}")},
    {"items are found by name", SECRET("a", "env: [{name: k, value: x}]"),
     SECRET("a", "env: [{name: k, value: z}]"),
     SECRET("a", "env: [{name: added, value: other}, {name: k, value: old}]"),
     SECRET("a", "env: [{name: k, value: old}]")},
    {"a key is not kept without its certificate", SECRET("key", "v: x") SECRET("cert", "v: x"),
     SECRET("key", "v: z") SECRET("cert", "v: z"),
     SECRET("key", "v: old") SECRET("renamed", "v: old"), NULL},
    {"nor without a field", SECRET("a", "data: {key: x, cert: x}"),
     SECRET("a", "data: {key: z, cert: z}"), SECRET("a", "data: {key: old}"), NULL},
    {"a random key has no place", SECRET("a", "data: {x: v}"), SECRET("a", "data: {z: v}"),
     SECRET("a", "data: {x: old}"), NULL},
    {"a hook with a random name is no obstacle", SECRET("a", "v: x") HOOK("x"),
     SECRET("a", "v: z") HOOK("z"), SECRET("a", "v: old") HOOK("old"),
     SECRET("a", "v: old") HOOK("x")},
    {"renders of different sizes do not compare", SECRET("a", "v: x"),
     SECRET("a", "v: z") SECRET("b", "v: z"), SECRET("a", "v: old"), NULL},
};

static Render render_of(const char *text)
{
    Render render = {0};
    Err err;
    assert_true(render_add_text(&render, "test", text, strlen(text), &err));
    return render;
}

static void check(void **state)
{
    const Case *c = *state;
    AUTO_RENDER Render fresh = render_of(c->fresh), twin = render_of(c->twin),
                       old = render_of(c->deployed), want = render_of(c->want ?: c->fresh);
    AUTO_JSON json_t *deployed = json_array();
    for (size_t i = 0; i < old.count; i++)
        json_array_append_new(deployed, json_loads(old.objects[i].json, 0, NULL));
    random_values_keep(&fresh, &twin, deployed);
    assert_int_equal(fresh.bytes, want.bytes);
    for (size_t i = 0; i < want.count; i++)
        assert_string_equal(fresh.objects[i].json, want.objects[i].json);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
