#include "manifest/check/normalize.h"
#include "manifest/object.h"
#include "manifest/testing.h"

#define OBJECT(api_version, kind, rest)                                                            \
    "{apiVersion: " api_version ", kind: " kind ", metadata: {name: a}, " rest "}"
#define METADATA(fields) "{apiVersion: x/v1, kind: Thing, metadata: {" fields "}}"
#define SECRET(rest) OBJECT("v1", "Secret", rest)
#define SERVICE(spec) OBJECT("v1", "Service", "spec: {" spec "}")
#define CONTAINER(fields) OBJECT("v1", "Pod", "spec: {containers: [{name: app, " fields "}]}")
#define DEPLOYMENT(spec) OBJECT("apps/v1", "Deployment", "spec: {" spec "}")
#define ROLE(rest) OBJECT("rbac.authorization.k8s.io/v1", "ClusterRole", rest)
#define CRD(spec) OBJECT("apiextensions.k8s.io/v1", "CustomResourceDefinition", "spec: {" spec "}")
#define WEBHOOKS(list)                                                                             \
    OBJECT("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration",                    \
           "webhooks: [" list "]")
#define UNCHANGED NULL

typedef struct {
    const char *name, *object, *want;
} Case;

static const Case rewrites[] = {
    {"an export loses what the server wrote",
     "{apiVersion: x/v1, kind: Thing, status: {ok: true}, metadata: {name: a, uid: u, selfLink: /a,"
     " resourceVersion: '1', generation: 2, creationTimestamp: t, deletionTimestamp: t,"
     " managedFields: [{}], annotations: {kubectl.kubernetes.io/last-applied-configuration: x}}}",
     METADATA("name: a")},
    {"an exported Deployment loses its revision",
     "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, annotations: {k: v,"
     " deployment.kubernetes.io/revision: '3'}}}",
     "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, annotations: {k: v}}}"},
    {"null blocks and an empty namespace are absent",
     METADATA("name: a, annotations: null, labels: null, namespace: ''"), METADATA("name: a")},
    {"a null label is empty", METADATA("name: a, labels: {k: null}"),
     METADATA("name: a, labels: {k: ''}")},
    {"RBAC names may hold colons", METADATA("name: 'system:a b'"), UNCHANGED},
    {"a hook may generate its name",
     METADATA("generateName: a-, annotations: {helm.sh/hook: pre-install}"), UNCHANGED},
    {"a custom resource keeps empty and null fields",
     OBJECT("x/v1", "Thing", "spec: {a: {}, b: [], c: null}"), UNCHANGED},
    {"the Gateway API is a custom resource",
     OBJECT("gateway.networking.k8s.io/v1", "Gateway", "spec: {a: null}"), UNCHANGED},
    {"a built-in kind loses nulls and keeps {}",
     DEPLOYMENT("replicas: null, template: {metadata: {creationTimestamp: null, annotations: null},"
                " spec: {nodeSelector: null, volumes: [{name: v, emptyDir: {}, secret: null}]}}"),
     DEPLOYMENT("template: {metadata: {}, spec: {volumes: [{name: v, emptyDir: {}}]}}")},
    {"a null in a selector does not widen it", SERVICE("selector: {app: null}"),
     SERVICE("selector: {app: ''}")},
    {"null parts of a label selector go",
     DEPLOYMENT("selector: {matchLabels: {app: null}, matchExpressions: null}"),
     DEPLOYMENT("selector: {matchLabels: {app: ''}}")},
    {"a null limit is no limit", CONTAINER("resources: {limits: {cpu: null, memory: 1Gi}}"),
     CONTAINER("resources: {limits: {memory: 1Gi}}")},
    {"a schema keeps its nulls",
     CRD("versions: [{schema: {openAPIV3Schema: {default: {a: null}, enum: [null]}}}]"), UNCHANGED},
    {"a null ConfigMap value is empty", OBJECT("v1", "ConfigMap", "data: {k: null}"),
     OBJECT("v1", "ConfigMap", "data: {k: ''}")},
    {"stringData wins over data",
     SECRET("data: {a: b2xk, b: b2xk}, stringData: {a: new, c: null, d: \"\\0\"}"),
     SECRET("data: {a: bmV3, b: b2xk, c: '', d: AA==}")},
    {"empty stringData makes no data", SECRET("stringData: {}"), SECRET("")},
    {"base64 loses its line breaks", SECRET("data: {a: \"b2xk\\nb2xk\\n\"}"),
     SECRET("data: {a: b2xkb2xk}")},
    {"another group's Secret is left alone", OBJECT("x/v1", "Secret", "stringData: {a: 1}"),
     UNCHANGED},
    {"the last env copy is kept",
     CONTAINER("env: [{name: A, value: a}, {name: B, value: b}, {name: A, value: c}]"),
     CONTAINER("env: [{name: B, value: b}, {name: A, value: c}]")},
    {"uses outside the two copies are safe",
     CONTAINER("env: [{name: B, value: $(A)}, {name: A}, {name: C, value: $$(A)}, {name: A},"
               " {name: D, value: $(A)}]"),
     CONTAINER("env: [{name: B, value: $(A)}, {name: C, value: $$(A)}, {name: A},"
               " {name: D, value: $(A)}]")},
    {"one port on two protocols", SERVICE("ports: [{port: 80}, {port: 80, protocol: UDP}]"),
     SERVICE("ports: [{port: 80, protocol: TCP}, {port: 80, protocol: UDP}]")},
    {"container ports get a protocol", CONTAINER("ports: [{containerPort: 80, protocol: ''}]"),
     CONTAINER("ports: [{containerPort: 80, protocol: TCP}]")},
    {"an aggregated role loses its rules", ROLE("aggregationRule: {}, rules: []"),
     ROLE("aggregationRule: {}")},
    {"a plain role keeps its rules", ROLE("aggregationRule: null, rules: []"), ROLE("rules: []")},
    {"only placeholder bundles leave webhooks",
     WEBHOOKS("{clientConfig: {caBundle: Cg==}}, {clientConfig: {caBundle: ''}},"
              " {clientConfig: {caBundle: Q0E=}}"),
     WEBHOOKS("{clientConfig: {}}, {clientConfig: {}}, {clientConfig: {caBundle: Q0E=}}")},
    {"a conversion placeholder goes",
     CRD("conversion: {webhook: {clientConfig: {caBundle: Cg==}}}"),
     CRD("conversion: {webhook: {clientConfig: {}}}")},
    {"an APIService placeholder goes",
     OBJECT("apiregistration.k8s.io/v1", "APIService", "spec: {caBundle: ''}"),
     OBJECT("apiregistration.k8s.io/v1", "APIService", "spec: {}")},
};

