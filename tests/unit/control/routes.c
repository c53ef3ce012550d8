#include "unit.h"

#include "control/runtime/routes.h"

/* A route beside `webhook: file`, and whether it takes a message about a/app with team=x. */
typedef struct {
    const char *name, *fields, *category;
    bool takes;
} Case;

#define TEAM(verb) "selector: {matchExpressions: [{key: team, operator: " verb "}]}"

static const Case cases[] = {
    {"failures by default", "", "failure", true},
    {"guards by default", "", "guard", true},
    {"finished rollouts only on request", "", "finished", false},
    {"approvals only on request", "", "approval", false},
    {"a named category", "categories: [finished]", "finished", true},
    {"and no other", "categories: [finished]", "failure", false},
    {"one of its namespaces", "namespaces: [b, a]", "failure", true},
    {"another namespace", "namespaces: [b]", "failure", false},
    {"its label", "selector: {matchLabels: {team: x}}", "failure", true},
    {"another label", "selector: {matchLabels: {team: z}}", "failure", false},
    {"an expression", TEAM("Exists"), "failure", true},
    {"that excludes it", TEAM("NotIn, values: [x]"), "failure", false},
    {"all must hold", "namespaces: [b], selector: {matchLabels: {team: x}}", "failure", false},
};

static void check(void **state)
{
    const Case *c = *state;
    Err err;
    AUTO_BUF Buf text = {0};
    buf_addf(&text, "version: 1\nroutes:\n- {webhook: file, %s}\n", c->fields);
    AUTO_JSON json_t *routes = routes_read("routes", &text, &err);
    AUTO_JSON json_t *object =
        json_pack("{s{sss{ss}}}", "metadata", "namespace", "a", "labels", "team", "x");
    assert_int_equal(json_array_size(routes), 1);
    assert_int_equal(route_takes(json_array_get(routes, 0), object, c->category), c->takes);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
