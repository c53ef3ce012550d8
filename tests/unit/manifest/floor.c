#include "manifest/floor.h"
#include "manifest/testing.h"

#define OBJECT(type, annotations, spec)                                                            \
    "{" type ", metadata: {annotations: {" annotations "}}, spec: {" spec "}}"
#define DEPLOYMENT(annotations, spec)                                                              \
    OBJECT("apiVersion: apps/v1, kind: Deployment", annotations, spec)
#define FLOOR(count) "convoy.kumodo.io/min-replicas: '" count "'"

typedef struct {
    const char *name, *object;
    int32_t floor; /* negative if it has none */
    const char *error;
} Case;

static const Case cases[] = {
    {"no annotation, no floor", DEPLOYMENT("", "replicas: 3"), -1, NULL},
    {"our prefix", DEPLOYMENT(FLOOR("10"), ""), 10, NULL},
    {"krane's prefix", DEPLOYMENT("krane.shopify.io/min-replicas: '4'", ""), 4, NULL},
    {"krane's old prefix", DEPLOYMENT("kubernetes-deploy.shopify.io/min-replicas: '5'", ""), 5,
     NULL},
    {"of two the greater counts", DEPLOYMENT(FLOOR("7") ", krane.shopify.io/min-replicas: '2'", ""),
     7, NULL},
    {"zero is a floor", DEPLOYMENT(FLOOR("0"), ""), 0, NULL},
    {"replicas may equal it", DEPLOYMENT(FLOOR("3"), "replicas: 3"), 3, NULL},
    {"replicas may not be under it", DEPLOYMENT(FLOOR("3"), "replicas: 2"), 0,
     "spec.replicas: 2 is under the floor of 3"},
    {"a word", DEPLOYMENT(FLOOR("ten"), ""), 0, "\"ten\" is not a count"},
    {"an empty value", DEPLOYMENT(FLOOR(""), ""), 0, "is not a count"},
    {"a negative count", DEPLOYMENT(FLOOR("-1"), ""), 0, "is not a count"},
    {"a count beyond 32 bits", DEPLOYMENT(FLOOR("2147483648"), ""), 0, "is not a count"},
    {"a StatefulSet", OBJECT("apiVersion: apps/v1, kind: StatefulSet", FLOOR("2"), ""), 2, NULL},
    {"a custom kind", OBJECT("apiVersion: x.test/v1, kind: Rollout", FLOOR("2"), ""), 2, NULL},
    {"a DaemonSet", OBJECT("apiVersion: apps/v1, kind: DaemonSet", FLOOR("2"), ""), 0,
     "a DaemonSet has no replicas"},
};

static void check(void **state)
{
    const Case *c = *state;
    AUTO_JSON json_t *object = parse_yaml(c->object);
    Err err = {0};
    int32_t floor;
    assert_int_equal(object_has_floor(object), c->floor >= 0);
    assert_int_equal(object_floor(object, &floor, &err), !c->error);
    if (c->error)
        assert_contains(err.text, c->error);
    else
        assert_int_equal(floor, MAX(c->floor, 0));
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
