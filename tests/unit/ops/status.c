#include "unit.h"

#include "manifest/yaml/yaml.h"
#include "ops/status/summary.h"
#include "ops/status/why.h"

typedef struct {
    const char *name, *yaml, *want;
} Case;

#define READY(status, reason)                                                                      \
    "status: {conditions: [{type: Ready, status: '" status "', reason: " reason "}]}"
#define RELEASE(status, reason) "{kind: Release, " READY(status, reason) "}"
#define UPDATE(reason)                                                                             \
    "{kind: Release, status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}, " \
    "{type: UpToDate, status: 'False', observedGeneration: 1, reason: " reason "}]}}"
#define REQUEST(status) "{kind: CycleNodeRequest, status: " status "}"

static const Case summaries[] = {
    {"ready", RELEASE("True", "Applied"), "ready Applied"},
    {"work under way", RELEASE("False", "Applying"), "moving Applying"},
    {"a closed gate", RELEASE("False", "WaitingForWindow"), "waiting WaitingForWindow"},
    {"a guard", RELEASE("False", "MassPrune"), "failed MassPrune"},
    {"a wait that someone should look at", RELEASE("False", "Degraded"), "failed Degraded"},
    {"the reason of a newer controller", RELEASE("False", "Novel"), "failed Novel"},
    {"no status yet", "{kind: Release}", "waiting WaitingForController"},
    {"a halt fails the Fleet", "{kind: Fleet, " READY("False", "RolloutHalted") "}",
     "failed RolloutHalted"},
    {"a halt only holds its Releases", RELEASE("False", "RolloutHalted"), "waiting RolloutHalted"},
    {"ready but paused", "{kind: Release, spec: {paused: true}, " READY("True", "Applied") "}",
     "waiting Paused"},
    {"an update that needs a request", UPDATE("UpdateAvailable"),
     "waiting UpdateAvailable, on request"},
    {"a request overrides no throttle", UPDATE("UpdateThrottled"), "waiting UpdateThrottled"},
    {"a cycle in a phase", REQUEST("{phase: ScalingUp}"), "moving ScalingUp"},
    {"a cycle at a gate", REQUEST("{phase: Initialised, gate: {reason: Paused}}"),
     "waiting Paused"},
    {"a cycle that heals", REQUEST("{phase: Healing}"), "failed Healing"},
    {"an idle NodeGroup has none", "{kind: NodeGroup}", " "},
};

static const Case links[] = {
    {"a source that failed", "FetchFailed", "failed"},
    {"a group that is cycled", "Cycling", "moving"},
    {"the phase Failed", "Failed", "failed"},
    {"another phase", "DrainingPods", "waiting"},
};

static const Case sentences[] = {
    {"nothing", "[{kind: Release, name: a, ready: true, message: fine}]",
     "a waits for nothing: fine"},
    {"any message", "[{kind: Fleet, name: a, message: 2 failed}]", "Fleet a: 2 failed"},
    {"a message that goes on from the name", "[{kind: Release, name: a, message: it is paused}]",
     "a is paused"},
    {"a chain across namespaces",
     "[{kind: Release, namespace: one, name: a}, {kind: Release, namespace: two, name: b, message: "
     "the "
     "next window opens Monday}]",
     "a waits for two/b, which waits for its window, which opens Monday"},
};

static json_t *parse(const Case *c)
{
    json_t *value = yaml_read_one("case", c->yaml, strlen(c->yaml), &(Err){0});
    assert_non_null(value);
    return value;
}

static void check_summary(void **state)
{
    const Case *c = *state;
    AUTO_JSON json_t *object = parse(c), *summary = object_summary(object);
    AUTO_FREE char *got =
        xasprintf("%s %s%s", json_text(summary, "state"), json_text(summary, "reason"),
                  json_at(summary, "awaitsRequest") ? ", on request" : "");
    assert_string_equal(got, c->want);
}

static void check_link(void **state)
{
    const Case *c = *state;
    assert_string_equal(summary_state(c->yaml), c->want);
}

static void check_sentence(void **state)
{
    const Case *c = *state;
    AUTO_JSON json_t *chain = parse(c);
    AUTO_FREE char *got = why_sentence(chain);
    assert_string_equal(got, c->want);
}

int main(void)
{
    return RUN_TABLE(summaries, check_summary) + RUN_TABLE(links, check_link) +
           RUN_TABLE(sentences, check_sentence);
}
