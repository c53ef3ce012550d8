/* The decisions about fields that others write. */
#include "sync/object/fields.h"
#include "manifest/testing.h"
#include "sync/object/field_set.h"
#include "sync/object/merge.h"
#include "sync/object/refusal.h"
#include "sync/observe/autoscalers.h"
#include "sync/write/apply.h"

static json_t *managed(const char *object, const char *ours, const char *manager,
                       const char *theirs)
{
    json_t *live = parse_yaml(object);
    json_object_set_new(json_ensure(live, "metadata"), "managedFields",
                        json_pack("[{s:s,s:s,s:o},{s:s,s:s,s:o}]", "manager", "convoy", "operation",
                                  "Apply", "fieldsV1", parse_yaml(ours), "manager", manager,
                                  "operation", "Update", "fieldsV1", parse_yaml(theirs)));
    return live;
}

typedef struct {
    const char *name, *live, *ours, *theirs, *desired;
    const char *merged, *extras, *reversed;
} MergeCase;

#define PORT(number) "'k:{\"port\":" #number ",\"protocol\":\"TCP\"}'"

static const MergeCase merges[] = {
    {"another's field stays, and ours goes", "spec: {a: 1, b: 2, c: 3}",
     "'f:spec': {'f:a': {}, 'f:b': {}}", "'f:spec': {'f:c': {}}", "spec: {a: 5}",
     "spec: {a: 5, c: 3}", "-spec.b +spec.c", "spec: {a: 5, b: 2}"},
    {"elements are matched by their keys, and TCP goes without saying",
     "ports: [{port: 80, protocol: TCP}, {port: 81, protocol: TCP}]",
     "'f:ports': {" PORT(80) ": {.: {}}}", "'f:ports': {" PORT(81) ": {.: {}}}",
     "ports: [{port: 80}]", "ports: [{port: 80, protocol: TCP}, {port: 81, protocol: TCP}]",
     "+ports[port=80].protocol +ports[port=81]", "ports: [{port: 80}]"},
    {"another's field does not hold an element of ours", "ports: [{port: 80, x: 1}]",
     "'f:ports': {" PORT(80) ": {.: {}}}", "'f:ports': {" PORT(80) ": {'f:x': {}}}", "ports: []",
     "ports: []", "-ports[port=80]", "ports: [{port: 80, x: 1}]"},
    {"what is owned whole is replaced whole", "{selector: {a: 1}, args: [a]}",
     "{'f:selector': {}, 'f:args': {}}", "{}", "{selector: {b: 1}, args: [b]}",
     "{selector: {b: 1}, args: [b]}", "", "{selector: {b: 1}, args: [b]}"},
    {"a mapping goes with its last field", "spec: {hook: {url: u, ca: c}}",
     "'f:spec': {'f:hook': {'f:url': {}}}", "'f:spec': {'f:hook': {'f:ca': {}}}", "spec: {}",
     "spec: {hook: {ca: c}}", "-spec.hook.url +spec.hook.ca", "spec: {hook: {url: u}}"},
    {"data and the count are never offered", "{data: {a: x}, spec: {replicas: 3}}", "{}",
     "{'f:data': {'f:a': {}}, 'f:spec': {'f:replicas': {}}}", "{data: {}, spec: {}}",
     "{data: {a: x}, spec: {replicas: 3}}", "", "{data: {a: x}, spec: {replicas: 3}}"},
};

static void check_merge(void **state)
{
    const MergeCase *c = *state;
    AUTO_JSON json_t *live = managed(c->live, c->ours, "other", c->theirs);
    AUTO_JSON json_t *desired = parse_yaml(c->desired);
    CLEANUP(extras_free) Extras extras = {0};
    AUTO_JSON json_t *merged = merge_manifest(live, desired, &extras);
    json_object_del(merged, "metadata");
    assert_same_value(merged, c->merged);
    AUTO_BUF Buf paths = {0};
    for (size_t i = 0; i < extras.count; i++) {
        buf_addf(&paths, "%s%c%s", i ? " " : "", extras.items[i].kind == EXTRA_DROPPED ? '-' : '+',
                 extras.items[i].path);
        extras.items[i].reversed = true;
    }
    assert_string_equal(buf_text(&paths), c->extras);
    AUTO_JSON json_t *reversed = merge_manifest(live, desired, &extras);
    json_object_del(reversed, "metadata");
    assert_same_value(reversed, c->reversed);
}

