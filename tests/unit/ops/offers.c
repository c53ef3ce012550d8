#include "unit.h"

#include "manifest/yaml/yaml.h"
#include "ops/act/offers.h"
#include "ops/status/controller.h"
#include "ops/status/summary.h"

#define NOW "2027-01-04T12:00:00Z"

typedef struct {
    const char *name, *yaml, *want;
} Case;

static json_t *parse(const char *yaml)
{
    Err err;
    json_t *value = yaml_read_one("case", yaml, strlen(yaml), &err);
    if (!value)
        fail_msg("%s", err.text);
    return value;
}

static Millis now(void)
{
    Millis at;
    assert_true(time_parse(NOW, &at));
    return at;
}

#define APPLIED(reason) "status: {conditions: [{type: Applied, reason: " reason "}]}"
#define RELEASE(fields) "{kind: Release, metadata: {name: a}, " fields "}"
#define CLUSTER(spec) "{kind: Cluster, spec: " spec "}"
#define NIGHTS "{deploymentSchedule: {cron: '0 22 * * *', duration: 2h}}"
#define FROZEN                                                                                     \
    "{deploymentSchedule: {freezes: [{from: '2027-01-01T00:00:00Z', to: "                          \
    "'2027-02-01T00:00:00Z'}]}}"
#define HISTORY                                                                                    \
    "history: [{renderRef: c, outcome: Failed}, {renderRef: b, outcome: Failed}, {renderRef: a, "  \
    "outcome: "                                                                                    \
    "Healthy}, "                                                                                   \
    "{renderRef: c, outcome: Healthy}, {renderRef: a, outcome: Healthy}]"
#define OWNERS(...) "{" HISTORY ", owners: [" __VA_ARGS__ "]}"
#define GROUP "{kind: NodeGroup, metadata: {name: g}, spec: {nodeGroupName: g}}"
#define WITH_REQUEST(phase)                                                                        \
    "{owners: [" GROUP "], requests: [{spec: {nodeGroupName: g}, status: {phase: " phase "}}]}"

/* A "!" marks an override of the window. */
static const Case offers[] = {
    {"open", OWNERS(RELEASE(APPLIED("Applied"))), "sync rollback pin pause"},
    {"never synced", "{owners: [" RELEASE("") "]}", "sync pause"},
    {"closed", OWNERS(RELEASE("") "," CLUSTER(NIGHTS)), "sync! rollback! pin pause"},
    {"closed, and not automatic", OWNERS(RELEASE(APPLIED("WaitingForSync")) "," CLUSTER(NIGHTS)),
     "sync sync! rollback! pin pause"},
    {"frozen", OWNERS(RELEASE("") "," CLUSTER(FROZEN)), "pin pause"},
    {"its Cluster is paused", OWNERS(RELEASE("") "," CLUSTER("{paused: true}")), "pin pause"},
    {"paused", OWNERS(RELEASE("spec: {paused: true}")), "pin resume"},
    {"pinned", OWNERS(RELEASE("pin: {}")), "sync unpin pause"},
    {"behind a stage", OWNERS(RELEASE(APPLIED("WaitingForStage"))), "rollback pin pause"},
    {"cut off", OWNERS(RELEASE(APPLIED("WaitingForCluster"))), "pin pause"},
    {"a mass prune", OWNERS(RELEASE(APPLIED("MassPrune"))), "sync rollback pin pause"},
    {"a Fleet's held removal",
     "{owners: [{kind: Fleet, metadata: {name: f}, status: {heldRemoval: x}}]}", "prune pause"},
    {"a group at rest", WITH_REQUEST("Successful"), "cycle pause"},
    {"a group that is cycled", WITH_REQUEST("ScalingUp"), "pause"},
    {"a finished cycle", "{owners: [{kind: CycleNodeRequest, status: {phase: Failed}}]}", ""},
    {"a stream", "{owners: [{kind: UpdateStream}]}", ""},
};