static void check_rewrite(void **state)
{
    const Case *row = *state;
    AUTO_JSON json_t *object = parse_yaml(row->object);
    for (int pass = 0; pass < 2; pass++) {
        Err err;
        if (!object_normalize(object, &err))
            fail_msg("%s", err.text);
        assert_same_value(object, row->want ? row->want : row->object);
    }
}

static const Case refusals[] = {
    {"a numeric annotation", METADATA("name: a, annotations: {x.io/port: 80}"),
     "metadata.annotations: x.io/port: a number, not a string; put it in quotes"},
    {"a boolean label", METADATA("name: a, labels: {k: yes}"), "metadata.labels: k: a boolean"},
    {"labels as a list", METADATA("name: a, labels: [k]"),
     "metadata.labels: a list, not a mapping"},
    {"a numeric template annotation", DEPLOYMENT("template: {metadata: {annotations: {k: 1}}}"),
     "spec.template: metadata.annotations: k: a number"},
    {"no name", METADATA("name: null"), "metadata.name: missing"},
    {"a numeric name", METADATA("name: 1"), "metadata.name: a number"},
    {"a slash in a name", METADATA("name: a/b"), "metadata.name: \"a/b\" may not"},
    {"a percent sign in a name", METADATA("name: a%2f"), "metadata.name: \"a%2f\" may not"},
    {"NUL in a name", METADATA("name: \"a\\0b\""), "metadata.name: holds a control character"},
    {"a namespace of dots", METADATA("name: a, namespace: .."), "metadata.namespace: \"..\""},
    {"a path as apiVersion", OBJECT("a/../v1", "Thing", ""), "apiVersion: \"a/../v1\" is not"},
    {"an empty group", OBJECT("/v1", "Thing", ""), "apiVersion: \"/v1\" is not"},
    {"only generateName", METADATA("generateName: a-"), "is only for hooks"},
    {"an unclear replace", METADATA("name: a, annotations: {convoy.kumodo.io/replace: 'True'}"),
     "convoy.kumodo.io/replace: \"True\" is not true or false"},
    {"a numeric secret", SECRET("stringData: {pin: 20717}"), "stringData: pin: a number"},
    {"plain text in data", SECRET("data: {pin: x20717}"), "data: pin: not base64"},
    {"a numeric ConfigMap value", OBJECT("v1", "ConfigMap", "data: {k: 1}"), "data: k: a number"},
    {"a numeric env value", CONTAINER("env: [{name: PIN, value: 20717}]"),
     "container app: env PIN: value: a number"},
    {"an env entry without a name", CONTAINER("env: [null]"), "env[0]: name: missing"},
    {"a use between two env copies",
     CONTAINER("env: [{name: A, value: '20717'}, {name: B, value: x$(A)}, {name: A}]"),
     "container app: env A is listed twice, and B uses the earlier value"},
    {"an env copy that extends the first",
     CONTAINER("env: [{name: PATH, value: /a}, {name: PATH, value: '$(PATH):/b'}]"),
     "env PATH is listed twice, and PATH uses the earlier value"},
    {"an optional env copy falls back on the first",
     CONTAINER(
         "env: [{name: A, value: a}, {name: A, valueFrom: {secretKeyRef: {optional: true}}}]"),
     "env A is listed twice, and the last copy is optional"},
    {"a Service port twice", SERVICE("ports: [{port: 80}, {port: 80, protocol: TCP}]"),
     "ports: 80/TCP is listed twice"},
    {"a container port twice", CONTAINER("ports: [{containerPort: 80}, {containerPort: 80}]"),
     "container app: ports: 80/TCP is listed twice"},
    {"a quoted port", SERVICE("ports: [{port: '80'}]"), "ports[0]: port: a string, not a number"},
};

