/* What Pods and claims use, and when a replacement keeps them. */
#include "sync/object/uses.h"
#include "manifest/testing.h"

#define POD(spec) "Pod", "{metadata: {namespace: ns}, spec: {" spec "}}"
#define TEMPLATE "template: {spec: {serviceAccountName: a}}"
#define ACCOUNT "ServiceAccount ns/a"

typedef struct {
    const char *name, *kind, *object;
    const char *want; /* "?" follows what is optional */
} Uses;

static const Uses uses[] = {
    {"volumes",
     POD("volumes: [{configMap: {name: c}}, {secret: {secretName: s}}, "
         "{persistentVolumeClaim: {claimName: d}}, {emptyDir: {}}]"),
     "ConfigMap ns/c, Secret ns/s, PersistentVolumeClaim ns/d"},
    {"projected volumes",
     POD("volumes: [{projected: {sources: [{configMap: {name: c}}, {secret: {name: s}}]}}]"),
     "ConfigMap ns/c, Secret ns/s"},
    {"the Secrets of storage drivers",
     POD("volumes: [{csi: {nodePublishSecretRef: {name: a}}}, {rbd: {secretRef: {name: b}}}, "
         "{azureFile: {secretName: c}}]"),
     "Secret ns/a, Secret ns/b, Secret ns/c"},
    {"variables",
     POD("containers: [{env: [{value: x}, {valueFrom: {configMapKeyRef: {name: c}}}, "
         "{valueFrom: {secretKeyRef: {name: s}}}]}]"),
     "ConfigMap ns/c, Secret ns/s"},
    {"init and ephemeral containers",
     POD("initContainers: [{envFrom: [{configMapRef: {name: c}}]}], "
         "ephemeralContainers: [{envFrom: [{secretRef: {name: s}}]}]"),
     "ConfigMap ns/c, Secret ns/s"},
    {"pull secrets and the account", POD("imagePullSecrets: [{name: s}], serviceAccountName: a"),
     "Secret ns/s, " ACCOUNT},
    {"classes have no namespace", POD("priorityClassName: p, runtimeClassName: r"),
     "PriorityClass p, RuntimeClass r"},
    {"devices", POD("resourceClaims: [{resourceClaimName: a}, {resourceClaimTemplateName: b}]"),
     "ResourceClaim ns/a, ResourceClaimTemplate ns/b"},
    {"what is optional says so",
     POD("volumes: [{secret: {secretName: s, optional: true}}], "
         "containers: [{envFrom: [{configMapRef: {name: c, optional: true}}]}]"),
     "Secret ns/s?, ConfigMap ns/c?"},
    {"a Pod that succeeded holds nothing", "Pod",
     "{spec: {serviceAccountName: a}, status: {phase: Succeeded}}", ""},
    {"a Pod that failed holds nothing", "Pod",
     "{spec: {serviceAccountName: a}, status: {phase: Failed}}", ""},
    {"a Pod that is ending holds on", "Pod",
     "{metadata: {namespace: ns, deletionTimestamp: t}, spec: {serviceAccountName: a}}", ACCOUNT},
    {"a ReplicaSet with replicas", "ReplicaSet",
     "{metadata: {namespace: ns}, spec: {replicas: 1, " TEMPLATE "}}", ACCOUNT},
    {"a ReplicaSet without holds nothing", "ReplicaSet", "{spec: {replicas: 0, " TEMPLATE "}}", ""},
    {"a ReplicaSet that is being deleted holds nothing", "ReplicaSet",
     "{metadata: {deletionTimestamp: t}, spec: {replicas: 1, " TEMPLATE "}}", ""},
    {"a Job between two tries", "Job", "{metadata: {namespace: ns}, spec: {" TEMPLATE "}}",
     ACCOUNT},
    {"a Job that is over holds nothing", "Job",
     "{spec: {" TEMPLATE "}, status: {conditions: [{type: Failed, status: 'True'}]}}", ""},
    {"a claim", "PersistentVolumeClaim",
     "{metadata: {namespace: ns}, spec: {volumeName: v, storageClassName: c}}",
     "PersistentVolume v, StorageClass c"},
    {"a claim without a class", "PersistentVolumeClaim", "{spec: {storageClassName: ''}}", ""},
    {"a binding's accounts are in its namespace by default", "RoleBinding",
     "{metadata: {namespace: ns}, subjects: [{kind: ServiceAccount, name: a}, "
     "{kind: User, name: u}, {kind: ServiceAccount, name: b, namespace: m}]}",
     ACCOUNT ", ServiceAccount m/b"},
    {"a webhook's backend", "Backend",
     "{webhooks: [{clientConfig: {url: u}}, {clientConfig: {service: {namespace: ns, name: s}}}]}",
     "Service ns/s"},
    {"an API's backend", "Backend", "{spec: {service: {namespace: ns, name: s}}}", "Service ns/s"},
};

