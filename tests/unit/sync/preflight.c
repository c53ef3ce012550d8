#include "sync/write/preflight.h"
#include "manifest/check/shape.h"
#include "manifest/testing.h"

typedef struct {
    const char *name;
    int status;
    const char *text;
    const char *earlier; /* "group/Kind/name" */
    bool passes;
    Before before;
} Refusal;

#define IMMUTABLE "spec.selector: field is immutable"
#define UNDECLARED ".spec.size: field not declared in schema"
#define DENIED "admission webhook \"w\" denied the request: "

static const Refusal refusals[] = {
    {"an invalid value",
     422,
     "Deployment shop/web: spec.replicas: must be 0 or more",
     "/Service/web",
     false,
     {0}},
    {"a namespace that is yet to come", 404, "namespaces \"shop\" not found", NULL, true, {0}},
    {"a webhook that is yet to start", 500, "failed calling webhook", NULL, true, {0}},
    {"a webhook with side effects", 400, "webhook \"w\" does not support dry run", NULL, true, {0}},
    {"a hook of that name from the last run", 409, "already exists", NULL, true, {0}},
    {"a denial", 403, "Deployment shop/web: " DENIED "no team label", "/ConfigMap/web", false, {0}},
    {"a denial that names an earlier object",
     400,
     DENIED "issuer main not found",
     "example.com/Issuer/main",
     true,
     {0}},
    {"a denial that names an earlier object of the same name",
     403,
     DENIED "configmap \"web\" not found",
     "/ConfigMap/web",
     true,
     {0}},
    {"a name within another", 400, DENIED "domain is missing", "/Secret/main", false, {0}},
    {"a denial after a new policy",
     422,
     DENIED "no",
     "admissionregistration.k8s.io/ValidatingAdmissionPolicy/p",
     true,
     {0}},
    {"a missing right", 403, "User \"u\" cannot patch resource", "/Secret/a", false, {0}},
    {"a right that is granted first",
     403,
     "User \"u\" cannot patch resource",
     "rbac.authorization.k8s.io/RoleBinding/a",
     true,
     {0}},
    {"a quota", 403, "exceeded quota: q", "/Secret/a", false, {0}},
    {"a quota that is raised first", 403, "exceeded quota: q", "/ResourceQuota/b", true, {0}},
    {"a quota that the last hook uses up", 403, "exceeded quota: q", NULL, true, {.is_hook = true}},
    {"a port that the last hook has",
     422,
     "port is already allocated",
     NULL,
     true,
     {.is_hook = true}},
    {"an immutable field", 422, IMMUTABLE, "batch/Job/migrate", false, {0}},
    {"an immutable field after a hook that may delete",
     422,
     IMMUTABLE,
     NULL,
     true,
     {.hook_may_delete = true}},
    {"such a hook mends no mistyped field",
     400,
     UNDECLARED,
     NULL,
     false,
     {.hook_may_delete = true}},
    {"a field that an operator may add", 400, UNDECLARED, NULL, true, {.may_change_schema = true}},
};

static void check_refusal(void **state)
{
    const Refusal *row = *state;
    AUTO_FREE char *parts = xstrdup(str_or(row->earlier, "//"));
    char *name = parts, *group = strsep(&name, "/"), *kind = strsep(&name, "/");
    AUTO_FREE ObjectId *earlier = object_id_new(group, kind, "shop", name);
    AUTO_FREE ObjectId *id = object_id_new("apps", "Deployment", "shop", "web");
    const ObjectId *written[] = {earlier};
    Before before = row->before;
    before.written = written;
    before.count = row->earlier != NULL;
    Err err;
    err_set(&err, "%s", row->text);
    err.status = row->status;
    assert_int_equal(refusal_may_pass(id, &err, &before), row->passes);
}

typedef struct {
    const char *name, *first, *second;
    bool is_new;
} Pair;

#define MAP "apiVersion: v1, kind: ConfigMap, "
#define WIDGET "apiVersion: a.test/v1, kind: Widget, "

static const Pair pairs[] = {
    {"other values", MAP "data: {a: x}, immutable: true", MAP "data: {a: z}, immutable: false",
     false},
    {"other keys of the user's own", MAP "data: {a: x}", MAP "data: {b: x}", false},
    {"another type under such a key", MAP "data: {a: x}", MAP "data: {a: 1}", true},
    {"another field", MAP "data: {a: x}", MAP "date: {a: x}", true},
    {"fewer fields", MAP "data: {a: x}, immutable: true", MAP "data: {a: x}", false},
    {"a field in a later item", WIDGET "l: [{a: 1}]", WIDGET "l: [{a: 1}, {b: 1}]", true},
    {"a custom kind's data may have a schema", WIDGET "data: {a: x}", WIDGET "data: {b: x}", true},
    {"another kind", MAP "data: {a: x}", WIDGET "data: {a: x}", true},
};

static json_t *parse_members(const char *members)
{
    AUTO_FREE char *text = xasprintf("{%s}", members);
    return parse_yaml(text);
}

static void check_pair(void **state)
{
    const Pair *row = *state;
    AUTO_JSON json_t *first = parse_members(row->first);
    AUTO_JSON json_t *second = parse_members(row->second);
    AUTO_MAP Map known = {0};
    AUTO_MAP Map fields = {0};
    assert_true(shape_add(first, &fields, &known));
    assert_int_equal(shape_add(second, &known, &fields), row->is_new);
}

static void an_outline_has_keys_and_types_and_no_values(void **state)
{
    (void)state;
    AUTO_BUF Buf outline = {0};
    shape_outline("{\"a1\":\"x\\\":\\\\\",\"b\":[12,\"3\",null]}", &outline);
    assert_string_equal(buf_text(&outline), "{\"a1\":\",\"b\":[0,\",null]}");
}

typedef struct {
    const char *name, *spec, *error;
} Checked;

static const char schema[] =
    "{type: object, properties: {spec: {type: object, properties: {"
    "size: {type: integer}, port: {x-kubernetes-int-or-string: true},"
    "parts: {type: array, items: {type: object, properties: {name: {type: string}}}},"
    "tags: {type: object, additionalProperties: {type: string}},"
    "free: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {}}},"
    "pod: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {}}}}}}}";

static const Checked checked[] = {
    {"all that a schema allows",
     "size: 1, port: http, parts: [{name: a}], tags: {a: b}, free: {z: 1}, pod: {kind: Pod}", ""},
    {"null for anything", "size: null", ""},
    {"an unknown field", "parts: [{name: a}, {nmae: b}]", "spec.parts[1].nmae: field not declared"},
    {"another type", "size: big", "spec.size: is a string, and its CRD has the type integer"},
    {"another type in a mapping", "tags: {a: 1}", "spec.tags.a: is a number"},
};

static void check_schema(void **state)
{
    const Checked *row = *state;
    AUTO_FREE char *members = xasprintf(WIDGET "metadata: {name: w}, spec: {%s}", row->spec);
    AUTO_JSON json_t *object = parse_members(members);
    AUTO_JSON json_t *parsed = parse_yaml(schema);
    Err err = {0};
    assert_int_equal(shape_check(object, parsed, &err), !*row->error);
    assert_contains(err.text, row->error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_outline_has_keys_and_types_and_no_values)};
    return cmocka_run_group_tests(tests, NULL, NULL) + RUN_TABLE(refusals, check_refusal) +
           RUN_TABLE(pairs, check_pair) + RUN_TABLE(checked, check_schema);
}