typedef struct {
    const char *name, *manager, *theirs, *want;
} AddedCase;

#define LABEL "'f:metadata': {'f:labels': {.: {}, 'f:x': {}}}"

static const AddedCase additions[] = {
    {"a person's label", "kubectl-label", LABEL, "metadata.labels.x"},
    {"a program's label", "tagger", LABEL, NULL},
    {"a program's field", "tuner", "'f:spec': {'f:probe': {.: {}, 'f:port': {}}}", "spec.probe"},
    {"an operator's field", "db-operator", "'f:spec': {'f:b': {}}", NULL},
    {"a field that is ours too", "kubectl", "'f:spec': {.: {}, 'f:a': {}}", NULL},
    {"a count", "kubectl-patch", "'f:spec': {'f:replicas': {}}", NULL},
    {"a CA bundle", "certgen", "'f:spec': {'f:config': {.: {}, 'f:caBundle': {}}}", NULL},
};

static void check_added(void **state)
{
    const AddedCase *c = *state;
    AUTO_JSON json_t *live = managed("{}", "'f:spec': {'f:a': {}}", c->manager, c->theirs);
    AUTO_JSON json_t *added = fields_added(live);
    const json_t *fields = json_at(json_array_get(added, 0), "fields");
    assert_int_equal(json_array_size(fields), c->want != NULL);
    assert_true(!c->want || json_has_text(fields, c->want));
}

typedef struct {
    const char *name;
    Fight fight;
    const char *writer;
    Millis now, want;
} FightCase;

static const FightCase fights[] = {
    {"two repairs are no fight", {.rounds = 2}, "tuner", 15 * SECOND, 0},
    {"a change every 15 s", {.rounds = 3}, "tuner", 15 * SECOND, 75 * SECOND},
    {"a change every minute", {.rounds = 3}, "tuner", MINUTE, 5 * MINUTE},
    {"a change a day is none", {.rounds = 3}, "tuner", 24 * 60 * MINUTE, 0},
    {"an answer at once", {.rounds = 5}, "tuner", 0, 5 * SECOND},
    {"each hold doubles", {.rounds = 7, .holds = 2}, "tuner", 0, 20 * SECOND},
    {"up to an hour", {.rounds = 99, .holds = 94}, "tuner", 0, 60 * MINUTE},
    {"a hold stands", {.rounds = 3, .held_until = MINUTE}, NULL, SECOND, MINUTE},
    {"and ends", {.rounds = 3, .held_until = MINUTE}, "tuner", MINUTE, 0},
    {"a person may try often", {.rounds = 19}, "kubectl-edit", 15 * SECOND, 0},
    {"a script with kubectl not for ever", {.rounds = 20}, "kubectl", MINUTE, 5 * MINUTE},
    {"a remover has no name", {.rounds = 6}, NULL, MINUTE, 5 * MINUTE},
};

static void check_fight(void **state)
{
    const FightCase *c = *state;
    assert_int_equal(fight_hold(&c->fight, c->writer, c->now), c->want);
}

typedef struct {
    const char *name;
    Autoscaler autoscaler;
    int rendered, present;
    bool want;
} CountCase;

static const CountCase counts[] = {
    {"an autoscaler has the count", AUTOSCALER_FROM_ONE, 1, 3, true},
    {"without one it is ours", AUTOSCALER_NONE, 1, 3, false},
    {"0 turns it off", AUTOSCALER_FROM_ONE, 0, 3, false},
    {"it cannot leave 0", AUTOSCALER_FROM_ONE, 1, 0, false},
    {"KEDA scales to 0", AUTOSCALER_FROM_ZERO, 1, 0, true},
    {"and from 0", AUTOSCALER_FROM_ZERO, 0, 3, true},
};