static void add_use(void *context, const ObjectId *used, bool optional)
{
    Buf *text = context;
    buf_addf(text, "%s%s%s", text->len ? ", " : "", object_name(used).text, optional ? "?" : "");
}

static void check_uses(void **state)
{
    const Uses *row = *state;
    AUTO_JSON json_t *object = parse_yaml(row->object);
    AUTO_BUF Buf text = {0};
    if (str_eq(row->kind, "RoleBinding"))
        binding_accounts(object, add_use, &text);
    else if (str_eq(row->kind, "Backend"))
        backend_services(object, add_use, &text);
    else
        object_uses(row->kind, object, add_use, &text);
    assert_string_equal(buf_text(&text), row->want);
}

#define SET(selector, claims, rest)                                                                \
    "{spec: {selector: {matchLabels: {" selector "}}, volumeClaimTemplates: [" claims "], "        \
    "template: {metadata: {labels: {app: db, tier: back}}}}, " rest "}"
#define DATA "{metadata: {name: data}}"
#define ROLLING "status: {replicas: 2, updatedReplicas: 1}"

typedef struct {
    const char *name, *old, *successor;
    bool want;
} Adoption;

static const Adoption adoptions[] = {
    {"the same selector adopts", SET("app: db", DATA, ROLLING), SET("app: db", DATA, ""), true},
    {"another selector adopts what it matches", SET("app: db", DATA, ""),
     SET("tier: back", DATA, ""), true},
    {"not while older Pods may lack its labels", SET("app: db", DATA, ROLLING),
     SET("tier: back", DATA, ""), false},
    {"a selector that matches no Pod", SET("app: db", DATA, ""), SET("app: sql", DATA, ""), false},
    {"a running Pod takes no new volume", SET("app: db", "", ""), SET("app: db", DATA, ""), false},
    {"a volume may go", SET("app: db", DATA, ""), SET("app: db", "", ""), true},
};

static void check_adoption(void **state)
{
    const Adoption *row = *state;
    AUTO_JSON json_t *old = parse_yaml(row->old);
    AUTO_JSON json_t *successor = parse_yaml(row->successor);
    assert_int_equal(stateful_set_adopts(successor, old), row->want);
}

typedef struct {
    const char *name, *kind, *object;
    bool want;
} Volume;

#define RECLAIM(policy, phase)                                                                     \
    "PersistentVolume",                                                                            \
        "{spec: {persistentVolumeReclaimPolicy: " policy "}, status: {phase: " phase "}}"

static const Volume volumes[] = {
    {"a bound claim holds data", "PersistentVolumeClaim", "{spec: {volumeName: v}}", true},
    {"a pending claim holds none", "PersistentVolumeClaim", "{spec: {}}", false},
    {"a bound volume holds data", RECLAIM("Retain", "Bound"), true},
    {"a volume that takes its disk with it", RECLAIM("Delete", "Released"), true},
    {"a free volume that leaves its disk", RECLAIM("Retain", "Available"), false},
    {"other kinds hold none", "ConfigMap", "{}", false},
};

static void check_volume(void **state)
{
    const Volume *row = *state;
    AUTO_JSON json_t *object = parse_yaml(row->object);
    AUTO_FREE ObjectId *id = object_id_new("", row->kind, "", "x");
    assert_int_equal(volume_holds_data(id, object), row->want);
}

int main(void)
{
    return RUN_TABLE(uses, check_uses) + RUN_TABLE(adoptions, check_adoption) +
           RUN_TABLE(volumes, check_volume);
}