static void check_offers(void **state)
{
    const Case *row = *state;
    AUTO_JSON json_t *given = parse(row->yaml);
    Standing standing = {json_at(given, "owners"), json_at(given, "history"),
                         .requests = json_at(given, "requests")};
    AUTO_JSON json_t *found = offers_of(&standing, now());
    AUTO_BUF Buf got = {0};
    size_t i;
    const json_t *offer;
    json_array_foreach (found, i, offer) {
        buf_addf(&got, "%s%s%s", i ? " " : "", json_text(offer, "action"),
                 json_at(offer, "override") ? "!" : "");
        if (json_at(offer, "to"))
            assert_string_equal(json_text(offer, "to"), "a");
        assert_ptr_equal(json_find(found, "id", json_text(offer, "id")), offer);
    }
    assert_string_equal(buf_text(&got), row->want);
}

#define STATUS(ready, applied, healthy, rest)                                                      \
    "{kind: Release, status: {conditions: [{type: Ready, " ready "}, {type: Applied, " applied     \
    "}, {type: Healthy, " healthy "}], " rest "}}"
#define YES(reason) "status: 'True', reason: " reason
#define NO(reason) "status: 'False', reason: " reason
#define PULLING NO("Progressing") ", message: 'Pod a: container b cannot pull image c'"

static const Case parts[] = {
    {"well", STATUS(YES("Healthy"), YES("Applied"), YES("Healthy"), "appliedRevision: a"),
     "ready: ready Applied, ready Healthy, runs a"},
    {"an outage behind a window",
     STATUS(NO("WaitingForWindow"), NO("WaitingForWindow"), NO("Degraded"),
            "appliedRevision: a, revision: b"),
     "failed: waiting WaitingForWindow, failed Degraded, runs a"},
    {"behind a halt",
     STATUS(NO("RolloutHalted"), NO("RolloutHalted"), NO("NotApplied"), "revision: b"),
     "waiting: waiting RolloutHalted, idle NotApplied, runs "},
    {"starting", STATUS(NO("Progressing"), YES("Applied"), NO("Progressing"), ""),
     "moving: ready Applied, moving Progressing, runs "},
    {"a pull that fails", STATUS(PULLING, YES("Applied"), PULLING, ""),
     "failed: ready Applied, failed Stuck, runs "},
    {"stopped between waves",
     STATUS(NO("WaveFailed"), NO("WaveFailed"), NO("NoHealthAssessment"),
            "appliedRevision: a, waveCount: 2, waves: [{applied: true}]"),
     "failed: failed WaveFailed, idle NoHealthAssessment, runs a, partly"},
};

static void check_parts(void **state)
{
    const Case *row = *state;
    AUTO_JSON json_t *release = parse(row->yaml), *summary = object_summary(release);
    AUTO_FREE char *got =
        xasprintf("%s: %s %s, %s %s, runs %s%s", json_text(summary, "state"),
                  json_text(summary, "sync.state"), json_text(summary, "sync.reason"),
                  json_text(summary, "health.state"), json_text(summary, "health.reason"),
                  json_text(summary, "running"), json_at(summary, "partly") ? ", partly" : "");
    assert_string_equal(got, row->want);
}

#define LEASE(name, shards, renewed)                                                               \
    "{metadata: {name: c-" name ", labels: {convoy.kumodo.io/election: c}, annotations: "          \
    "{convoy.kumodo.io/shards: '" shards "'}}, spec: {leaseDurationSeconds: 15, "                  \
    "renewTime: '2027-01-04T11:59:" renewed ".000000Z'}},"

static const Case leases[] = {
    {"none", "[]", ""},
    {"another replica may yet take over", "[" LEASE("0", "1", "42") "]", ""},
    {"nobody has", "[" LEASE("0", "1", "30") "]", "2027-01-04T11:59:30Z"},
    {"one shard is left", "[" LEASE("0", "2", "58") LEASE("1", "2", "10") "]",
     "2027-01-04T11:59:10Z"},
    {"there were more shards once", "[" LEASE("0", "1", "58") LEASE("1", "2", "10") "]", ""},
    {"a replica has gone", "[" LEASE("0", "1", "58") LEASE("replica-a", "2", "10") "]", ""},
};

static void check_leases(void **state)
{
    const Case *row = *state;
    AUTO_JSON json_t *given = parse(row->yaml);
    Millis since = controller_silent_since(given, now());
    assert_string_equal(since == NEVER ? "" : time_text(since).text, row->want);
}

int main(void)
{
    return RUN_TABLE(offers, check_offers) + RUN_TABLE(parts, check_parts) +
           RUN_TABLE(leases, check_leases);
}
