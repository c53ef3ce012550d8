#include "manifest/testing.h"
#include "sync/produce/chart.h"

#define OWNER "11110000000000000000000000000000"
#define OWNS(manager, fields) "{manager: " manager ", fieldsV1: {" fields "}}"
#define PASSWORD "'f:data': {'f:password': {}}"
#define OURS(managers, rest)                                                                       \
    "{metadata: {labels: {" LABEL_OWNER ": '" OWNER "'}, managedFields: [" managers "]}, " rest "}"
#define WRITTEN OURS(OWNS("convoy", PASSWORD), "data: {password: a}")
#define EDITED(value) OURS(OWNS("kubectl", PASSWORD), "data: {password: " value "}")

typedef struct {
    const char *name;
    bool rendered;          /* the Release writes that object */
    const char *then, *now; /* NULL if there is none */
    LookupChange want;
    bool undone; /* by applying data.password: a */
} Case;

static const Case cases[] = {
    {"convoy makes it", true, NULL, WRITTEN, LOOKUP_SAME, false},
    {"convoy adopts it", true,
     "{metadata: {managedFields: [" OWNS("helm", PASSWORD) "]}, data: {password: a}}", WRITTEN,
     LOOKUP_SAME, false},
    {"convoy takes a field back", true, EDITED("b"), WRITTEN, LOOKUP_SAME, false},
    {"a deleted one of ours is only drift", true, WRITTEN, NULL, LOOKUP_SAME, false},
    {"someone makes it first", true, NULL, EDITED("b"), LOOKUP_TOUCHED, true},
    {"someone changes a field", true, WRITTEN, EDITED("b"), LOOKUP_TOUCHED, true},
    {"someone changes it again", true, EDITED("b"), EDITED("c"), LOOKUP_TOUCHED, true},
    {"the chart has seen that change", true, EDITED("b"), EDITED("b"), LOOKUP_SAME, false},
    {"someone adds a key", true, WRITTEN,
     OURS(OWNS("op", "'f:data': {'.': {}, 'f:more': {}}"), "data: {password: a, more: b}"),
     LOOKUP_TOUCHED, false},
    {"a controller reports", true, WRITTEN,
     OURS("{manager: op, subresource: status, fieldsV1: {'f:status': {}}}", "status: {a: 1}"),
     LOOKUP_SAME, false},
    {"Kubernetes binds a claim", true, WRITTEN,
     OURS(OWNS("kube-controller-manager", "'f:spec': {}"), "spec: {volumeName: a}"), LOOKUP_SAME,
     false},
    {"convoy prunes it", false, WRITTEN, NULL, LOOKUP_SAME, false},
    {"someone deletes one that convoy keeps", false,
     "{metadata: {labels: {" LABEL_OWNER ": '" OWNER
     "'}, annotations: {helm.sh/resource-policy: keep}}}",
     NULL, LOOKUP_CHANGED, false},
    {"another's appears", false, NULL, "{data: {a: b}}", LOOKUP_CHANGED, false},
    {"another's goes", false, "{data: {a: b}}", NULL, LOOKUP_CHANGED, false},
    {"another's changes", false, "{data: {a: b}}", "{data: {a: c}}", LOOKUP_CHANGED, false},
    {"another's is labelled", false, "{metadata: {}}", "{metadata: {labels: {a: b}}}",
     LOOKUP_TOUCHED, false},
    {"another's is only written", false, "{metadata: {resourceVersion: '1'}}",
     "{metadata: {resourceVersion: '2'}}", LOOKUP_SAME, false},
};

static json_t *note_of(const json_t *object)
{
    json_t *note = json_object();
    lookup_note_object(note, object, &(Digest){OWNER});
    return note;
}

static void check_change(void **state)
{
    const Case *row = *state;
    AUTO_JSON json_t *then = row->then ? parse_yaml(row->then) : NULL;
    AUTO_JSON json_t *now = row->now ? parse_yaml(row->now) : NULL;
    AUTO_JSON json_t *first = note_of(then);
    AUTO_JSON json_t *second = note_of(now);
    AUTO_JSON json_t *desired = parse_yaml("{data: {password: a}}");
    if (row->rendered)
        lookup_set_own(first);
    assert_int_equal(lookup_note_compare(first, second), row->want);
    assert_int_equal(lookup_note_would_undo(first, now, desired), row->undone);
}

typedef struct {
    const char *name, *stored, *fresh, *twin;
    bool differs;
} Renders;

static const Renders renders[] = {
    {"equal", "{a: 1}", "{a: 1}", NULL, false},
    {"without a twin, all counts", "{a: 1}", "{a: 2}", NULL, true},
    {"a random value", "{a: [1], b: 1}", "{a: [2], b: 1}", "{a: [3], b: 1}", false},
    {"a change beside a random value", "{a: 1, b: 1}", "{a: 2, b: 2}", "{a: 3, b: 2}", true},
    {"a new field, though random", "{a: 1}", "{b: 2}", "{b: 3}", true},
    {"a lost field", "{a: 1, b: 1}", "{a: 2}", "{a: 3}", true},
    {"a lost item", "{a: [1, 1]}", "{a: [2]}", "{a: [3]}", true},
};

static Render render_of(const char *spec)
{
    Render render = {0};
    AUTO_FREE char *text =
        xasprintf("{apiVersion: v1, kind: A, metadata: {name: a}, spec: %s}", str_or(spec, "{}"));
    Err err;
    assert_true(render_add_text(&render, "a.yaml", text, strlen(text), &err));
    return render;
}

static void check_renders(void **state)
{
    const Renders *row = *state;
    AUTO_RENDER Render stored = render_of(row->stored);
    AUTO_RENDER Render fresh = render_of(row->fresh);
    AUTO_RENDER Render twin = render_of(row->twin);
    assert_int_equal(render_differs(&stored, &fresh, row->twin ? &twin : NULL), row->differs);
}

int main(void)
{
    return RUN_TABLE(cases, check_change) + RUN_TABLE(renders, check_renders);
}