static void check_count(void **state)
{
    const CountCase *c = *state;
    assert_int_equal(autoscaler_has_count(c->autoscaler, c->rendered, c->present), c->want);
}

typedef struct {
    const char *name, *set, *pod; /* what differs from a set and its stuck Pod */
    bool want;
} PodCase;

#define WAS_READY                                                                                  \
    "conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-01-02T00:00:00Z'}]"

static const PodCase pods[] = {
    {"never ready, and of an old revision", "{}", "{}", true},
    {"ready", "{}", "status: {conditions: [{type: Ready, status: 'True'}]}", false},
    {"it has been ready", "{}", "status: {" WAS_READY "}", false},
    {"and now crashes", "{}",
     "status: {" WAS_READY ", containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}",
     true},
    {"of the wanted revision", "status: {updateRevision: old}", "{}", false},
    {"the set's status is behind", "metadata: {generation: 3}", "{}", false},
    {"OnDelete", "spec: {updateStrategy: {type: OnDelete}}", "{}", false},
    {"under the partition", "spec: {updateStrategy: {rollingUpdate: {partition: 2}}}", "{}", false},
    {"another's", "metadata: {uid: other}", "{}", false},
};

static json_t *varied(const char *base, const char *difference)
{
    json_t *object = parse_yaml(base);
    AUTO_JSON json_t *changes = parse_yaml(difference);
    json_object_update_recursive(object, changes);
    return object;
}

static void check_pod(void **state)
{
    const PodCase *c = *state;
    AUTO_JSON json_t *set = varied("metadata: {uid: u, generation: 2}\n"
                                   "status: {observedGeneration: 2, updateRevision: new}",
                                   c->set);
    AUTO_JSON json_t *pod = varied(
        "metadata: {name: db-1, labels: {controller-revision-hash: old}, ownerReferences: [{uid: "
        "u}]}\n"
        "status: {phase: Running, startTime: '2026-01-01T00:00:00Z', conditions: [{type: Ready,\n"
        "  status: 'False', lastTransitionTime: '2026-01-01T00:00:00Z'}]}",
        c->pod);
    assert_int_equal(pod_is_stuck(set, pod), c->want);
}

typedef struct {
    const char *name, *text, *causes, *owners;
} RefusalCase;

static const RefusalCase refusals[] = {
    {"indexes and details do not count",
     "spec.ports[1].name: Duplicate value: \"a\"; spec.x: Required value",
     "spec.ports.name: Duplicate value|spec.x: Required value",
     "spec.ports[port=81] was set by other"},
    {"a semicolon in a detail", "spec.x: Forbidden: one; or the other", "spec.x: Forbidden", ""},
    {"any other text", "it is not allowed", "it is not allowed", ""},
};

static void check_refusal(void **state)
{
    const RefusalCase *c = *state;
    AUTO_STRLIST StrList causes = {0};
    refusal_causes(c->text, &causes);
    AUTO_BUF Buf joined = {0};
    for (size_t i = 0; i < causes.count; i++)
        buf_addf(&joined, "%s%s", i ? "|" : "", causes.items[i]);
    assert_string_equal(buf_text(&joined), c->causes);
    AUTO_JSON json_t *live =
        managed("{}", "{}", "other", "'f:spec': {.: {}, 'f:ports': {" PORT(81) ": {}}}");
    AUTO_BUF Buf owners = {0};
    refusal_name_owners(c->text, live, &owners);
    assert_string_equal(buf_text(&owners), c->owners);
}

int main(void)
{
    return RUN_TABLE(merges, check_merge) + RUN_TABLE(additions, check_added) +
           RUN_TABLE(fights, check_fight) + RUN_TABLE(counts, check_count) +
           RUN_TABLE(pods, check_pod) + RUN_TABLE(refusals, check_refusal);
}
