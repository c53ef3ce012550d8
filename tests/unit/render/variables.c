/* Variables in rendered objects: their types, their order, and what is learnt of Secrets. */
#include "unit.h"

#include "render/inputs/variables.h"

#define FROM(kind, name) "{kind: " kind ", name: " name "}"
#define SECRET "substituteFrom: [" FROM("Secret", "s") "]"

static const char holders[] =
    "{ConfigMap: {c: {data: {A: map, B: map}}, odd: {data: {a.b: x}}}, Secret: {s: {"
    "data: {B: aHVudGVyMgo=}, stringData: {LIST: '[first, second]', BAD: 'hunter3: [',"
    "QUOTED: '\"in quotes\"'}}}}";

typedef struct {
    const char *name, *settings, *spec;
    const char *want;   /* in the result as JSON, or in the error */
    const char *secret; /* which is masked afterwards */
} Case;

static const Case cases[] = {
    {"a result is typed, though the manifest has quotes", "substitute: {I: '3', B: 'yes', E: ''}",
     "spec: {a: '${I}', b: '${B}', c: '${E}', d: 'v${I}'}",
     .want = "{\"a\":3,\"b\":true,\"c\":null,\"d\":\"v3\"}"},
    {"quotes from a variable keep it text", "substitute: {I: '3', Q: '\"'}", "spec: ${Q}${I}${Q}",
     .want = "\"spec\":\"3\""},
    {"keys too", "substitute: {K: k}", "spec: {'${K}': 1}", .want = "{\"k\":1}"},
    {"a line break adds no field", "substitute: {A: \"a\\nb\"}", "spec: ${A}", .want = "\"ab\""},
    {"the later wins, and substitute over all",
     "substitute: {A: own}, substituteFrom: [" FROM("ConfigMap", "c") "," FROM("Secret", "s") "]",
     "spec: ${A} ${B}", "\"own hunter2\"", "hunter2"},
    {"without variables nothing changes", "", "spec: ${A:=a}", .want = "${A:=a}"},
    {"unless it is always done", "substituteStrategy: Always", "spec: ${A:=a}", .want = "\"a\""},
    {"an unset one names its field", SECRET, "spec: {a: [b, '${NONE}']}",
     .want = "file:1: Thing t: spec.a[1]: the variable NONE is not set"},
    {"or is empty", SECRET ", allowUnset: true", "spec: a${NONE}", .want = "\"a\""},
    {"a missing holder", "substituteFrom: [" FROM("Secret", "none") "]", "spec: a",
     .want = "Secret none does not exist"},
    {"an optional one", "substituteFrom: [{kind: Secret, name: none, optional: true}]", "spec: a",
     .want = "\"a\""},
    {"a key that is no name", "substituteFrom: [" FROM("ConfigMap", "odd") "]", "spec: a",
     .want = "ConfigMap odd: a.b: a variable's name"},
    {"Flux's opt-out", SECRET,
     "spec: ${B}\nmetadata: {labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}}",
     .want = "${B}"},
    {"our own", SECRET,
     "spec: ${B}\nmetadata: {annotations: {convoy.kumodo.io/substitute: disabled}}",
     .want = "${B}"},
    {"what a function makes of a secret is secret", SECRET, "spec: ${B^^}", "HUNTER2", "HUNTER2"},
    {"and the parts of a list", SECRET, "spec: ${LIST}", "[\"first\",\"second\"]", "second"},
    {"and what stood in quotes", SECRET, "spec: ${QUOTED}", ":\"in quotes\"", "in quotes"},
    {"a value that breaks the YAML", SECRET, "spec: ${BAD}", .want = "breaks the object"},
};

static json_t *parse(const char *text)
{
    Err err;
    json_t *value = yaml_read_one("test", text, strlen(text), &err);
    if (!value)
        fail_msg("%s", err.text);
    return value;
}

static bool get(void *all, const char *kind, const char *name, json_t **out, Err *err UNUSED)
{
    *out = json_incref(json_at(json_at(all, kind), name));
    return true;
}

static void check(void **state)
{
    const Case *c = *state;
    AUTO_FREE char *braced = xasprintf("{%s}", c->settings);
    AUTO_FREE char *text = xasprintf("apiVersion: v1\nkind: Thing\n%s\n%s", c->spec,
                                     strstr(c->spec, "metadata") ? "" : "metadata: {name: t}");
    AUTO_JSON json_t *settings = parse(braced);
    AUTO_JSON json_t *all = parse(holders);
    CLEANUP(redactor_free) Redactor secrets = {0};
    AUTO_RENDER Render render = {0};
    Err err;
    assert_true(render_add_text(&render, "file", text, strlen(text), &err));
    AUTO_VARIABLES Variables *variables =
        variables_read(settings, &(Holders){get, all}, &secrets, &err);
    bool ok = variables && variables_substitute(variables, &render, &err);
    assert_contains(ok ? render.objects[0].json : err.text, c->want);
    assert_true(ok || !str_contains(err.text, "hunter"));
    if (c->secret) {
        AUTO_FREE char *masked = redactor_mask(&secrets, c->secret);
        assert_string_equal(masked, "***");
    }
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