static void check_refusal(void **state)
{
    const Case *row = *state;
    AUTO_JSON json_t *object = parse_yaml(row->object);
    Err err;
    assert_false(object_normalize(object, &err));
    assert_int_equal(err.kind, ERR_INPUT);
    assert_contains(err.text, row->want);
    assert_false(str_contains(err.text, "20717"));
}

typedef struct {
    const char *kind, *api_version, *pod_spec;
} Workload;

static const Workload workloads[] = {
    {"Pod", "v1", "spec"},
    {"PodTemplate", "v1", "template.spec"},
    {"ReplicationController", "v1", "spec.template.spec"},
    {"DaemonSet", "apps/v1", "spec.template.spec"},
    {"Deployment", "apps/v1", "spec.template.spec"},
    {"ReplicaSet", "apps/v1", "spec.template.spec"},
    {"StatefulSet", "apps/v1", "spec.template.spec"},
    {"Job", "batch/v1", "spec.template.spec"},
    {"CronJob", "batch/v1", "spec.jobTemplate.spec.template.spec"},
};

static void check_workload(void **state)
{
    const Workload *row = *state;
    AUTO_JSON json_t *object = parse_yaml("metadata: {name: a}");
    json_set_text(object, "apiVersion", row->api_version);
    json_set_text(object, "kind", row->kind);
    json_t *spec = json_ensure(object, row->pod_spec);
    json_object_set_new(spec, "initContainers", parse_yaml("[{env: [{name: A}, {name: A}]}]"));
    Err err;
    assert_true(object_normalize(object, &err));
    assert_same_value(spec, "initContainers: [{env: [{name: A}]}]");
}

int main(void)
{
    return RUN_TABLE(rewrites, check_rewrite) + RUN_TABLE(refusals, check_refusal) +
           RUN_TABLE(workloads, check_workload);
}
