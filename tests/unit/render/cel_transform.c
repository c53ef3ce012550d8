#include "manifest/testing.h"
#include "render/mutate/mutation.h"

#define HEAD "apiVersion: apps/v1, kind: Deployment, metadata: {name: web}"

static const struct Case {
    const char *name, *expressions[3], *spec, *error;
} cases[] = {
    {"a map is merged",
     {"{'spec': {'replicas': object.spec.replicas * 2}}"},
     .spec = "{replicas: 4, ports: [1]}"},
    {"null removes, and a list replaces",
     {"{'spec': {'replicas': null, 'ports': [2]}}"},
     .spec = "{ports: [2]}"},
    {"it sees the cluster, the Release and the namespace",
     {"{'spec': {'ports': [cluster.region, self.name, object.metadata.namespace]}}"},
     .spec = "{replicas: 2, ports: [eu, app, shop]}"},
    {"each sees the object as it was",
     {"{'spec': {'replicas': 9}}", "{'spec': {'ports': [object.spec.replicas]}}"},
     .spec = "{replicas: 9, ports: [2]}"},
    {"an empty map changes nothing", {"{}"}, .spec = "{replicas: 2, ports: [1]}"},
    {"a missing key",
     {"{}", "{'a':\n cluster.zone}"},
     .error = "mutations[0].inline[1]: line 2, column 10: no such key: zone"},
    {"an unknown variable", {"fleet.name"}, .error = "use object, release, self, cluster"},
    {"no map", {"[1]"}, .error = "not a map"},
    {"another name", {"{'metadata': {'name': 'x'}}"}, .error = "name"},
    {"no expression", {NULL}, .error = "one or more expressions"},
};

static void check(void **state)
{
    const struct Case *c = *state;
    AUTO_JSON json_t *object = parse_yaml("{" HEAD ", spec: {replicas: 2, ports: [1]}}");
    AUTO_JSON json_t *mutations = parse_yaml(
        "[{type: celTransform, inline: [], context: {cluster: {region: eu}, self: {name: app}}}]");
    for (const char *const *text = c->expressions; *text; text++)
        json_array_append_new(json_at(json_array_get(mutations, 0), "inline"), json_string(*text));
    Err err = {0};
    bool matched = false;
    bool ok = mutations_check(mutations, &err) &&
              mutations_apply(mutations, object, "shop", &matched, &err);
    assert_contains(err.text, c->error);
    assert_int_equal(ok, !c->error);
    if (ok) {
        assert_true(matched);
        assert_same_value(json_at(object, "spec"), c->spec);
        assert_same_value(json_at(object, "metadata"), "{name: web}");
    }
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
